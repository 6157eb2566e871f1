"""Building, containing and playing a program."""
