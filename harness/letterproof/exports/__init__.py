"""Copies of a suite that carry letterproof with them."""
