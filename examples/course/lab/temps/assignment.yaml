reference: python3 solution.py
submit: [temps.c]
build: gcc -Wall temps.c -o temps
points: 20
groups:
  - {name: Usual, cases: ["usual/*"], points: 8}
  - {name: Edges, cases: ["edges/*"], points: 12, scoring: all-or-nothing}
rules:
  - no-warnings: {deduct: 2}
  - no-memory-errors: {deduct: 3}
