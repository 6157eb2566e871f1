name: All below zero
io: pipe
hidden: true
steps:
  - input: "-7 -31 -12\n"
    output: "Lowest: -31\nHighest: -7\n"
