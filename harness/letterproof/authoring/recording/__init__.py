"""Writing down all that a program does, for `record` and `explore`."""
