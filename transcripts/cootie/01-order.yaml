# The body comes first; eyes and antennae need the head.

name: A leg needs a body
steps:
  - output: "Input dice roll: "
  - input: "3"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: The head needs a body
steps:
  - output: "Input dice roll: "
  - input: "2"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: An antenna needs a body
steps:
  - output: "Input dice roll: "
  - input: "4"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: An eye needs a body
steps:
  - output: "Input dice roll: "
  - input: "5"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: The tail needs a body
steps:
  - output: "Input dice roll: "
  - input: "6"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: An antenna needs a head
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "4"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: An eye needs a head
steps:
  - output: "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "5"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: Legs and the tail need no head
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
  - input: "6"
    output:
      - "- [ ]"
      - "  [ ]"
      - "  [ ]"
      - "   T"
      - "Input dice roll: "
end: waits
---
name: Legs and the tail do not stand in for the head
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
  - input: "3"
    output:
      - "- [ ]"
      - "  [ ]"
      - "  [ ]"
      - "   T"
      - "Input dice roll: "
  - input: "4"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "5"
    output:
      - " Can't add a part."
      - "Input dice roll: "
end: waits
---
name: A roll that comes too early is not saved for later
steps:
  - output: "Input dice roll: "
  - input: "2"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "3"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "4"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "5"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "6"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "1"
    output:
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
  - input: "4"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "5"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "2"
    output:
      - " (   )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
