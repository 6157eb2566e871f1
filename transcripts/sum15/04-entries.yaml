# A refused entry changes nothing; reset changes everything.

name: A taken square is refused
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
  - input: "4 1"
    output:
      - "Square 4 is taken."
      - "Player 2: "
  - input: "0 1"
    output:
      - "(1)  .   .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 6 7 8 9"
      - "Player 1: "
  - input: "4 2"
    output:
      - "Square 4 is taken."
      - "Player 1: "
  - input: "8 2"
    output:
      - "(1)  .   .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .  [2]   6 7 8"
      - "Free numbers: 3 4 6 7 8 9"
      - "Player 2: "
end: waits
---
name: A used number is refused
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
  - input: "0 5"
    output:
      - "Number 5 is used."
      - "Player 2: "
  - input: "0 1"
    output:
      - "(1)  .   .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 6 7 8 9"
      - "Player 1: "
  - input: "8 5"
    output:
      - "Number 5 is used."
      - "Player 1: "
  - input: "8 2"
    output:
      - "(1)  .   .    0 1 2"
      - " .  [5]  .    3 4 5"
      - " .   .  [2]   6 7 8"
      - "Free numbers: 3 4 6 7 8 9"
      - "Player 2: "
end: waits
---
name: A taken square is named before a used number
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
  - input: "4 5"
    output:
      - "Square 4 is taken."
      - "Player 2: "
end: waits
---
name: A square out of range is refused
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "9 1"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "-1 1"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "10 1"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "8 1"
    output:
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .  [1]   6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8 9"
      - "Player 2: "
end: waits
---
name: A number out of range is refused
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "0 0"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "0 10"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "0 -1"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "0 9"
    output:
      - "[9]  .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8"
      - "Player 2: "
end: waits
---
name: An entry that is not two digits is refused
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: ""
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "4"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "49"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "4 9 1"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "4,9"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "four nine"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "4 9x"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "Reset"
    output:
      - "A move is a square from 0 to 8 and a number from 1 to 9."
      - "Player 1: "
  - input: "4 9"
    output:
      - " .   .   .    0 1 2"
      - " .  [9]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8"
      - "Player 2: "
end: waits
---
name: Extra spaces are ignored
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "  4   9 "
    output:
      - " .   .   .    0 1 2"
      - " .  [9]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8"
      - "Player 2: "
end: waits
---
name: Reset frees every square and number
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "4 9"
    output:
      - " .   .   .    0 1 2"
      - " .  [9]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8"
      - "Player 2: "
  - input: "0 1"
    output:
      - "(1)  .   .    0 1 2"
      - " .  [9]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8"
      - "Player 1: "
  - input: "8 2"
    output:
      - "(1)  .   .    0 1 2"
      - " .  [9]  .    3 4 5"
      - " .   .  [2]   6 7 8"
      - "Free numbers: 3 4 5 6 7 8"
      - "Player 2: "
  - input: "reset"
    output:
      - "New game."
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
  - input: "0 9"
    output:
      - "(9)  .   .    0 1 2"
      - " .  [1]  .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 2 3 4 5 6 7 8"
      - "Player 1: "
end: waits
---
name: Reset works before the first move
args: [--two-players]
steps:
  - output:
      - "Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\"."
      - " .   .   .    0 1 2"
      - " .   .   .    3 4 5"
      - " .   .   .    6 7 8"
      - "Free numbers: 1 2 3 4 5 6 7 8 9"
      - "Player 1: "
  - input: "reset"
    output:
      - "New game."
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
end: waits
