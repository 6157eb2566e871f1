# Where each part goes. A row with no part is left out, and no line ends in a space.

name: The body is three rows
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: The head starts without eyes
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
end: waits
---
name: Legs go left then right from the top down
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ] -"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ] -"
      - "- [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ] -"
      - "- [ ] -"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ] -"
      - "- [ ] -"
      - "- [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ] -"
      - "- [ ] -"
      - "- [ ] -"
      - "Input dice roll: "
end: waits
---
name: The left antenna comes first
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
  - input: "4"
    output:
      - "  !"
      - " (   )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "4"
    output:
      - "  ! !"
      - " (   )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: The left eye comes first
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
  - input: "5"
    output:
      - " (o  )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "5"
    output:
      - " (o o)"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: The tail goes under the body
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "6"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "   T"
      - "Input dice roll: "
end: waits
---
name: A missing part is a space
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
  - input: "5"
    output:
      - " (o  )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - " (o  )"
      - "- [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - " (o  )"
      - "- [ ] -"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "3"
    output:
      - " (o  )"
      - "- [ ] -"
      - "- [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
