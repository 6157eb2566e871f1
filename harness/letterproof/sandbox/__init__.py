"""Running a program under limits, and keeping it from the rest of the machine."""
