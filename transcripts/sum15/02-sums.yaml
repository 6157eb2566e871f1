# Only the mover's own numbers count, and they must make exactly 15.

name: Two numbers win
args: [--two-players]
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
  - input: "4 1"
    output:
      - "[6]  .   .    0 1 2"
      - " .  (1)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 7 8 9"
      - "Player 1: "
  - input: "2 9"
    output:
      - "[6]  .  [9]   0 1 2"
      - " .  (1)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Player 1 wins: 6 + 9 = 15."
      - ""
---
name: Two numbers win around the other player's
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "4 1"
    output:
      - " .   .   .    0 1 2"
      - " .  [1]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "0 8"
    output:
      - "(8)  .   .    0 1 2"
      - " .  [1]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 9"
      - "Player 1: "
  - input: "3 2"
    output:
      - "(8)  .   .    0 1 2"
      - "[2] [1]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 9"
      - "Player 2: "
  - input: "8 7"
    output:
      - "(8)  .   .    0 1 2"
      - "[2] [1]  .    3 4 5"
      - " .   .  (7)   6 7 8"
      - "Player 2 wins: 8 + 7 = 15."
      - ""
---
name: Three numbers of mixed owners do not win
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 4"
    output:
      - "[4]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 5 6 7 8 9"
      - "Player 2: "
  - input: "1 5"
    output:
      - "[4] (5)  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 6 7 8 9"
      - "Player 1: "
  - input: "2 6"
    output:
      - "[4] (5) [6]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 7 8 9"
      - "Player 2: "
end: waits
---
name: Two numbers of mixed owners do not win
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 7"
    output:
      - "[7]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 8 9"
      - "Player 2: "
  - input: "1 8"
    output:
      - "[7] (8)  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 9"
      - "Player 1: "
end: waits
---
name: A line over 15 does not win
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 9"
    output:
      - "[9]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8"
      - "Player 2: "
  - input: "3 1"
    output:
      - "[9]  .   .    0 1 2"
      - "(1)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8"
      - "Player 1: "
  - input: "1 8"
    output:
      - "[9] [8]  .    0 1 2"
      - "(1)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7"
      - "Player 2: "
  - input: "4 2"
    output:
      - "[9] [8]  .    0 1 2"
      - "(1) (2)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7"
      - "Player 1: "
  - input: "2 7"
    output:
      - "[9] [8] [7]   0 1 2"
      - "(1) (2)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6"
      - "Player 2: "
end: waits
---
name: A line under 15 does not win
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 3"
    output:
      - "[3]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 4 5 6 7 8 9"
      - "Player 2: "
  - input: "3 1"
    output:
      - "[3]  .   .    0 1 2"
      - "(1)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 4 5 6 7 8 9"
      - "Player 1: "
  - input: "1 5"
    output:
      - "[3] [5]  .    0 1 2"
      - "(1)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 4 6 7 8 9"
      - "Player 2: "
  - input: "4 2"
    output:
      - "[3] [5]  .    0 1 2"
      - "(1) (2)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 6 7 8 9"
      - "Player 1: "
  - input: "2 6"
    output:
      - "[3] [5] [6]   0 1 2"
      - "(1) (2)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 7 8 9"
      - "Player 2: "
end: waits
---
name: Numbers that share no line do not win
args: [--two-players]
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
  - input: "4 1"
    output:
      - "[6]  .   .    0 1 2"
      - " .  (1)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 7 8 9"
      - "Player 1: "
  - input: "5 9"
    output:
      - "[6]  .   .    0 1 2"
      - " .  (1) [9]   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 7 8"
      - "Player 2: "
end: waits
---
name: The last square wins on two lines, and the row is shown
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "1 1"
    output:
      - " .  [1]  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "4 6"
    output:
      - " .  [1]  .    0 1 2"
      - " .  (6)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 7 8 9"
      - "Player 1: "
  - input: "2 5"
    output:
      - " .  [1] [5]   0 1 2"
      - " .  (6)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 7 8 9"
      - "Player 2: "
  - input: "5 7"
    output:
      - " .  [1] [5]   0 1 2"
      - " .  (6) (7)   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 8 9"
      - "Player 1: "
  - input: "3 2"
    output:
      - " .  [1] [5]   0 1 2"
      - "[2] (6) (7)   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 8 9"
      - "Player 2: "
  - input: "8 3"
    output:
      - " .  [1] [5]   0 1 2"
      - "[2] (6) (7)   3 4 5"
      - " .   .  (3)   6 7 8"
      - "Free numbers: 4 8 9"
      - "Player 1: "
  - input: "6 4"
    output:
      - " .  [1] [5]   0 1 2"
      - "[2] (6) (7)   3 4 5"
      - "[4]  .  (3)   6 7 8"
      - "Free numbers: 8 9"
      - "Player 2: "
  - input: "7 8"
    output:
      - " .  [1] [5]   0 1 2"
      - "[2] (6) (7)   3 4 5"
      - "[4] (8) (3)   6 7 8"
      - "Free numbers: 9"
      - "Player 1: "
  - input: "0 9"
    output:
      - "[9] [1] [5]   0 1 2"
      - "[2] (6) (7)   3 4 5"
      - "[4] (8) (3)   6 7 8"
      - "Player 1 wins: 9 + 1 + 5 = 15."
      - ""
---
name: A full board with no winner is a draw
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "2 2"
    output:
      - " .   .  [2]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "0 1"
    output:
      - "(1)  .  [2]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "4 3"
    output:
      - "(1)  .  [2]   0 1 2"
      - " .  [3]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 5 6 7 8 9"
      - "Player 2: "
  - input: "1 4"
    output:
      - "(1) (4) [2]   0 1 2"
      - " .  [3]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 5 6 7 8 9"
      - "Player 1: "
  - input: "7 8"
    output:
      - "(1) (4) [2]   0 1 2"
      - " .  [3]  .    3 4 5"
      - " .  [8]  .    6 7 8"
      - "Free numbers: 5 6 7 9"
      - "Player 2: "
  - input: "3 7"
    output:
      - "(1) (4) [2]   0 1 2"
      - "(7) [3]  .    3 4 5"
      - " .  [8]  .    6 7 8"
      - "Free numbers: 5 6 9"
      - "Player 1: "
  - input: "6 9"
    output:
      - "(1) (4) [2]   0 1 2"
      - "(7) [3]  .    3 4 5"
      - "[9] [8]  .    6 7 8"
      - "Free numbers: 5 6"
      - "Player 2: "
  - input: "5 5"
    output:
      - "(1) (4) [2]   0 1 2"
      - "(7) [3] (5)   3 4 5"
      - "[9] [8]  .    6 7 8"
      - "Free numbers: 6"
      - "Player 1: "
  - input: "8 6"
    output:
      - "(1) (4) [2]   0 1 2"
      - "(7) [3] (5)   3 4 5"
      - "[9] [8] [6]   6 7 8"
      - "It is a draw."
      - ""
