"""Filling in the sheet that an instructor exported from a course system."""

from letterproof.courses.gradebook.filling import Filled, Remark, fill
from letterproof.courses.gradebook.reading import read_gradebook

__all__ = ["Filled", "Remark", "fill", "read_gradebook"]
