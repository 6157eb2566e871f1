# Each of the eight lines wins, for one player or the other.

name: A win on the top row
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 2"
    output:
      - "[2]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "3 1"
    output:
      - "[2]  .   .    0 1 2"
      - "(1)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "1 4"
    output:
      - "[2] [4]  .    0 1 2"
      - "(1)  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 5 6 7 8 9"
      - "Player 2: "
  - input: "4 3"
    output:
      - "[2] [4]  .    0 1 2"
      - "(1) (3)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 5 6 7 8 9"
      - "Player 1: "
  - input: "2 9"
    output:
      - "[2] [4] [9]   0 1 2"
      - "(1) (3)  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Player 1 wins: 2 + 4 + 9 = 15."
      - ""
---
name: A win on the middle row
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 1"
    output:
      - "[1]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "5 8"
    output:
      - "[1]  .   .    0 1 2"
      - " .   .  (8)   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 9"
      - "Player 1: "
  - input: "1 2"
    output:
      - "[1] [2]  .    0 1 2"
      - " .   .  (8)   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 9"
      - "Player 2: "
  - input: "3 3"
    output:
      - "[1] [2]  .    0 1 2"
      - "(3)  .  (8)   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 5 6 7 9"
      - "Player 1: "
  - input: "8 6"
    output:
      - "[1] [2]  .    0 1 2"
      - "(3)  .  (8)   3 4 5"
      - " .   .  [6]   6 7 8"
      - "Free numbers: 4 5 7 9"
      - "Player 2: "
  - input: "4 4"
    output:
      - "[1] [2]  .    0 1 2"
      - "(3) (4) (8)   3 4 5"
      - " .   .  [6]   6 7 8"
      - "Player 2 wins: 3 + 4 + 8 = 15."
      - ""
---
name: A win on the bottom row
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "8 5"
    output:
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .  [5]   6 7 8"
      - "Free numbers: 1 2 3 4 6 7 8 9"
      - "Player 2: "
  - input: "0 3"
    output:
      - "(3)  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .  [5]   6 7 8"
      - "Free numbers: 1 2 4 6 7 8 9"
      - "Player 1: "
  - input: "6 9"
    output:
      - "(3)  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - "[9]  .  [5]   6 7 8"
      - "Free numbers: 1 2 4 6 7 8"
      - "Player 2: "
  - input: "1 2"
    output:
      - "(3) (2)  .    0 1 2"
      - " .   .   .    3 4 5"
      - "[9]  .  [5]   6 7 8"
      - "Free numbers: 1 4 6 7 8"
      - "Player 1: "
  - input: "7 1"
    output:
      - "(3) (2)  .    0 1 2"
      - " .   .   .    3 4 5"
      - "[9] [1] [5]   6 7 8"
      - "Player 1 wins: 9 + 1 + 5 = 15."
      - ""
---
name: A win on the left column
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
  - input: "1 1"
    output:
      - "[4] (1)  .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 5 6 7 8 9"
      - "Player 1: "
  - input: "3 5"
    output:
      - "[4] (1)  .    0 1 2"
      - "[5]  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 6 7 8 9"
      - "Player 2: "
  - input: "2 2"
    output:
      - "[4] (1) (2)   0 1 2"
      - "[5]  .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 6 7 8 9"
      - "Player 1: "
  - input: "6 6"
    output:
      - "[4] (1) (2)   0 1 2"
      - "[5]  .   .    3 4 5"
      - "[6]  .   .    6 7 8"
      - "Player 1 wins: 4 + 5 + 6 = 15."
      - ""
---
name: A win on the middle column
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 1"
    output:
      - "[1]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "7 7"
    output:
      - "[1]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .  (7)  .    6 7 8"
      - "Free numbers: 2 3 4 5 6 8 9"
      - "Player 1: "
  - input: "2 3"
    output:
      - "[1]  .  [3]   0 1 2"
      - " .   .   .    3 4 5"
      - " .  (7)  .    6 7 8"
      - "Free numbers: 2 4 5 6 8 9"
      - "Player 2: "
  - input: "1 2"
    output:
      - "[1] (2) [3]   0 1 2"
      - " .   .   .    3 4 5"
      - " .  (7)  .    6 7 8"
      - "Free numbers: 4 5 6 8 9"
      - "Player 1: "
  - input: "8 4"
    output:
      - "[1] (2) [3]   0 1 2"
      - " .   .   .    3 4 5"
      - " .  (7) [4]   6 7 8"
      - "Free numbers: 5 6 8 9"
      - "Player 2: "
  - input: "4 6"
    output:
      - "[1] (2) [3]   0 1 2"
      - " .  (6)  .    3 4 5"
      - " .  (7) [4]   6 7 8"
      - "Player 2 wins: 2 + 6 + 7 = 15."
      - ""
---
name: A win on the right column
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "2 1"
    output:
      - " .   .  [1]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "0 2"
    output:
      - "(2)  .  [1]   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "5 6"
    output:
      - "(2)  .  [1]   0 1 2"
      - " .   .  [6]   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 3 4 5 7 8 9"
      - "Player 2: "
  - input: "1 3"
    output:
      - "(2) (3) [1]   0 1 2"
      - " .   .  [6]   3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 5 7 8 9"
      - "Player 1: "
  - input: "8 8"
    output:
      - "(2) (3) [1]   0 1 2"
      - " .   .  [6]   3 4 5"
      - " .   .  [8]   6 7 8"
      - "Player 1 wins: 1 + 6 + 8 = 15."
      - ""
---
name: A win on the falling diagonal
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "4 5"
    output:
      - " .   .   .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 6 7 8 9"
      - "Player 2: "
  - input: "1 1"
    output:
      - " .  (1)  .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 6 7 8 9"
      - "Player 1: "
  - input: "0 3"
    output:
      - "[3] (1)  .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 4 6 7 8 9"
      - "Player 2: "
  - input: "2 2"
    output:
      - "[3] (1) (2)   0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 4 6 7 8 9"
      - "Player 1: "
  - input: "8 7"
    output:
      - "[3] (1) (2)   0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .  [7]   6 7 8"
      - "Player 1 wins: 3 + 5 + 7 = 15."
      - ""
---
name: A win on the rising diagonal
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 1"
    output:
      - "[1]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
  - input: "2 8"
    output:
      - "[1]  .  (8)   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 9"
      - "Player 1: "
  - input: "1 3"
    output:
      - "[1] [3] (8)   0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 4 5 6 7 9"
      - "Player 2: "
  - input: "6 2"
    output:
      - "[1] [3] (8)   0 1 2"
      - " .   .   .    3 4 5"
      - "(2)  .   .    6 7 8"
      - "Free numbers: 4 5 6 7 9"
      - "Player 1: "
  - input: "7 4"
    output:
      - "[1] [3] (8)   0 1 2"
      - " .   .   .    3 4 5"
      - "(2) [4]  .    6 7 8"
      - "Free numbers: 5 6 7 9"
      - "Player 2: "
  - input: "4 5"
    output:
      - "[1] [3] (8)   0 1 2"
      - " .  (5)  .    3 4 5"
      - "(2) [4]  .    6 7 8"
      - "Player 2 wins: 8 + 5 + 2 = 15."
      - ""
