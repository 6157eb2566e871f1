"""The zip for Canvas's "Re-upload Submissions", written a student at a time."""

import io
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from letterproof.classroom import outputs
from letterproof.courses.reading import read_files
from letterproof.languages.source_comment import takes_comment, with_comment
from letterproof.model.assignment import Assignment
from letterproof.model.files import replacing
from letterproof.model.roster import Entry, Handin


def write_feedback_zip(out: Path, handins: Iterable[Handin], assignment: Assignment) -> list[str]:
    """Returns the students who handed in no file that can carry their report."""
    left_out = []
    with replacing(out / outputs.FEEDBACK_ZIP) as file, ZipFile(file, "w") as archive:
        for handin in handins:
            report = outputs.feedback_file(out, handin.key).read_bytes().decode("utf-8-sig")
            for name in _carriers(handin, assignment):
                if content := _with_report(handin, name, report):
                    _add(archive, _downloaded_name(handin.entries[name]), content)
                    break
            else:
                left_out.append(handin.student)
    return left_out


def _carriers(handin: Handin, assignment: Assignment) -> list[str]:
    """Best first: what the assignment asks for, other source, and then a zip."""
    wanted = [name.casefold() for name in assignment.submit]

    def rank(name: str) -> tuple[int, bool, str]:
        place = wanted.index(name.casefold()) if name.casefold() in wanted else len(wanted)
        return place, not takes_comment(name), name

    names = (n for n in handin.entries if takes_comment(n) or n.lower().endswith(".zip"))
    return sorted(names, key=rank)


def _with_report(handin: Handin, name: str, report: str) -> bytes | None:
    if takes_comment(name):
        file = read_files(replace(handin, entries={name: handin.entries[name]})).files.get(name)
        return with_comment(name, file.content, report) if file else None
    # Canvas shows the file under the student's own name for it, so a zip is answered by a zip.
    inner = io.BytesIO()
    with ZipFile(inner, "w") as archive:
        _add(archive, "feedback.txt", report.encode())
    return inner.getvalue()


def _downloaded_name(entry: Entry) -> str:
    name = PurePosixPath((entry.member or entry.path.name).replace("\\", "/")).name
    if entry.member:
        with suppress(UnicodeError):  # UTF-8 that the zip did not declare
            name = name.encode("cp437").decode()
    return name.encode(errors="replace").decode()


def _add(archive: ZipFile, name: str, content: bytes) -> None:
    info = ZipInfo(name, time.localtime()[:6])
    info.external_attr = 0o100644 << 16
    archive.writestr(info, content, ZIP_DEFLATED)
