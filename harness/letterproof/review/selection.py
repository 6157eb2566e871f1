"""Which students a list shows, and in what order. All of it is in the address."""

import math
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import lru_cache

from letterproof.model.results import Outcome
from letterproof.review.grades import Grades, Row
from letterproof.review.names import Names

# By its name in the address: a label, and who is shown.
FILTERS: Mapping[str, tuple[str, Callable[[Row], object]]] = {
    "": ("All", lambda row: True),
    "failed": ("Failed", lambda row: row.grade.result.verdict is Outcome.FAIL),
    "passed": ("Passed", lambda row: row.grade.result.passed),
    "unmarked": ("Unmarked", lambda row: row.unmarked),
    "slips": ("Only slips away", lambda row: row.student.slips),
    "late": ("Late", lambda row: row.grade.late),
    "adjusted": ("Adjusted", lambda row: row.grade.adjusted),
    "unsteady": ("Unsteady", lambda row: row.student.is_unsteady),
    "error": ("No score", lambda row: row.score is None),
    "conflict": ("Contradiction", lambda row: row.conflict),
}
_STRAIGHT = str.maketrans("\u2018\u2019\u02bc\u201c\u201d", "'''\"\"")


@dataclass(frozen=True)
class Selection:
    q: str = ""
    show: str = ""
    cause: str = ""
    case: str = ""
    sort: str = ""  # "score" or "-score"; otherwise by name

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Selection":
        return cls(**{each.name: query.get(each.name, "") for each in fields(cls)})

    def query(self, **changed: str) -> dict[str, str]:
        return asdict(self) | changed

    def in_order(self, grades: Grades, names: Names) -> list[Row]:
        """The whole class. The alphabet would give hidden names away."""
        rows = [grades.rows[ref] for ref in (sorted(grades.rows) if names.hidden else grades.rows)]
        if self.sort in ("score", "-score"):
            rows.sort(key=_score, reverse=self.sort == "-score")
        return rows

    def test(self, grades: Grades, names: Names) -> Callable[[Row], bool]:
        """Whether a student is among those asked for."""
        words, (_, is_shown) = _folded(self.q).split(), FILTERS.get(self.show, FILTERS[""])
        causes = grades.checked.causes

        def is_found(row: Row) -> bool:
            examples = [causes[each].example for each in row.student.causes if each in causes]
            texts = [names.of(row.student), row.grade.result.reason]
            texts += [row.grade.id] * (not names.hidden)
            texts += [text for each in examples for text in (each.title, each.detail)]
            known = " ".join(map(_folded, texts))
            return all(word in known for word in words)

        return lambda row: bool(
            is_shown(row)
            and (not self.cause or self.cause in row.student.causes)
            and (not self.case or self.case in row.student.failed)
            and (not words or is_found(row))
        )


def _score(row: Row) -> float:
    return -math.inf if row.score is None else row.score


@lru_cache(maxsize=20_000)
def _folded(text: str) -> str:
    """Without letter case, accents or curly quotes."""
    letters = unicodedata.normalize("NFKD", text.translate(_STRAIGHT)).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
