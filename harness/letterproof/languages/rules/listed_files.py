"""only-listed-files: what was handed in and not asked for."""

from letterproof.languages.rules.findings import CannotCheck
from letterproof.model.assignment import Assignment
from letterproof.model.submission import Submission
from letterproof.model.text import natural_key


def extra_files(assignment: Assignment, submission: Submission) -> list[str]:
    if not assignment.submit:
        raise CannotCheck("the assignment lists no files under submit")
    copies = {file.content for file in assignment.provide.values()}
    extra = [
        name
        for name, file in submission.files.items()
        if name not in assignment.submit and name not in assignment.provide
        if file.content.strip() and file.content not in copies
    ]
    return sorted(extra, key=natural_key)
