"""The file that `explore` writes, and the names of its cases."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from letterproof.model.assignment import MB, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import read_text, shown, write_whole
from letterproof.model.transcript import Transcript
from letterproof.notation.quoting import quoted
from letterproof.suite.discovery import is_transcript_name, load_suite, require_writable
from letterproof.suite.writing import file_yaml

_HEADER = "Written by letterproof explore, which replaces this file when it is run again."


def destination(suite: Suite, out: str | None) -> Path:
    path = suite.folder / "explored.yaml" if out is None else Path(out)
    if path.resolve().is_relative_to(suite.assignment.folder.resolve()):
        require_writable(suite)
    if not is_transcript_name(path.name):
        raise InputError(
            f"{shown(path)} would not be read as transcripts", "Use a name such as explored.yaml."
        )
    _require_ours(path)
    return path


def _require_ours(path: Path) -> None:
    if path.exists() and not read_text(path, 1024 * MB).startswith(f"# {_HEADER}"):
        raise InputError(
            f"{shown(path)} exists, and explore did not write it", "Name another file with --out."
        )


def free_names(suite: Suite, path: Path) -> Iterator[str]:
    # SUITE may be one file or folder of a larger suite.
    whole = load_suite(suite.assignment.folder, may_be_empty=True)
    ours = path.resolve()
    taken = {
        case.name for case in whole.transcripts if (whole.folder / case.file).resolve() != ours
    }
    return (name for number in count(1) if (name := f"Explored {number}") not in taken)


def save(path: Path, cases: Sequence[Transcript], inputs: Sequence[bytes]) -> None:
    _require_ours(path)  # again, since exploring takes a while
    write_whole(path, file_yaml(cases, f"{_HEADER}\nInputs: {', '.join(map(quoted, inputs))}"))
