"""Measuring a suite by the planted bugs that it catches."""
