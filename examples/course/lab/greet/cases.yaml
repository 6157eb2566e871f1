name: A name
steps:
  - output: "Your name: "
  - input: Ann
    template: "Hello, Ann!\nThis program is by {line}\n"
---
name: No name at first
steps:
  - output: "Your name: "
  - input: ""
    output: "Please type a name: "
  - input: Bo
    template: "Hello, Bo!\nThis program is by {line}\n"
