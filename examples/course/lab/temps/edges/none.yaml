name: No readings
io: pipe
status: 1
steps:
  - stderr: "No readings.\n"
