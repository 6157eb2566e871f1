"""What a result works out from its parts."""

from letterproof.model.ledger import Item, ItemKind
from letterproof.model.results import (
    CaseResult,
    Cause,
    Evidence,
    Outcome,
    ProgramResult,
    Result,
    SimilarPair,
    Verdict,
    clusters_of,
)


def test_our_failure_has_no_score_until_staff_set_one():
    earned, chosen = Item(ItemKind.CASES, "", 40), Item(ItemKind.SET_SCORE, "", 50)
    assert Result(Outcome.ERROR, "", 100, (earned,)).score is None
    assert Result(Outcome.ERROR, "", 100, (earned, chosen)).score == 90


def test_a_mistake_of_two_causes_is_shown_once_by_its_visible_case():
    cases = tuple(
        CaseResult(
            name, "", Verdict.WRONG_OUTPUT, hidden=name == "hidden", causes=(Cause.of(name),)
        )
        for name in ("hidden", "visible")
    )
    program = ProgramResult(cases=cases, evidence=tuple(Evidence(case, 0) for case in cases))
    assert program.failures() == [(cases[1], 1)]


def test_students_are_joined_through_each_other_and_the_closest_come_first():
    shares = {"ab": 0.5, "cd": 0.6, "xy": 0.9, "bc": 0.4}
    clusters = clusters_of(SimilarPair(*names, share) for names, share in shares.items())
    assert ["".join(cluster.members) for cluster in clusters] == ["xy", "cdab"]
