"""Building and playing programs, and remembering what came of it."""
