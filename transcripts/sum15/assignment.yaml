format: 1
name: Sum to 15
reference: python3 ../../reference/sum15/terminal.py
submit: [sum15.c]
