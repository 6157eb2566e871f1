format: 1
name: It asks again
io: terminal
steps:
  - output: "Number: "
  - input: 010
    output:
      - Half is 5.00
      - "Number: "
  - input: "7"
    output: "Half is 3.50\nNumber: "
end: waits
points: 3
---
name: It ends with its input
steps:
  - pattern: "[Nn]umber: ?"
  - eof: true
    output: [Bye, ""]
end: exits
status: 0
hidden: true
---
graded: false
steps:
  - output: "Number: "
  - input: " 1_0"
    output: [Half is 5.00, "Number: "]
end: waits
