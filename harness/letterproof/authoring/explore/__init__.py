"""Finding a program's states from its replies, and writing cases that visit them all."""
