name: sign of a negative
args: [sign, -8]
hidden: true
steps: [output: "-1\n"]
---
name: sign of zero
args: [sign, 0]
hidden: true
steps: [output: "0\n"]
