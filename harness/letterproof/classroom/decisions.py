"""What staff decide in `review`: the decisions, their log, and their effect on grading."""

import codecs
import fcntl
import getpass
import json
import os
import re
import secrets
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args, get_origin

from letterproof.courses.sheets import parse_extension
from letterproof.model.assignment import Assignment, Forgivable, Pardon, Suite
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import File, Files, code_digest, shown, stays_inside
from letterproof.model.ledger import Adjustment, LineComment, Mending, exact
from letterproof.model.results import Cause, Handin, grouped
from letterproof.model.text import decode, encode, shorten
from letterproof.model.transcript import Transcript

_KINDS: dict[str, type["Decision"]] = {}


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One line of the log. Of the decisions with one subject, the latest is in force."""

    kind: ClassVar[str]
    about: ClassVar[tuple[str, ...]]  # the fields that say what it is about, not what was decided

    entry: str = ""  # its own name in the log; this and the next two are filled in there
    when: str = ""
    who: str = ""

    def __init_subclass__(cls, kind: str = "", about: tuple[str, ...] = ("entry",)) -> None:
        cls.kind, cls.about = kind, about
        if kind:
            _KINDS[kind] = cls

    @cached_property
    def subject(self) -> tuple[object, ...]:
        return self.kind, *(getattr(self, name) for name in self.about), self.whose

    @property
    def whose(self) -> str:
        return ""

    def says_the_same_as(self, other: "Decision") -> bool:
        """Return whether two decisions are equal, whoever made them and whenever."""
        return other == replace(self, entry=other.entry, when=other.when, who=other.who)


@dataclass(frozen=True, kw_only=True)
class Undo(Decision, kind="undo"):
    """Takes back an earlier decision."""

    undoes: str  # an entry


@dataclass(frozen=True, kw_only=True)
class Forgive(Decision, kind="forgive", about=("cause",)):
    """Forgives a cause for everyone who has it."""

    cause: str  # its id
    deduct: float = 0
    label: str = ""  # what students see it called
    # What is forgiven: the `key` and `part` of each cause, and for people its other fields.
    differences: Sequence[Mapping[str, Any]] = field(default_factory=list)
    examples: Sequence[Mapping[str, str]] = field(default_factory=list)  # see Pardon

    @cached_property
    def causes(self) -> frozenset[str]:
        """The ids of what it forgives. A line written by hand may give only `cause`."""
        held = (
            Cause(tuple(each["key"]), "", part=each.get("part", "")) for each in self.differences
        )
        return frozenset([cause.id for cause in held] or [self.cause])


def as_difference(cause: Cause) -> dict[str, Any]:
    """Return the cause as a `forgive` line holds it."""
    said = {name: getattr(cause, name) for name in ("kind", "expected", "actual", "place", "part")}
    return {"key": list(cause.key), **{name: text for name, text in said.items() if text}}


@dataclass(frozen=True, kw_only=True)
class Drop(Decision, kind="drop"):
    """Takes a case out of the suite."""

    case: str
    script: str = ""  # a digest of its input, if no other case has the same
    transcript: str = ""  # a digest of its input, its answers and its file's name

    def following(self, case: Transcript, suite: Suite) -> "Drop":
        """Return the drop with all by which this case is known."""
        script = case.script.digest
        is_unique = sum(other.script.digest == script for other in suite.transcripts) == 1
        script = script if is_unique else ""
        return replace(self, case=case.name, script=script, transcript=_digest(case))

    def among(self, cases: Sequence[Transcript]) -> Transcript | None:
        """Find the case by what it holds, and only then by its name, which may pass to another."""
        copies = [case for case in cases if _digest(case) == self.transcript]
        alike = copies or [case for case in cases if case.script.digest == self.script]
        named = next((case for case in alike or cases if case.name == self.case), None)
        if alike:
            return named or (alike[0] if copies or len(alike) == 1 else None)
        # A name that is only a file's, or a place in one, says nothing of a case with other input.
        is_a_place = self.script + self.transcript and re.search(r"#\d+$", self.case)
        is_a_file = self.transcript and named and Path(named.file).stem == self.case.split(": ")[-1]
        return None if is_a_place or is_a_file else named


def _digest(case: Transcript) -> str:
    return digest(case.file, case.digest, case.end.value, case.status)


@dataclass(frozen=True, kw_only=True)
class Reusable(Decision, kind="reusable", about=("name",)):
    """A comment on a manual item, which changes the mark of everyone who is given it."""

    name: str  # stays the same when the text or the points change
    item: str
    text: str
    points: float = 0


@dataclass(frozen=True, kw_only=True)
class Split(Decision, kind="split", about=()):
    """Shares the class among markers. No grade depends on it."""

    markers: Mapping[str, str]  # by the student's key


@dataclass(frozen=True, kw_only=True)
class ForStudent(Decision):
    """A decision about one student."""

    student: str
    id: str = ""  # the course system's, which outlasts a change of name

    @property
    def whose(self) -> str:
        return self.id or self.student


@dataclass(frozen=True, kw_only=True)
class AboutCode(ForStudent):
    """A decision that may no longer fit once the student hands in other files."""

    code: str = ""  # the digest of the files that it was made for


@dataclass(frozen=True, kw_only=True)
class Confirm(ForStudent, kind="confirm"):
    """Says that some decisions, or cells of a sheet, hold for the files with this digest."""

    code: str
    confirms: Sequence[str]  # see `Judgement.name`


@dataclass(frozen=True, kw_only=True)
class Extend(ForStudent, kind="extension", about=()):
    """Gives a student an extension."""

    extension: str  # as in adjustments.csv


@dataclass(frozen=True, kw_only=True)
class AddPoints(AboutCode, kind="points", about=()):
    """Adds points to a student's score, or takes some off."""

    points: float


