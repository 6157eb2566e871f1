"""Two students' code side by side."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from letterproof.reports import pages


@dataclass(frozen=True)
class Listing:
    name: str
    lines: Sequence[str]
    matched: Set[int]  # lines, counted from 1


def similar_page(share: float, *sides: tuple[str, Sequence[Listing]]) -> bytes:
    """Each side is a student's key and their files."""
    return "".join(pages.render("similar.html", share=share, sides=sides)).encode()
