"""What an instructor should know before trusting a run's grades."""

from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from letterproof.classroom.graders import Profile
from letterproof.courses.adjustments import TEMPLATE
from letterproof.courses.systems import system_named
from letterproof.model.assignment import Assignment
from letterproof.model.files import shown, write_whole
from letterproof.model.roster import Roster
from letterproof.sandbox.trial import GUARDS


def about_sandbox(profile: Profile) -> Iterator[str]:
    if profile.sandbox == "none":
        yield "Submissions ran with no sandbox, so they could read the answers."
    elif missing := [guard for guard in GUARDS if guard not in profile.guards]:
        yield f"Guards that do not hold here: {', '.join(missing)}."
    if profile.sandbox == "landlock":
        yield (
            "Under Landlock, programs cannot use /tmp, /dev/shm or setpgid."
            " If the assignment needs them, install bubblewrap."
        )
    for tool in profile.replaced_tools:
        yield (
            f"Submissions did not get {tool}, which only root can reach."
            " If they need it, install bubblewrap, or move it to where every user can."
        )


def about_lateness(
    assignment: Assignment, roster: Roster, file_times: bool, state: Path
) -> Iterator[str]:
    system = system_named(roster.layout)
    if system and system.download.marks_late:
        if assignment.due or file_times:
            yield f"{system.name}'s download has no times, so its own marks alone say who is late."
    elif assignment.due and not any(handin.submitted for handin in roster.handins):
        if not file_times:
            advice = "" if system else " Add --file-times to use the files' own."
            yield f"There is a due date, but no submission times are recorded.{advice}"
        elif system:
            yield f"{system.name} may date every file when it makes the zip. Check who is late."
    memory, now = state / "lateness", f"{assignment.due} {assignment.late} {file_times}".encode()
    if memory.exists() and memory.read_bytes() != now:
        yield "The due date, the late policy or --file-times is not as in the last run."
    write_whole(memory, now)


def about_unread_sheet(usual: Path, named: Sequence[Path]) -> Iterator[str]:
    is_unread = named and usual.is_file() and not any(map(usual.samefile, named))
    if is_unread and usual.read_bytes() != TEMPLATE:
        yield f"{shown(usual)} is not read. Name it too with --adjustments, or delete it."


def about_builds(outcomes: Set[bool]) -> Iterator[str]:
    if outcomes == {False}:
        yield 'No submission builds. Check "build" in assignment.yaml before you use these grades.'
