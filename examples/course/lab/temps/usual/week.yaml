name: A week
io: pipe
steps:
  - input: "12 15 9 14 18 11 13\n"
    output: "Lowest: 9\nHighest: 18\n"
