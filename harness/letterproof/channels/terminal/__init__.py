"""Lines typed on a terminal."""
