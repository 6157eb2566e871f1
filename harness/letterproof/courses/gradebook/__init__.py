"""Filling in the sheet that an instructor exported from Canvas or Moodle."""

from letterproof.courses.gradebook.filling import Filled, fill
from letterproof.courses.gradebook.reading import read_gradebook

__all__ = ["Filled", "fill", "read_gradebook"]