@dataclass(frozen=True, kw_only=True)
class Note(ForStudent, kind="note", about=()):
    """Adds a note to a student's feedback."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Mark(AboutCode, kind="mark", about=("item",)):
    """Sets a manual item's mark, before any reusable comment. It defaults to the full points."""

    item: str
    points: float


@dataclass(frozen=True, kw_only=True)
class Give(AboutCode, kind="give", about=("reusable",)):
    """Gives a student a reusable comment."""

    reusable: str  # its name


@dataclass(frozen=True, kw_only=True)
class CommentOnLine(AboutCode, kind="comment"):
    """Comments on one line of a student's source."""

    file: str
    line: int
    text: str
    original_line: int = 0  # in the file as it was handed in, so that no mend moves it

    def placed(self, mending: Mending | None) -> LineComment:
        """Return the comment on its line of the copy that is graded."""
        line = same_line(self.original_line, self.file, mending) or self.line
        return LineComment(self.file, line, self.text, self.entry)


def same_line(line: int, file: str, mending: Mending | None, *, back: bool = False) -> int:
    """Return the nearest line after a mending or, going `back`, before it."""
    for texts in (each[1:] for each in mending.changes if each[0] == file) if mending else ():
        old, new = (text.split("\n") for text in (texts[::-1] if back else texts))
        for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if start < line <= end:
                return max(min(new_start + line - start, new_end), 1)
    return line


@dataclass(frozen=True, kw_only=True)
class Mend(AboutCode, kind="mend", about=()):
    """Has a copy of a student's files graded, with staff's edits."""

    original: str  # the digest of the files that were mended
    files: Mapping[str, str] = field(default_factory=dict)  # the whole text of each changed one
    deduct: float = 0
    note: str = ""
    renames: Mapping[str, str] = field(default_factory=dict)  # new names, given after the edits

    def fits(self, files: Files) -> bool:
        """Return whether these are the files that were mended, whatever their modes."""
        if self.original in (code_digest(files), digest(files)):
            return True
        # The digest of release 98488ca took in each file's mode.
        names = [name for name in files if not name.endswith("/")]
        ways = [[True] * len(names), *islice(product((False, True), repeat=len(names)), 256)]
        marked = (zip(names, modes, strict=True) for modes in ways)
        tried = ({**files, **{n: File(files[n].content, x) for n, x in each}} for each in marked)
        return not self.code and self.original in map(digest, tried)


