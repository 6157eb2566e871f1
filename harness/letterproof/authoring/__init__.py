"""Making, updating and measuring a suite."""
