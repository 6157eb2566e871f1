"""The ways of talking to a program."""