# These take a run to apply. The rest only change sums.
ON_CASES = (Forgive, Drop, Mend)
FILE_NAME = "decisions.jsonl"

_Decision = TypeVar("_Decision", bound=Decision)
_REMEDY = "Mend or remove that line. Each holds one decision, as review wrote it."
_OUR_START = '{"kind": "", "entry": "'
_CUT = b" (cut short)"  # ends a half line, so that others can follow it


class Overtaken(InputError):
    """Someone else has decided the same thing meanwhile."""


class Log:
    """decisions.jsonl, which only grows. Any number of processes may read and add at once."""

    def __init__(self, out: Path) -> None:
        self.path = out / FILE_NAME

    def read(self) -> list[Decision]:
        """Return every decision, oldest first."""
        return self._decisions(self._content())

    def warnings(self) -> Iterator[str]:
        """Yield a warning for each half line, in case it was a person who left it."""
        for number, line in enumerate(self._content().splitlines(), 1):
            if line.endswith(_CUT):
                yield f"{shown(self.path)}:{number} is half a line, and is ignored. Remove it."

    def _content(self) -> bytes:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            return (content := file.read()) + _ending(content)
        return b""

    def add(self, decision: _Decision, who: str, *, seen: int | None = None) -> _Decision:
        """Write one decision to disk, as `add_all` does."""
        return self.add_all(lambda _: [decision], who, seen=seen)[0]

    def add_all(
        self,
        decide: Callable[[list[Decision]], Sequence[_Decision]],
        who: str | None,
        *,
        seen: int | None = None,
    ) -> list[_Decision]:
        """Add what `decide` makes of the log, which nobody else can change meanwhile.

        With no `who`, each decision keeps its own entry, author and time. Given the length of the
        log as its author has `seen` it, this raises `Overtaken` rather than replace a newer one.
        """
        with self.path.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            ending = _ending(content := file.read())
            logged = self._decisions(content + ending)
            new, when = list(decide(logged)), datetime.now().astimezone().isoformat("T", "seconds")
            if who is not None:
                new = [replace(d, entry=secrets.token_hex(6), when=when, who=who) for d in new]
            for decision in new:
                require_not_overtaken(decision, logged, len(logged) if seen is None else seen)
            file.write(ending + b"".join(map(_line_of, new)))
            file.flush()
            os.fsync(file.fileno())
        return new

    def _decisions(self, content: bytes) -> list[Decision]:
        decisions = []
        for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
            if not line.strip() or line.endswith(_CUT):
                continue
            if not (decision := _decision_in(line)):
                raise InputError(f"{shown(self.path)}:{number}: this is no decision", _REMEDY)
            decisions.append(decision)
        return decisions


def not_undone(decisions: Iterable[Decision]) -> list[Decision]:
    """Return all the decisions that have not been undone, oldest first."""
    undone: set[str] = set()
    left = []
    for decision in reversed(list(decisions)):  # so that an undoing can itself be undone
        if decision.entry in undone:
            continue
        if isinstance(decision, Undo):
            undone.add(decision.undoes)
        else:
            left.append(decision)
    return left[::-1]


def login_name() -> str:
    """Return the name that decisions are kept under, unless their author gives another."""
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return f"user {os.getuid()}"


def _line_of(decision: Decision) -> bytes:
    line = json.dumps({"kind": decision.kind, **asdict(decision)}).encode()
    if not _decision_in(line):
        raise InputError("that decision cannot be saved", "Check its numbers.")
    return line + b"\n"


def require_not_overtaken(new: Decision, decisions: Sequence[Decision], seen: int) -> None:
    """Raise Overtaken if a decision after the first `seen` says otherwise on the same subject."""
    unseen = {decision.entry for decision in decisions[seen:]}
    for other in (known := Decisions(decisions)).in_force if unseen else ():
        is_target = isinstance(new, Undo) and new.undoes == other.entry
        is_rival = other.entry in unseen and (is_target or other.subject == new.subject)
        if is_rival and not other.says_the_same_as(new):
            raise Overtaken(
                f"{other.who} has just changed this: {known.described(other)}",
                "Yours is not saved. Save it again to replace theirs.",
            )


