"""The names by which staff refer to the students of a class."""

import unicodedata
from collections import defaultdict
from difflib import get_close_matches

from letterproof.courses.sheets import tidy
from letterproof.courses.systems import PLAIN
from letterproof.model.errors import InputError
from letterproof.model.roster import Roster
from letterproof.model.text import inert


class StudentNames:
    """A student goes by their name, their id or their key."""

    def __init__(self, roster: Roster) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._folded: dict[str, set[str]] = defaultdict(set)
        for handin in roster.handins:
            for name in filter(None, (handin.student, handin.id)):
                self._exact[name].add(handin.key)
                self._folded[_fold(name)].add(handin.key)
        self._layout = roster.layout
        self._keys = {handin.key for handin in roster.handins}

    def keys_of(self, name: str) -> set[str]:
        """Everyone whom the name could mean."""
        # grades.csv puts ' before a name that looks like a formula, and names are copied from it.
        names = (name, name.removeprefix("'"))
        found = [self._exact.get(n) for n in names] + [self._folded.get(_fold(n)) for n in names]
        return next(filter(None, found), {name} & self._keys)

    def key_of(self, name: str) -> str:
        """The one student whom the name means, or an error."""
        if not name:
            raise InputError("this row names no student", "Fill in a name or an id.")
        keys = self.keys_of(name)
        if len(keys) > 1:
            raise InputError(
                f'"{name}" could be any of {len(keys)} students',
                f"Write the student's id, or one of: {', '.join(sorted(keys))}",
            )
        if not keys:
            spelling = {_fold(known): known for known in self._exact}
            close = get_close_matches(_fold(name), spelling, n=1)
            guess = f'Did you mean "{inert(spelling[close[0]])}"?\n' if close else ""
            for_the_absent = (
                "add an empty folder or remove the row"
                if self._layout == PLAIN
                else f"remove the row and enter the grade in {self._layout}"
            )
            raise InputError(
                f'no student "{name}" is among the submissions',
                f"{guess}Write a name or an id as grades.csv has it. For a student who has handed "
                f"in nothing, {for_the_absent}.",
            )
        return min(keys)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("\u2019", "'")
