name: clamp keeps a value in range
args: [clamp, 5, 1, 9]
steps: [output: "5\n"]
---
name: clamp raises a low value
args: [clamp, -3, 1, 9]
steps: [output: "1\n"]
---
name: clamp lowers a high value
args: [clamp, 40, 1, 9]
steps: [output: "9\n"]
