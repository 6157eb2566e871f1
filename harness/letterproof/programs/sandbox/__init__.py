"""Containing a submission: what it may see, and the two back ends that hold it to that."""