def _ending(content: bytes) -> bytes:
    """Return what ends the last line. A killed writer may have left half of one, unconfirmed."""
    if not (last := content.rpartition(b"\n")[2]):
        return b""
    # A line that was typed, or has a typing mistake in it, is refused and not passed over.
    end = decode(last).rstrip("\0")
    is_ours = _OUR_START.startswith(re.sub(r'(?<=^."kind": ")\w+', "", end)[: len(_OUR_START)])
    is_cut = not end.rstrip().endswith("}")
    try:
        json.loads(end)
    except json.JSONDecodeError as error:
        is_cut |= error.pos == len(end) or error.msg.startswith("Unterminated string")
    except (ValueError, RecursionError):  # too long a number, or too deep: no line of ours
        pass
    return _CUT + b"\n" if is_ours and is_cut else b"\n"


@cache  # `review` reads the whole log again after each decision
def _decision_in(line: bytes) -> Decision | None:
    try:
        values = json.loads(line)
        decision = _KINDS[values.pop("kind")](**values)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    is_sound = all(_fits(getattr(decision, each.name), each.type) for each in fields(decision))
    if not is_sound or getattr(decision, "deduct", 0) < 0:
        return None
    # A line written by hand may have no entry, and must still be told from the others.
    return decision if decision.entry else replace(decision, entry=digest(line.strip())[:12])


def _fits(value: Any, kind: Any) -> bool:
    """Return whether a value from JSON is of a field's type."""
    if kind is float:
        return type(value) in (int, float) and abs(value) < 1e9
    if kind == Mapping[str, Any]:  # one of `differences`
        is_keyed = isinstance(value, dict) and _fits(value.get("key"), Sequence[str])
        return is_keyed and _fits(value.get("part", ""), str)
    if get_origin(kind) is Sequence:
        return isinstance(value, list) and all(_fits(each, *get_args(kind)) for each in value)
    if get_origin(kind) is Mapping:
        return isinstance(value, dict) and _fits([*value.values()], Sequence[str])
    return type(value) is kind


