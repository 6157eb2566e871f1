"""Where and why a program crashed."""

from letterproof.languages.c.crashes.finder import CrashFinder

__all__ = ["CrashFinder"]
