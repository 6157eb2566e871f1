"""What an instructor should know before trusting a run's grades."""

from collections.abc import Iterator, Set
from pathlib import Path

from letterproof.classroom.graders import Profile
from letterproof.model.assignment import Assignment
from letterproof.model.files import write_whole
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


def about_lateness(
    assignment: Assignment, roster: Roster, file_times: bool, state: Path
) -> Iterator[str]:
    if assignment.due and not (file_times or any(h.submitted for h in roster.handins)):
        yield (
            "There is a due date, but no submission times are recorded."
            " Add --file-times to use the files' own."
        )
    memory, now = state / "lateness", f"{assignment.due} {assignment.late} {file_times}".encode()
    if memory.exists() and memory.read_bytes() != now:
        yield "The due date, the late policy or --file-times is not as in the last run."
    write_whole(memory, now)


def about_builds(outcomes: Set[bool]) -> Iterator[str]:
    if outcomes == {False}:
        yield 'No submission builds. Check "build" in assignment.yaml before you use these grades.'
