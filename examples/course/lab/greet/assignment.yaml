reference: python3 solution.py
submit: [greet.py]
points: 5
