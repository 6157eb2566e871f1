"""Where and why a program crashed."""

from letterproof.grading.crashes.finder import CrashFinder

__all__ = ["CrashFinder"]
