# The handout does not ask for these.

name: The end of input ends the program
graded: false
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - eof: true
    output: "\n"
status: 1
---
name: An unknown option shows the usage
graded: false
args: [--three-players]
steps:
  - output: "usage: sum15 [--two-players] [--need-three]\n"
status: 2
