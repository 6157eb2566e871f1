name: Days
reference: python3 days.py
submit: [days.c]
provide: [greeting.h]
build: gcc -Wall days.c -o days
run: [./days]
rules:
  - no-globals
  - only-listed-files
  - no-warnings
  - forbidden-functions: [system]
scoring: all-or-nothing
clock: 2001-09-09 01:46:40
readable: [shared]
