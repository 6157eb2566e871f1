# A number below 1 or above 6 is rejected, and the prompt comes again.

name: Zero is too low
steps:
  - output: "Input dice roll: "
  - input: "0"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
end: waits
---
name: Seven is too high
steps:
  - output: "Input dice roll: "
  - input: "7"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
end: waits
---
name: Ten is not a one
steps:
  - output: "Input dice roll: "
  - input: "10"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
end: waits
---
name: Sixteen is neither a one nor a six
steps:
  - output: "Input dice roll: "
  - input: "16"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "16"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
end: waits
---
name: A negative roll is too low
steps:
  - output: "Input dice roll: "
  - input: "-1"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "-3"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
end: waits
---
# Each is 1 when squeezed into a char or a short.
name: A large roll does not wrap around
steps:
  - output: "Input dice roll: "
  - input: "257"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "65537"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
end: waits
---
name: Every bad roll in a row is rejected
steps:
  - output: "Input dice roll: "
  - input: "0"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "7"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "-6"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "100"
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
name: A rejected roll leaves the drawing alone
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "2"
    output:
      - " (   )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "8"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "0"
    output:
      - "Roll must be between 1 and 6."
      - "Input dice roll: "
  - input: "5"
    output:
      - " (o  )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
