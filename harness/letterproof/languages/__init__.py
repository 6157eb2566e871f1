"""All that we know of each programming language."""
