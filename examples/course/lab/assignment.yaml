name: Lab 2
parts: [greet, temps, clamp]
manual:
  - {name: Style, points: 5}
rules:
  - only-listed-files: {deduct: 5%}
misnamed: {deduct: 1}
leniency:
  - {forgive: letter-case, deduct: 1}
