"""What staff decide in `review`. It is input, kept apart from results, so it outlives a regrade."""
