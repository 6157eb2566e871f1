reference: python3 solution.py
submit: [clamp.c]
provide: [driver.c]
build: gcc -Wall driver.c clamp.c -o driver
points: 10
groups:
  - {name: clamp(), cases: [clamp.yaml], points: 6}
  - {name: sign(), cases: [sign.yaml], points: 4}
