"""The folder that `grade` writes. Every file is put in place whole, and no edit is erased."""

import fcntl
import io
import os
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

from letterproof.courses.gradebook import Filled
from letterproof.courses.listing import read_files
from letterproof.languages import HEADER_SUFFIXES, OTHER_SUFFIXES, SOURCE_SUFFIXES
from letterproof.languages.source_comment import takes_comment, with_comment
from letterproof.model.assignment import Assignment
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import (
    MB,
    NO_ROOM,
    RESULTS_MARK,
    Files,
    code_digest,
    is_litter,
    replacing,
    shown,
    write_whole,
)
from letterproof.model.ledger import Mending
from letterproof.model.results import Cluster, Entry, Grade, Handin, Result
from letterproof.model.text import counted, decode, encode, spell_raw_bytes
from letterproof.reports.class_page import ClassPage, Row
from letterproof.reports.feedback import feedback_text
from letterproof.reports.pages import Source, feedback_page, source_of
from letterproof.reports.serialize import HEADER, grade_json, grade_row
from letterproof.sandbox.folder import remove_tree
from letterproof.store import Store

ADJUSTMENTS = "adjustments.csv"
GRADEBOOK = "gradebook-filled.csv"
FEEDBACK_ZIP = "canvas-feedback.zip"
_REPORTS = ("grades.csv", "results.json", "index.html", GRADEBOOK, FEEDBACK_ZIP)
_OUR_NAMES = (*_REPORTS, "feedback", "submissions", "similarity")
_EDITED = "edited-copies"
_COPIES = f"{RESULTS_MARK}/copies"  # a stamp for each student
_SHOWN = SOURCE_SUFFIXES + HEADER_SUFFIXES + OTHER_SUFFIXES
_MOST_FILES = 30
_MOST_BYTES = 300_000


# The store's entries for the `Snapshot`, and for `Written` unless files are being replaced.
SNAPSHOT, WRITTEN = "checked", "written"


def store_of(out: Path) -> Store:
    """Return the store of an output folder."""
    return Store(out / RESULTS_MARK)


@dataclass(frozen=True)
class Work:
    """One student's submission, as it was checked."""

    stored_as: str = ""  # the entry of its result, which identical submissions share
    files: tuple[str, ...] = ()
    mending: Mending | None = None
    code: str = ""  # the digest of the files, as they were handed in
    attempt: int = -1  # its index among the student's
    rivals: tuple[Result, ...] = ()  # under `attempts: best`, each one's result, without its cases


@dataclass(frozen=True)
class Snapshot:
    """What the last run that reached the whole class checked. It is what `review` shows."""

    course: str  # its digest
    on_cases: str  # the digest of the decisions that were applied
    works: Mapping[str, Work]  # by student


@dataclass(frozen=True)
class Written:
    """What is left to say once all the files are written."""

    basis: str  # a digest of all that the grades in them depend on
    warnings: Sequence[str]
    gradebook: Filled | None


def own_sources(out: Path, assignment: Assignment, grade: Grade) -> list[Source]:
    """Return the source that was built, with staff's patch and no provided file."""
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
    return [source_of(name, text, built_as.get(name, "")) for name, text in contents.items()]


def require_not_ours(out: Path, original: Path) -> None:
    """Raise InputError if a run would overwrite this file of the user's."""
    if any(original.resolve().is_relative_to((out / name).resolve()) for name in _OUR_NAMES):
        raise InputError(
            f"{shown(original)} would be overwritten by this run", "Move it out of --out."
        )


def feedback_file(out: Path, key: str, suffix: str = ".txt") -> Path:
    """Return the path of one student's feedback."""
    return out / "feedback" / f"{key}{suffix}"


