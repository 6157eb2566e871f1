name: One reading
io: pipe
steps:
  - input: "21\n"
    output: "Lowest: 21\nHighest: 21\n"