class Decisions:
    """The decisions of a log that are in force. To preview one, add it to the log's list."""

    def __init__(self, logged: Iterable[Decision] = ()) -> None:
        logged = list(logged)
        self._not_undone = not_undone(logged)
        # The latest on each subject that is not undone, with the oldest subject first.
        self.in_force = list({each.subject: each for each in self._not_undone}.values())
        self.for_class = [each for each in self.in_force if not isinstance(each, ForStudent)]
        for_students = (each for each in self.in_force if isinstance(each, ForStudent))
        self._by_student = grouped(for_students, lambda each: each.whose)
        self._texts = {each.name: each.text for each in logged if isinstance(each, Reusable)}
        # The reusable comments as first written, so that a restored one has its old key.
        found = {each.name: each for each in self.of_class(Reusable)}
        self.reusables = [found[name] for name in self._texts if name in found]

    def of_class(self, kind: type[_Decision]) -> list[_Decision]:
        return [decision for decision in self.for_class if isinstance(decision, kind)]

    def of(self, handin: Handin, kind: type[_Decision]) -> list[_Decision]:
        """Return one student's decisions. One that has an id is never taken for a namesake's."""
        by_id = [d for d in self._by_student.get(handin.id, ()) if d.id]
        by_name = [d for d in self._by_student.get(handin.student, ()) if not d.id]
        # Where a later download has brought ids, one made since replaces one made by name.
        latest = {d.subject[:-1]: d for d in (*by_name, *by_id) if isinstance(d, kind)}
        return list(latest.values())

    def withdrawal(self, like: Decision) -> list[Undo]:
        """Undo every decision on this subject, so that no earlier one comes back into force."""
        # One made before the download had ids goes by the name.
        by_name = replace(like, id="") if isinstance(like, ForStudent) else like
        subjects = like.subject, by_name.subject
        return [Undo(undoes=d.entry) for d in self._not_undone if d.subject in subjects]

    @cached_property
    def digest(self) -> str:
        return digest(" ".join(each.entry for each in self.in_force if not isinstance(each, Split)))

    @cached_property
    def on_cases(self) -> str:
        """A digest of the decisions for which the class must be checked again."""
        return digest([each for each in self.in_force if isinstance(each, ON_CASES)])

    def pardons(self) -> dict[str, Pardon]:
        """Return what each `forgive` line grants, by its `cause`."""
        found, labels = {}, Counter[str](kind.value for kind in Forgivable)
        for each in self.of_class(Forgive):
            labels[label := each.label or "a difference"] += 1
            name = label if labels[label] == 1 else f"{label} ({labels[label]})"
            found[each.cause] = Pardon(name, each.causes, each.deduct, tuple(each.examples))
        return found

    def drops(self, suite: Suite) -> dict[str, Drop]:
        """Return each drop that finds its case, by the name that the case has now."""
        found: dict[str, Drop] = {}
        for drop in self.of_class(Drop):
            if case := drop.among([each for each in suite.transcripts if each.name not in found]):
                found[case.name] = drop.following(case, suite)
        return found

    def applied_to(self, suite: Suite) -> Suite:
        """Return the suite without the dropped cases, and with the forgiven causes."""
        dropped = self.drops(suite)
        kept = tuple(case for case in suite.transcripts if case.name not in dropped)
        whole, pardons = suite.assignment, tuple(self.pardons().values())
        parts = tuple(replace(part, pardons=pardons) for part in whole.parts)
        whole = replace(whole, pardons=pardons, parts=parts)
        decided = replace(suite, transcripts=kept, assignment=whole)
        if dropped and _scored_groups(decided) != _scored_groups(suite):
            raise InputError(
                f"{FILE_NAME} drops every case of a group or a part, so nothing earns its points",
                "Keep one of them, or take that group or part out of assignment.yaml.",
            )
        return decided

    def mend_of(self, handin: Handin, files: Files) -> Mend | None:
        """Return staff's patch for a student, if the files are still those that it was made for."""
        return next((m for m in self.of(handin, Mend) if m.fits(files)), None)

    def adjustment(
        self,
        handin: Handin,
        assignment: Assignment,
        from_sheet: Adjustment | None,
        mending: Mending | None = None,
    ) -> Adjustment:
        """Join a student's decisions with their rows in the sheets, which must not disagree."""
        joined = from_sheet or Adjustment()
        for decision in self.of(handin, Extend):
            try:
                extension = parse_extension(decision.extension, assignment.due)
            except InputError as error:
                problem = f"the extension for {decision.student} in review: {error.problem}"
                raise InputError(problem, error.remedy) from None
            _require_agreement(handin, "extension", joined.extension, extension)
            joined = replace(joined, extension=extension or joined.extension)
        marks, remarks = dict(joined.marks), {}
        reusables = self.reusables_in(self.of(handin, Give))
        for item in assignment.manual:
            given = [each for each in reusables if each.item == item.name]
            stated = [mark.points for mark in self.of(handin, Mark) if mark.item == item.name]
            if given or stated:
                points = [item.points, *stated][-1] + sum(each.points for each in given)
                mark = exact(min(max(points, 0), item.points))
                _require_agreement(handin, item.name, marks.get(item.name), mark)
                marks[item.name] = mark
                remarks[item.name] = " ".join(each.text + _change(each.points) for each in given)
        added = sum(decision.points for decision in self.of(handin, AddPoints))
        notes = [joined.note, *(decision.text for decision in self.of(handin, Note))]
        return replace(
            joined,
            points=exact((joined.points or 0) + added) or None,
            note="\n".join(filter(None, dict.fromkeys(notes))),
            marks=marks,
            mark_notes=remarks,
            comments=tuple(each.placed(mending) for each in self.of(handin, CommentOnLine)),
        )

    def reusables_in(self, own: Iterable[Decision]) -> list[Reusable]:
        """Return the reusable comments that a student is given by these decisions."""
        given = {each.reusable for each in own if isinstance(each, Give)}
        return [each for each in self.reusables if each.name in given] if given else []

    def unused(
        self, suite: Suite, handins: Sequence[Handin], pardons: Container[str]
    ) -> Iterator[str]:
        """Warn of each student, pardon or case that decisions name in vain. They are kept."""
        used = {decision.subject for handin in handins for decision in self.of(handin, ForStudent)}
        for own in self._by_student.values():
            own = [decision for decision in own if not isinstance(decision, Confirm)]
            if own and not any(decision.subject in used for decision in own):
                yield f"{FILE_NAME} has decisions for {own[0].student}, who is not in the class."
        for cause, pardon in self.pardons().items():
            if pardon.name not in pardons:
                yield f"{FILE_NAME} forgives {pardon.name} (cause {cause}), which nobody has."
        found = {drop.entry for drop in self.drops(suite).values()}
        for drop in self.of_class(Drop):
            if drop.entry not in found:
                yield f'{FILE_NAME} drops the case "{drop.case}", which has changed or is gone.'

    def described(self, decision: Decision) -> str:
        """Describe a decision in a few words, without its student or a full stop."""
        match decision:
            case Forgive():
                return f"Forgave {decision.label or 'a difference'}{_cost(decision.deduct)}"
            case Drop():
                return f"Dropped the case {_quoted(decision.case)}"
            case Mend():
                names = ", ".join({**decision.files, **decision.renames})
                return f"Mended {names}{_cost(decision.deduct)}"
            case Split():
                return f"Split the class among {', '.join(sorted({*decision.markers.values()}))}"
            case Mark():
                return f"Marked {decision.item}: {decision.points:g}"
            case Reusable():
                points = _change(decision.points)
                return f"Wrote {_quoted(decision.text)}{points} for {decision.item}"
            case Give():
                text = self._texts.get(decision.reusable, decision.reusable)
                return f"Gave the comment {_quoted(text)}"
            case Extend():
                return f"Gave an extension: {decision.extension}"
            case AddPoints():
                return f"Adjusted by {decision.points:+g}"
            case Note():
                return f"Left the note {_quoted(decision.text)}"
            case CommentOnLine():
                return f"Commented on line {decision.line}: {_quoted(decision.text)}"
            case Confirm():
                return "Confirmed for the new files what was decided on earlier ones"
        return "Undid a decision"


