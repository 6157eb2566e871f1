"""Checking one submission, and a whole class."""
