"""Several attempts by one student: which counts, and who is told."""

from dataclasses import replace
from pathlib import Path

import pytest

from deadlines import GAME
from grading import grade, rows, scores
from letterproof.classroom.final_grade import best_attempt
from letterproof.model.ledger import Adjustment, Item, ItemKind
from letterproof.model.results import Handin, Outcome, Result
from reviewing import reviewing
from support import dialogue, suite_of, write

CASES = [dialogue("n? ", str(n), f"{2 * n}\n", name=f"Twice {n}") for n in (1, 2, 3, 4)]
SETTINGS = "submit: [lab.py]\ndue: 2027-03-01 UTC\nlate: 20% per day\n"


def attempt(student, day, right):
    """A program that passes the first `right` of the four cases."""
    source = f'n = int(input("n? "))\nprint(2 * n if n <= {right} else 0)  # of {day}\n'
    write(f"class/Lab_{student}_attempt_2027-{day}-10-00-00_lab.py", source)


@pytest.fixture(autouse=True)
def attempts():
    for each in [
        *(("ann", "02-27", 2), ("ann", "02-28", 4), ("ann", "03-01", 1)),
        *(("bo", "03-01", 3), ("bo", "03-03", 4)),
        ("cy", "03-01", 2),
    ]:
        attempt(*each)


def test_the_latest_counts_and_both_staff_and_student_are_told():
    suite_of(*CASES, settings=SETTINGS)
    assert "The attempt that counts:\n  ann: 3 of 3\n  bo: 2 of 2\n" in grade().stdout
    assert scores() == {"ann": "25", "bo": "60", "cy": "50"}
    for suffix in ("txt", "html"):
        assert "the latest of 3 attempts" in Path(f"out/feedback/ann.{suffix}").read_text()


def test_the_best_is_judged_after_the_late_penalty():
    suite_of(*CASES, settings=SETTINGS + "attempts: best")
    assert "The attempt that counts:\n  ann: 2 of 3\n  bo: 1 of 2\n" in grade().stdout
    assert scores() == {"ann": "100", "bo": "75", "cy": "50"}
    assert (rows()["bo"]["late"], rows()["ann"]["submitted"][:10]) == ("no", "2027-02-28")
    assert "of 02-28" in Path("out/submissions/ann/lab.py").read_text()
    page = Path("out/feedback/ann.html").read_text()
    assert "attempt 2, the best of 3 attempts" in page
    assert "of 03-01" in Path("out/feedback/bo.html").read_text()
    write("out/adjustments.csv", "student,extension\nbo,1 day\n")
    assert "0 run this time" in grade().stdout
    assert scores()["bo"] == "80"


def test_review_shows_the_best_and_an_extension_can_make_another_count():
    suite_of(*CASES, settings=SETTINGS + "attempts: best\nmanual: [{name: Style, points: 5}]")
    write("out/adjustments.csv", "student,Style\nbo,5\n")
    grade()
    with reviewing() as server:
        assert "of 02-28" in server.ask(server.page_of("ann") + "/mend").text
        assert server.post(server.page_of("bo") + "/extension", value="yes").status == 303
        server.idle()
        assert server.scores()["bo"] == 105
    assert "Style" in rows()["bo"]["unconfirmed"]


def test_an_attempt_that_we_failed_to_grade_may_be_the_best():
    scored = Result(Outcome.FAIL, "", 50, (Item(ItemKind.CASES, "Cases", 40, 50),))
    handin = Handin("ann", earlier=(Handin(""), Handin("")))
    assert best_attempt(handin, [scored] * 3, GAME, Adjustment()) == 2
    assert best_attempt(replace(handin, marked_late=True), [scored] * 3, GAME, Adjustment()) == 1
    failed = Result(Outcome.ERROR, "", 50)
    assert best_attempt(handin, [failed, scored, scored], GAME, Adjustment()) == 0


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("grace: 15", '"15" is not a span of time'),
        ("late-limit: -3 days", "is not a span of time"),
        ("late_limit: 3 days", 'Did you mean "late-limit"?'),
        ("attempts: highest", "latest, best"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_place(line, said):
    suite_of(*CASES, settings=line)
    error = grade(status=2).stderr
    assert "assignment.yaml:1" in error and said in error
