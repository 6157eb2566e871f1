"""Finding, reading and writing the YAML of a suite."""
