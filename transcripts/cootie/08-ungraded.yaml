# The assignment does not ask for these, so they hold for the sample program only.

name: Text is rejected
graded: false
steps:
  - output: "Input dice roll: "
  - input: "abc"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: A number with more after it is rejected
graded: false
steps:
  - output: "Input dice roll: "
  - input: "1x"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1.5"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1 2"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: An empty line is rejected
graded: false
steps:
  - output: "Input dice roll: "
  - input: ""
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "  "
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: Blanks and a sign and leading zeros are allowed
graded: false
steps:
  - output: "Input dice roll: "
  - input: " 1 "
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "+2"
    output:
      - " (   )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "03"
    output:
      - " (   )"
      - "- [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: End of input ends the program
graded: false
steps:
  - output: "Input dice roll: "
  - eof: true
    output: "\n"
end: exits
status: 1
---
name: End of input ends a game in progress
graded: false
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - eof: true
    output: "\n"
end: exits
status: 1
