"""Moodle: a download of `Full Name_PARTICIPANTID_assignsubmission_file`, and the worksheet.

The worksheet's words are translated, so it is also known by its shape.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from letterproof.courses.interface import Candidates, Column, Export, Student, System, Upload
from letterproof.courses.listing import Node
from letterproof.courses.sheets import Sheet, recorded_time, tidy
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.results import Handin, grouped

# A folder, or the start of a file's name. The default group has no id.
_NAMED = re.compile(
    r"(?P<student>.+?)(?:_(?P<id>[0-9]+))?_assignsubmission_"
    r"(?:file|(?P<typed>[a-z0-9]+))(?:_(?P<file>.*))?"
)
_PARTICIPANT = re.compile(r"(\D+)(\d+)")
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_NOT_IN_FILE_NAMES = re.compile(r"""[&<>"`|':\\/]""")

# A status is pieces joined by " - ", as in "Draft (not submitted) - 2 days 1 hour late - Graded".
# In any language, lateness is the piece that counts units, and a date is one with a year.
_DASH = re.compile(r"\s[-\N{EN DASH}\N{EM DASH}]\s")
_AMOUNT = re.compile(r"(?<![\d:.])(\d{1,3}) ?([^\W\d]+)")
_YEAR = re.compile(r"\d{4}")
_DRAFT = re.compile(".*[(\N{FULLWIDTH LEFT PARENTHESIS}].*")
# The few words that no shape gives away, in the languages that Moodle is most used in.
_STATUS = re.compile("stat(us|ut|o)|sta[nv]|esta(do|t)|tila|durum|статус|ステータス|状态|狀態|상태")
_NO = re.compile("n(on?|e[eijm]?|ein|ão|ie)|ei|hay.r|нет|いいえ|否|아니.*")
_UNITS = {
    timedelta(days=365): "year",
    timedelta(days=1): "da[yg]|tag|jour|d[ií][ae]|giorn|dn|dzie|den|päiv|gün|дн|день|日|天|일",
    timedelta(hours=1): "hour|stund|heure|h?or[ae]|uur|uren|tim|godz|hodin|tunt|saat|час|時|小|시",
    timedelta(minutes=1): "min|dk|dakika|мин|分|분",
    timedelta(seconds=1): "se[ckg]|sn?$|сек|秒|초",
}


class Moodle(System):
    """Moodle names each folder for a participant or for a group."""

    name = "Moodle"
    pattern = _NAMED
    has_private_ids = True
    gradebook_marks_late = True
    how_to_export = (
        'In Moodle, use "Download grading worksheet" on this assignment, which must be graded in '
        "points."
    )
    has_loose_header = True
    delimiters = ",;:\t"

    def uploads(self, nodes: Sequence[Node], assignment: Assignment) -> Sequence[Upload]:
        """Put the newest last, since a flat and a foldered download may lie in one folder."""
        return super().uploads(sorted(nodes, key=_newest_time), assignment)

    def is_header(self, headings: Sequence[str]) -> bool:
        is_wide = sum(map(bool, headings)) >= 5 and not any(map(_NUMBER.fullmatch, headings))
        return is_wide or {"identifier", "grade"} <= set(headings)

    def read(self, sheet: Sheet) -> Export:
        filled = [at for at, heading in enumerate(sheet.headings) if heading]
        id_at = (sheet.columns("identifier") or filled)[0]
        name_at = (sheet.columns("full name") or [id_at + 1])[0]
        others = sheet.columns("username", "id number", "email address")
        students = []
        for row in sheet.body:
            if match := _PARTICIPANT.fullmatch(row.cell(id_at)):
                name, ids = row.raw_cell(name_at), (match[0], *map(row.cell, others))
                students.append(Student(row, tidy(name), match[2], ids, raw_name=name))
        columns = []
        for at, maximum_at in _grade_columns(sheet.headings, students):
            for row in [each.row for each in students if each.row.cell(maximum_at)][:1]:
                columns.append(Column(at, sheet.header.cell(at), (), row, row.cell(maximum_at)))
        students = list(_with_states(sheet, students, columns[-1].index)) if columns else []
        return Export(sheet, students, columns)

    def match(self, export: Export, handins: Sequence[Handin]) -> Candidates:
        """Match groups by name before people, since a group's id may also be a participant's."""
        sheet = export.sheet
        people = [
            [team for team in teams if _is_named(sheet, team[0], handin.student)]
            for handin, teams in zip(handins, super().match(export, handins), strict=True)
        ]
        columns = sheet.columns("group")
        if "identifier" not in sheet.headings and not any(people):
            columns = [at for at in range(export.columns[-1].index) if sheet.headings[at]][2:]
        # Under translated headers, the groups are in the only column that holds the folders' names.
        groups = [found for at in columns if any(found := _groups(export, at, handins))]
        if len(groups) != 1:
            return people
        return [group or person for group, person in zip(groups[0], people, strict=True)]

    def with_status(
        self, handin: Handin, team: Sequence[Student], sheet: Sheet, assignment: Assignment
    ) -> Handin:
        """Go by the status, since it alone knows of Moodle's extensions and overrides."""
        if not (members := [student for student in team if student.status]):
            return handin
        spans = [_lateness(sheet, student, assignment) for student in members]
        # One member's extension is the group's.
        late_by = min((span for span in spans if span is not None), default=None)
        is_draft = _says(_DRAFT, sheet, _DASH.split(members[0].status)[0])
        notes = ["This is a draft that was never submitted in Moodle."] if is_draft else []
        with suppress(InputError):  # in another language, the status is enough
            time = re.sub(r"^\D+?, ", "", members[0].time)  # Monday, 5 October 2026, 2:01 AM
            handin = replace(handin, submitted=recorded_time(time, assignment.due))
        handin = replace(handin, marked_late=late_by != timedelta(0), late_by=late_by)
        return replace(handin, is_draft=is_draft, notes=(*notes, *handin.notes))


