# These pin the sample program's choice of moves.

name: The computer takes a win
graded: false
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "1 8"
    output:
      - "The computer puts 7 on square 0."
      - "(7) [8]  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 9"
      - "Your move: "
  - input: "2 9"
    output:
      - "The computer puts 6 on square 3."
      - "(7) [8] [9]   0 1 2"
      - "(6)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5"
      - "Your move: "
  - input: "7 4"
    output:
      - "The computer puts 2 on square 6."
      - "(7) [8] [9]   0 1 2"
      - "(6)  .   .    3 4 5"
      - "(2) [4]  .    6 7 8"
      - "The computer wins: 7 + 6 + 2 = 15."
      - ""
---
name: The computer does not move after a human win
graded: false
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "0 1"
    output:
      - "The computer puts 2 on square 1."
      - "[1] (2)  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "2 4"
    output:
      - "The computer puts 3 on square 3."
      - "[1] (2) [4]   0 1 2"
      - "(3)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 5 6 7 8 9"
      - "Your move: "
  - input: "4 6"
    output:
      - "The computer puts 5 on square 5."
      - "[1] (2) [4]   0 1 2"
      - "(3) [6] (5)   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 7 8 9"
      - "Your move: "
  - input: "8 8"
    output:
      - "[1] (2) [4]   0 1 2"
      - "(3) [6] (5)   3 4 5"
      - " .   .  [8]   6 7 8"
      - "You win: 1 + 6 + 8 = 15."
      - ""
---
name: The computer does not move on a full board
graded: false
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "2 2"
    output:
      - "The computer puts 1 on square 0."
      - "(1)  .  [2]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "4 3"
    output:
      - "The computer puts 4 on square 1."
      - "(1) (4) [2]   0 1 2"
      - " .  [3]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 5 6 7 8 9"
      - "Your move: "
  - input: "7 8"
    output:
      - "The computer puts 7 on square 3."
      - "(1) (4) [2]   0 1 2"
      - "(7) [3]  .    3 4 5"
      - " .  [8]  .    6 7 8"
      - "Free numbers: 5 6 9"
      - "Your move: "
  - input: "6 9"
    output:
      - "The computer puts 5 on square 5."
      - "(1) (4) [2]   0 1 2"
      - "(7) [3] (5)   3 4 5"
      - "[9] [8]  .    6 7 8"
      - "Free numbers: 6"
      - "Your move: "
  - input: "8 6"
    output:
      - "(1) (4) [2]   0 1 2"
      - "(7) [3] (5)   3 4 5"
      - "[9] [8] [6]   6 7 8"
      - "It is a draw."
      - ""
---
name: The computer lets two numbers be when three are needed
graded: false
args: [--need-three]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "4 6"
    output:
      - "The computer puts 1 on square 0."
      - "(1)  .   .    0 1 2"
      - " .  [6]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 7 8 9"
      - "Your move: "
end: waits
---
name: After a reset the human starts
graded: false
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "2 2"
    output:
      - "The computer puts 1 on square 0."
      - "(1)  .  [2]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 8 9"
      - "Your move: "
  - input: "reset"
    output:
      - "New game."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Your move: "
end: waits
