steps:
  - output: "Days: "
  - input: "0"
    output: "11574\n"
---
steps:
  - output: "Days: "
  - input: "6"
    output: "11580\n"
