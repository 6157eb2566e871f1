# Each part once too often. The next drawing shows that the extra roll changed nothing.

name: There is no second body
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
  - input: "1"
    output:
      - " Can't add a part."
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
name: There is no second head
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
  - input: "2"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "6"
    output:
      - " (o  )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "   T"
      - "Input dice roll: "
end: waits
---
name: There is no seventh leg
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
  - input: "3"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "6"
    output:
      - "- [ ] -"
      - "- [ ] -"
      - "- [ ] -"
      - "   T"
      - "Input dice roll: "
end: waits
---
name: There is no third antenna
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
  - input: "4"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "5"
    output:
      - "  ! !"
      - " (o  )"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: There is no third eye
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
  - input: "5"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "4"
    output:
      - "  !"
      - " (o o)"
      - "  [ ]"
      - "  [ ]"
      - "  [ ]"
      - "Input dice roll: "
end: waits
---
name: There is no second tail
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
  - input: "6"
    output:
      - " Can't add a part."
      - "Input dice roll: "
  - input: "3"
    output:
      - "- [ ]"
      - "  [ ]"
      - "  [ ]"
      - "   T"
      - "Input dice roll: "
end: waits