@contextmanager
def claim(out: Path, *, wait: bool = False) -> Iterator[None]:
    """Take the folder for this run, unless that would overwrite what is not ours."""
    taken = [name for name in _OUR_NAMES if os.path.lexists(out / name)]
    if taken and not (out / RESULTS_MARK).is_dir():
        raise InputError(
            f"{shown(out / taken[0])} is not from an earlier run, and would be overwritten",
            "Name a new folder with --out.",
        )
    # Results quote hidden cases, and a course server has other users.
    out.mkdir(parents=True, exist_ok=True)
    if not any(out.iterdir()) and out.stat().st_uid == os.geteuid():
        out.chmod(0o700)
    (out / _COPIES).mkdir(parents=True, exist_ok=True)
    with (out / RESULTS_MARK / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise InputError(
                f"another run is writing to {shown(out)}", "Wait for it, or name another folder."
            ) from None
        for folder in (out, out / RESULTS_MARK, out / "feedback"):
            for unfinished in folder.glob(".*.partial"):
                unfinished.unlink()
        yield


@contextmanager
def rewriting(out: Path, keys: Container[str]) -> Iterator[list[str]]:
    """Set aside what staff have edited, and forget all but these students. Yield warnings."""
    record, warnings = out / RESULTS_MARK / "digests", []
    written = set(record.read_bytes().split()) if record.exists() else None
    if edited := [path for path in _reports(out) if _digest_of(path) not in (written or ())]:
        kept, names = _place_for_edits(out, "reports"), [path.relative_to(out) for path in edited]
        for name in names:
            (kept / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(out / name, kept / name)
        if written is not None:  # release 98488ca kept no record, so any file may be edited
            more = f" and {counted(len(names) - 1, 'other file')}" if names[1:] else ""
            warnings.append(
                f"The edits to {names[0]}{more} change no grade, and are kept in {shown(kept)}."
                f" Put such changes in {ADJUSTMENTS}, or make them in letterproof review."
            )
    try:
        for key in [key for key in os.listdir(out / _COPIES) if key not in keys]:
            for suffix in (".txt", ".html"):
                feedback_file(out, key, suffix).unlink(missing_ok=True)
            if copy := _remove_copy(out, key, _stamp(out, key)[1:]):
                where = f"Their edited files are in {shown(copy)}."
                warnings.append(f"{key} is not in the class. {where}")
            (out / _COPIES / key).unlink()
        yield warnings
    finally:
        write_whole(record, b"\n".join(map(_digest_of, _reports(out))))


def _reports(out: Path) -> list[Path]:
    keys = sorted(os.listdir(out / _COPIES))
    feedback = (feedback_file(out, key, suffix) for key in keys for suffix in (".txt", ".html"))
    return list(filter(os.path.isfile, (*(out / name for name in _REPORTS), *feedback)))


def _digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return digest([*map(digest, iter(partial(file.read, MB), b""))]).encode()


def _place_for_edits(out: Path, name: str) -> Path:
    (out / _EDITED).mkdir(exist_ok=True)
    return out / _EDITED / Path(tempfile.mkdtemp(prefix=f"{name[:50]}-", dir=out / _EDITED)).name


def write_reports(
    out: Path,
    assignment: Assignment,
    grades: Iterable[Grade],
    unplaced: Sequence[str],
    clusters: Sequence[Cluster],
    warnings: Sequence[str],
) -> list[Row]:
    """Write grades.csv, results.json, index.html and the feedback, one grade at a time."""
    page = ClassPage(assignment.name, assignment.max_score)
    # Left from an earlier run, these could be uploaded with grades that have since changed.
    for name in (GRADEBOOK, FEEDBACK_ZIP):
        (out / name).unlink(missing_ok=True)
    with replacing(out / "grades.csv") as sheet, replacing(out / "results.json") as results:
        sheet.write(HEADER)
        results.write(b'{"format": 1, "submissions": [')
        for grade in grades:
            sheet.write(grade_row(grade))
            results.write(b",\n" if page.rows else b"\n")
            results.write(grade_json(grade).encode())
            _write_feedback(out, assignment, grade)
            page.add(grade)
        results.write(b"\n]}\n")
        with replacing(out / "index.html") as index:
            for piece in page.render(unplaced=unplaced, clusters=clusters, warnings=warnings):
                index.write(spell_raw_bytes(piece).encode())
    return page.rows


def _write_feedback(out: Path, assignment: Assignment, grade: Grade) -> None:
    """Write one student's text and page."""
    text = spell_raw_bytes(feedback_text(grade, assignment.name))
    # Only a byte-order mark tells a browser that a text is UTF-8, if the server does not.
    content = text.encode("ascii" if text.isascii() else "utf-8-sig")
    write_whole(feedback_file(out, grade.key), content)
    page = feedback_page(grade, assignment.name, partial(own_sources, out, assignment, grade))
    write_whole(feedback_file(out, grade.key, ".html"), page.encode())


def _stamp(out: Path, key: str) -> list[str]:
    """Return digests of the files with their modes, of the copy as it was made, and of the code."""
    with suppress(FileNotFoundError):
        return decode((out / _COPIES / key).read_bytes()).split()
    return []


def code_shown(out: Path, key: str) -> str:
    """Return the digest of the student's files that staff can read in --out, if there are any."""
    return ["", *_stamp(out, key)[1:]][-1]  # in 98488ca's stamps, the copy's stands for the code's


def _remove_copy(out: Path, key: str, unedited: Container[str]) -> Path | None:
    """Remove submissions/KEY. If it has none of these digests, move it, and return where to."""
    folder = out / "submissions" / key
    if folder.is_dir() and (held := _contents_of(folder)) and digest(held) not in unedited:
        return folder.rename(_place_for_edits(out, key))
    if folder.exists():
        remove_tree(folder)
    return None


def lay_out(out: Path, key: str, files: Files) -> Path | None:
    """Copy the files to submissions/KEY. If that copy was edited, return where the edit went."""
    folder, stamp, code = out / "submissions" / key, _stamp(out, key), code_digest(files)
    held = {n: text for n, text in _contents_of(folder).items() if n in files or not is_litter(n)}
    if folder.is_dir() and stamp == [digest(files), digest(held), code]:
        return None
    # Half a copy, left by a kill, would look like an edited one.
    if (new := folder.with_name(".partial")).exists():
        remove_tree(new)
    new.mkdir(parents=True)
    for name, file in files.items():
        try:
            if name.endswith("/"):
                (new / name).mkdir(parents=True, exist_ok=True)
            else:
                write_whole(new / name, file.content)
        except OSError as error:  # a name that this disk cannot hold costs only the copy
            if error.errno in NO_ROOM:
                raise
    kept = _remove_copy(out, key, [*stamp[1:], code])
    stamp = [digest(files), digest(_contents_of(new.rename(folder))), code]
    write_whole(out / _COPIES / key, " ".join(stamp).encode())
    return kept


def _contents_of(folder: Path) -> dict[str, bytes]:
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                found[str(path.relative_to(folder))] = path.read_bytes() if path.is_file() else b""
    return found


def write_feedback_zip(out: Path, handins: Iterable[Handin], assignment: Assignment) -> list[str]:
    """Write the zip for Canvas, and return the students with no file that can carry a report."""
    left_out = []
    with replacing(out / FEEDBACK_ZIP) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for handin in handins:
            report = feedback_file(out, handin.key).read_bytes().decode("utf-8-sig")
            for name in _carriers(handin, assignment):
                if content := _with_report(handin, name, report):
                    archive.writestr(_downloaded_name(handin.entries[name]), content)
                    break
            else:
                left_out.append(handin.student)
    return left_out


def _carriers(handin: Handin, assignment: Assignment) -> list[str]:
    """List the files that can carry a report: those asked for, other source, and then a zip."""
    names = sorted(filter(takes_comment, handin.entries))
    names += sorted(name for name in handin.entries if name.lower().endswith(".zip"))
    asked = [n for wanted in assignment.submit for n in names if n.casefold() == wanted.casefold()]
    return asked + names


def _with_report(handin: Handin, name: str, report: str) -> bytes | None:
    if takes_comment(name):
        file = read_files(replace(handin, entries={name: handin.entries[name]})).files.get(name)
        return with_comment(name, file.content, report) if file else None
    # Canvas shows the file under the student's own name for it, so a zip is answered by a zip.
    with ZipFile(inner := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("feedback.txt", report.encode())
    return inner.getvalue()


def _downloaded_name(entry: Entry) -> str:
    name = PurePosixPath((entry.member or entry.path.name).replace("\\", "/")).name
    if entry.member:
        with suppress(UnicodeError):  # UTF-8 that the zip did not declare
            name = name.encode("cp437").decode()
    return name.encode(errors="replace").decode()