def _change(points: float) -> str:
    return f" ({points:+g})" if points else ""


def _cost(deduction: float) -> str:
    return f", at a cost of {deduction:g}" if deduction else ""


def _quoted(text: str) -> str:
    return f"“{shorten(' '.join(text.split()), 120)}”"


def apply_staff_patch(files: Files, mend: Mend) -> tuple[Files, Mending]:
    """Return the copy to grade, and the changes that the student is shown."""
    texts = {name: text for name, text in mend.files.items() if stays_inside(name)}
    old = {name: files.get(name, File(b"")) for name in texts}
    copy = {name: replace(old[name], content=encode(text)) for name, text in texts.items()}
    changes = tuple((name, decode(old[name].content), text) for name, text in texts.items())
    renames = {name: new for name, new in mend.renames.items() if stays_inside(new)}
    changes += tuple((f"{name} is renamed {new}", "", "") for name, new in renames.items())
    renamed = {renames.get(name, name): file for name, file in {**files, **copy}.items()}
    return renamed, Mending(changes, mend.deduct, mend.note)


def _scored_groups(suite: Suite) -> list[tuple[str, str]]:
    graded = {case.name for case in suite.transcripts if case.graded}
    groups = ((part, *group) for part in suite.programs for group in part.groups)
    return [(part.assignment.name, group.name) for part, group, names in groups if names & graded]


def _require_agreement(handin: Handin, column: str, in_sheet: object, decided: object) -> None:
    if in_sheet is not None and decided is not None and in_sheet != decided:
        raise InputError(
            f'the adjustments sheet and review disagree on "{column}" for {handin.student}',
            "Empty that cell of the sheet, or undo the decision in review.",
        )
