name: A batch
io: pipe
points: 2
steps:
  - input: "4\n-1\n"
    output: |
      Number: Half is 2.00
      Number: Half is -0.50
      Number: Bye
