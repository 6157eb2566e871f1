"""A whole class: store, workers, lateness, decisions and similarity."""
