"""What a student handed in."""

from dataclasses import dataclass, field

from letterproof.model.assignment import MB, Files

LARGEST_SUBMISSION = 64 * MB
MOST_FILES = 2000
_LITTER_NAMES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}
_LITTER_ENDINGS = ("~", ".swp", ".swo", ".bak", ".pyc", ".dsym", ":zone.identifier")
BINARY_MARKS = (b"\x7fELF", b"!<arch>\n", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


class UnreadableSubmission(Exception):
    """The message is the reason that the student's row shows."""


def is_litter(name: str) -> bool:
    """What editors and systems leave behind."""
    return any(
        part.startswith((".", "#", "~$")) or part in _LITTER_NAMES or part.endswith(_LITTER_ENDINGS)
        for part in name.lower().split("/")
    )


@dataclass(frozen=True)
class Submission:
    files: Files = field(default_factory=dict)
    problem: str = ""  # why it cannot be graded at all
    notes: tuple[str, ...] = ()
    misnamed: tuple[tuple[str, str], ...] = ()  # as handed in, and as asked for
    executable: str = ""  # the file to run as it is, with no build and no rules
