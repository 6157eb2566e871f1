"""A stack trace, in any language."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from letterproof.languages.findings import Place

# A pattern for the start of "Type: message", and what that means to a beginner.
Advice = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Trace:
    start: int  # in the text that was searched
    kind: str
    message: str
    places: tuple[Place, ...]  # in the program's own files, innermost first
    advice: str = ""
    is_out_of_memory: bool = False
    is_certain: bool = True  # the source shows that the program did not print it by itself


def advice_for(kind: str, message: str, advice: Advice) -> str:
    """The first sentence that fits, if any."""
    return next((text for pattern, text in advice if re.match(pattern, f"{kind}: {message}")), "")
