"""What students are called on a page: by name, or by a code while names are hidden."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from letterproof.reports.listings import Source
from letterproof.review.checked_class import Student

_SHORTEST_WORD = 3
_COMMENT = re.compile(r'(?<=<span class="c">)[^<]*')


@dataclass(frozen=True)
class Names:
    hidden: bool

    def of(self, student: Student) -> str:
        return f"Student {student.ref[:6]}" if self.hidden else student.handin.student

    def in_message(self, text: str, students: Iterable[Student]) -> str:
        """A sentence of ours that may name any of these students."""
        if not self.hidden:
            return text
        codes = {each.handin.student: self.of(each) for each in students}
        named = sorted((name for name in codes if name in text), key=len, reverse=True)
        pattern = rf"(?<!\w)({'|'.join(map(re.escape, named))})(?!\w)"
        return re.sub(pattern, lambda match: codes[match[0]], text) if named else text

    def in_source(self, source: Source, students: Iterable[Student]) -> Source:
        """Students sign their work in a comment."""
        known = " ".join(f"{each.handin.student} {each.handin.id}" for each in students)
        words = re.findall(rf"[^\W_]{{{_SHORTEST_WORD},}}", known)
        if not self.hidden or not words:
            return source
        signature = re.compile(rf"(?<![\w&])({'|'.join(words)})(?!\w)", re.IGNORECASE)
        lines = [_COMMENT.sub(lambda c: signature.sub("▒▒▒", c[0]), line) for line in source.lines]
        return replace(source, lines=lines)
