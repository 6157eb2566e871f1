"""YAML itself, read and written. It knows none of our keys."""
