# With --need-three, a line needs three of the mover's numbers.

name: Two numbers do not win when three are needed
args: [--two-players, --need-three]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 6"
    output:
      - "[6]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 7 8 9"
      - "Player 2: "
  - input: "3 7"
    output:
      - "[6]  .   .    0 1 2"
      - "(7)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 8 9"
      - "Player 1: "
  - input: "1 9"
    output:
      - "[6] [9]  .    0 1 2"
      - "(7)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 8"
      - "Player 2: "
  - input: "4 8"
    output:
      - "[6] [9]  .    0 1 2"
      - "(7) (8)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5"
      - "Player 1: "
end: waits
---
name: A third number spoils a pair that makes 15
args: [--two-players, --need-three]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 6"
    output:
      - "[6]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 7 8 9"
      - "Player 2: "
  - input: "3 2"
    output:
      - "[6]  .   .    0 1 2"
      - "(2)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 3 4 5 7 8 9"
      - "Player 1: "
  - input: "1 9"
    output:
      - "[6] [9]  .    0 1 2"
      - "(2)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 3 4 5 7 8"
      - "Player 2: "
  - input: "4 3"
    output:
      - "[6] [9]  .    0 1 2"
      - "(2) (3)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 4 5 7 8"
      - "Player 1: "
  - input: "2 1"
    output:
      - "[6] [9] [1]   0 1 2"
      - "(2) (3)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 5 7 8"
      - "Player 2: "
end: waits
---
name: Three numbers win when three are needed
args: [--two-players, --need-three]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 6"
    output:
      - "[6]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 7 8 9"
      - "Player 2: "
  - input: "1 7"
    output:
      - "[6] (7)  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 8 9"
      - "Player 1: "
  - input: "3 9"
    output:
      - "[6] (7)  .    0 1 2"
      - "[9]  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 8"
      - "Player 2: "
  - input: "2 8"
    output:
      - "[6] (7) (8)   0 1 2"
      - "[9]  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5"
      - "Player 1: "
  - input: "4 1"
    output:
      - "[6] (7) (8)   0 1 2"
      - "[9] [1]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5"
      - "Player 2: "
  - input: "7 2"
    output:
      - "[6] (7) (8)   0 1 2"
      - "[9] [1]  .    3 4 5"
      - " .  (2)  .    6 7 8"
      - "Free numbers: 3 4 5"
      - "Player 1: "
  - input: "5 5"
    output:
      - "[6] (7) (8)   0 1 2"
      - "[9] [1] [5]   3 4 5"
      - " .  (2)  .    6 7 8"
      - "Player 1 wins: 9 + 1 + 5 = 15."
      - ""
