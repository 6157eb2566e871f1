"""Plain data: transcripts, assignments, recordings and results."""