def _with_states(sheet: Sheet, students: list[Student], grade_at: int) -> Iterator[Student]:
    """Read the columns around the grade, by their headings or else by Moodle's order.

    They are the status, any group and marker, the grade and its maximum, any marking state,
    whether the grade can be changed, and the time of submission.
    """
    named = (at for at, cell in enumerate(sheet.header.cells) if _says(_STATUS, sheet, cell))
    status_at, end = max(named, default=grade_at - 1), len(sheet.headings)
    later = range(grade_at + 2, end)
    dated = (at for at in later if any(_YEAR.search(s.row.cell(at)) for s in students))
    time_at = (sheet.columns("last modified (submission)") or [next(dated, end)])[0]
    open_at = (sheet.columns("grade can be changed") or [time_at - 1])[0]
    for student in students:
        row, time = student.row, student.row.cell(time_at)
        # With nothing handed in, the status counts the days up to the download.
        status = "" if time == "-" else row.raw_cell(status_at)
        is_locked = _says(_NO, sheet, row.raw_cell(open_at))
        yield replace(student, is_locked=is_locked, status=status, time=time)


def _says(words: re.Pattern[str], sheet: Sheet, cell: str) -> bool:
    return any(words.fullmatch(tidy(text).lower()) for text in sheet.readings(cell))


def _lateness(sheet: Sheet, student: Student, assignment: Assignment) -> timedelta | None:
    """Return how late the status says that the work is, or None if its units are not known."""
    pieces = [piece for piece in _DASH.split(student.status)[1:] if not _YEAR.search(piece)]
    readings = (tidy(text).lower() for text in sheet.readings(" ".join(pieces)))
    counts = list(filter(None, map(_AMOUNT.findall, readings)))
    for amounts in counts:
        spans = [int(n) * u for n, word in amounts for u in _UNITS if re.match(_UNITS[u], word)]
        if len(spans) == len(amounts):
            return sum(spans, timedelta(0))
    if counts and (assignment.late_policy.period or assignment.grace or assignment.late_limit):
        raise sheet.error(
            student.row,
            f'cannot tell how late "{tidy(student.status)}" is',
            "Set your language in Moodle to English, and download the worksheet again.",
        )
    return None if counts else timedelta(0)


def _grade_columns(headings: list[str], students: list[Student]) -> list[tuple[int, int]]:
    """Return each column that may take a grade, with the column of its maximum."""
    if "grade" in headings and "maximum grade" in headings:
        return [(headings.index("grade"), headings.index("maximum grade"))]
    # The maximum is one number all the way down, and follows the grade.
    values = [{student.row.cell(at) for student in students} for at in range(len(headings))]
    return [
        (at - 1, at)
        for at in range(1, len(headings))
        if len(values[at]) == 1 and all(map(_NUMBER.fullmatch, values[at] | values[at - 1] - {""}))
    ]


def _groups(export: Export, column: int, handins: Sequence[Handin]) -> Candidates:
    members = grouped(export.students, lambda student: student.row.raw_cell(column).strip())
    teams = defaultdict(list)
    for group, students in members.items():
        for name in set(map(_as_in_download, export.sheet.readings(group))) - {""}:
            teams[name].append(tuple(students))
    return [teams[_as_in_download(handin.student)] for handin in handins]


def _is_named(sheet: Sheet, student: Student, folder: str) -> bool:
    # With anonymous marking, each folder is named with the word in the identifier.
    word = student.other_ids[0].removesuffix(student.id)
    names = sheet.readings(student.raw_name) | sheet.readings(word)
    # Up to Moodle 4.0, each member of a group has a folder, named GROUP-Full Name.
    starts = (0, *(dash.end() for dash in re.finditer("-", folder)))
    return any(_is_same_name(folder[start:], name) for start in starts for name in names)


def _is_same_name(in_folder: str, in_sheet: str) -> bool:
    """Compare two names in any order, allowing a middle name in the sheet."""
    first, second = _as_in_download(in_folder).lower(), _as_in_download(in_sheet).lower()
    # A few accents may have been lost in saving the sheet or in packing the zip.
    is_mostly_ascii = 2 * len(re.findall("[a-z]", first)) > len(first)
    word = "[a-z0-9]+" if is_mostly_ascii else r"[^\s,]+"
    ours, theirs = set(re.findall(word, first)), set(re.findall(word, second))
    return bool(ours) and (ours == theirs or (len(ours) > 1 and ours < theirs))


def _as_in_download(name: str) -> str:
    return tidy(_NOT_IN_FILE_NAMES.sub("", unicodedata.normalize("NFC", name)).replace("_", " "))


def _newest_time(node: Node) -> float:
    entries = (each.entry for each in (node, *node.children))
    return max((e.modified.timestamp() for e in entries if e and e.modified), default=0)


SYSTEM = Moodle()
