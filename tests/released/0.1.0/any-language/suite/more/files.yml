args: [in.txt]
files: {in.txt: !!binary /2Fi}
creates: {copy.txt: !!binary /2Fi}
status: 3
steps:
  - output: ""
