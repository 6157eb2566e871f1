"""The source that a student wrote, from the copy in --out, highlighted once and then kept."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from letterproof.classroom.store import harness_digest
from letterproof.languages.machine import HEADER_SUFFIXES, OTHER_SUFFIXES, SOURCE_SUFFIXES
from letterproof.model.assignment import Assignment
from letterproof.model.digest import digest
from letterproof.model.files import RESULTS_MARK, write_whole
from letterproof.model.roster import Grade
from letterproof.model.text import encode
from letterproof.reports.listings import Source, highlighted

_SHOWN = SOURCE_SUFFIXES + HEADER_SUFFIXES + OTHER_SUFFIXES
_MOST_FILES = 30
_MOST_BYTES = 300_000


def highlighted_file(out: Path, key: str) -> Path:
    """Where one student's highlighted source is kept."""
    return out / RESULTS_MARK / "highlighted" / key


def own_sources(out: Path, assignment: Assignment, grade: Grade) -> list[Source]:
    """What was built: with staff's mending, and without a student's copy of a provided file."""
    key, mending = grade.key, grade.result.mending
    parts = (program for program in grade.result.programs if program.part)
    built_as = {given: f"{part.part}/{wanted}" for part in parts for given, wanted in part.misnamed}
    names = (name for name in grade.files if built_as.get(name, name).endswith(_SHOWN))
    provided = tuple(f"/{name}".casefold() for p in assignment.programs for name in p.provide)
    own = [n for n in names if not f"/{n}".casefold().endswith(provided)]
    contents, room = {}, _MOST_BYTES
    for name in own[:_MOST_FILES]:
        with suppress(OSError):  # a name that the disk cannot hold has no copy
            if (path := out / "submissions" / key / name).stat().st_size <= room:
                contents[name] = path.read_bytes()
                room -= len(contents[name])
    for name, _, after in mending.changes if mending else ():
        contents |= {name: encode(after)} if name in contents else {}
    stamp, kept = digest(harness_digest(), contents, built_as), highlighted_file(out, key)
    with suppress(OSError, ValueError, TypeError, LookupError):
        return [Source(**fields) for fields in json.loads(kept.read_bytes())[stamp]]
    sources = [highlighted(name, text, built_as.get(name, "")) for name, text in contents.items()]
    write_whole(kept, json.dumps({stamp: [asdict(source) for source in sources]}).encode())
    return sources
