format: 1
name: Halves
reference: python3 halves.py
scoring: weighted
points: 40
due: 2027-03-01 23:59 America/Chicago
late: 10% per day
limits: {cpu: 3, wall: 20, memory: 400, output: 2, file_size: 8, processes: 40, timeouts: 2}
leniency:
  - trailing-spaces
  - final-newlines
  - {forgive: spacing, deduct: 1}
  - {forgive: letter-case, deduct: 10%}
  - {forgive: numbers, within: 0.01}
  - {forgive: wording, expected: "Bye", accept: "Goodbye", deduct: 0}
