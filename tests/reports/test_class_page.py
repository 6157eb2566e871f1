"""index.html, as a browser shows it."""

import tracemalloc
from dataclasses import replace
from html import escape
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import chromium, errors, find, scrolls_sideways, texts, visit
from class_page import unfolded
from letterproof.model.ledger import Item, ItemKind
from letterproof.model.results import (
    Build,
    Cause,
    Evidence,
    Hint,
    Outcome,
    ProgramResult,
    Result,
    RuleResult,
    SimilarPair,
    clusters_of,
)
from letterproof.reports.class_page import ClassPage
from results import HOSTILE, NOON, PROGRAMS, SPELLED, grade, scoring, with_program
from support import write


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


def saved(grades, max_score=100, unplaced=(), clusters=(), warnings=()):
    page = ClassPage("Echo", max_score)
    for each in grades:
        page.add(each)
    html = "".join(page.render(unplaced, clusters, warnings))
    return write("index.html", html.encode()).absolute().as_uri()


@pytest.fixture
def url(results):
    right, shouts, crashes, hostile = (results[name] for name in PROGRAMS)
    grades = [
        grade("s10", right, id="A17", files=("a b#?.py", "\udcff.py", "page.html")),
        grade("s2", shouts, adjusted=True),
        grade("=1+1", scoring(crashes, 9), on_time_score=60, late=True, submitted=NOON),
        grade(HOSTILE, hostile, key="hostile"),
        grade("unlucky", Result(Outcome.ERROR, "the disk is full", 100)),
    ]
    pairs = [SimilarPair("s10", "hostile", 0.87, "similarity/pair-1.html")]
    return saved(grades, unplaced=[HOSTILE * 5], clusters=clusters_of(pairs), warnings=[HOSTILE])


@pytest.fixture
def page(driver, url):
    visit(driver, url)
    yield driver
    assert errors(driver) == []


def test_the_page_sums_up_the_class(page):
    assert texts(page, "#summary b, #scores g") == ["5", "1", "3", "1", "mean 37.2", "median 24.5"]
    assert texts(page, "#similar a") == [f"s10 and {SPELLED} 87%"]


def listed(page):
    return texts(page, "#class > tbody summary")


def unfold(page, number):
    """The student's report, once it shows."""
    report = find(page, f"#class > tbody:nth-of-type({number}) .detail")
    assert not report.is_displayed()
    find(page, f"#class > tbody:nth-of-type({number}) summary").send_keys(Keys.ENTER)
    assert report.is_displayed()
    return report.text


def test_a_report_unfolds_to_the_ledger_and_the_source_and_stays_text(page):
    for text in ("0/100", "printed  | </script><!--<script>", f"> 3 | {PROGRAMS['hostile']}"):
        assert text in texts(page, ".detail")[3]
    assert "0/100" in unfold(page, 4)
    assert PROGRAMS["shouts"] in unfold(page, 2)
    assert texts(page, ".notice")[0] == SPELLED
    assert texts(page, "img") == []
    assert not {0, 0x1B} & set(Path("index.html").read_bytes())


def test_the_source_beside_a_failure_stays_text(results):
    hint = Hint("printed-at", "Here.", HOSTILE, 1, ((1, HOSTILE),))
    saved([grade("a", with_failures(results["shouts"], lambda c: replace(c, hints=(hint,))))])
    [report] = unfolded(Path("index.html").read_text())
    assert f"1 | {escape(SPELLED)}" in report
    assert "<img" not in report


def test_a_report_links_to_the_feedback_but_to_no_file_that_a_browser_might_run(page):
    links = page.find_elements("css selector", "#class > tbody:first-of-type .detail a")
    assert [link.get_dom_attribute("href") for link in links] == ["feedback/s10.html"]
    assert "submissions/s10/" in unfold(page, 1)


def test_the_page_fits_a_narrow_window(driver, url):
    visit(driver, url, width=800)
    unfold(driver, 4)
    assert not scrolls_sideways(driver)


@pytest.mark.parametrize("students", [0, 1])
def test_a_page_with_no_students_or_no_points(driver, students):
    visit(driver, saved([grade("a", Result(Outcome.FAIL, "missing", 0))] * students, 0))
    assert len(listed(driver)) == students
    assert errors(driver) == []


@pytest.mark.slow
def test_three_thousand_students_are_listed(driver, results):
    visit(driver, saved(grade(f"s{n}", scoring(results["shouts"], n)) for n in range(3000)))
    assert listed(driver) == [f"s{n}" for n in range(3000)]


def with_failures(result, change):
    """The result, with that change to each failed case and to the evidence for each cause."""
    cases = tuple(change(case) if case.failed else case for case in result.cases)
    evidence = tuple(replace(each, case=change(each.case)) for each in result.programs[0].evidence)
    return with_program(result, cases=cases, evidence=evidence)


def with_hint(result, text):
    return with_failures(result, lambda c: replace(c, hints=(Hint("any", text), *c.hints[1:])))


def printing(result, text):
    """The result, had each failed case printed this."""

    def changed(case):
        difference = replace(case.difference, actual=text, offset=0)
        causes = (Cause.of("wrong-output", actual=text[:20]),)
        return replace(case, difference=difference, hints=(), causes=causes)

    return with_failures(result, changed)


def test_students_are_grouped_by_each_of_their_causes(driver, results):
    shouts = with_hint(results["shouts"], "Use small letters.")
    log = "a.c: In main:\na.c:3: error: no semicolon\n"
    failed = ProgramResult(build=Build(False, log, error="no semicolon"))
    unbuilt = Result(Outcome.FAIL, "the build failed", 100, programs=(failed,))
    rules = (RuleResult("no-globals", False, "n is global."), RuleResult("x", False, checked=False))
    everyone = {
        "right": results["right"],
        "unbuilt": unbuilt,
        "unlinked": with_program(unbuilt, build=Build(False, log, error="no main")),
        "missing": with_program(unbuilt, build=None, problem="missing"),
        "empty": Result(Outcome.FAIL, "empty", 100, programs=(ProgramResult(problem="empty"),)),
        "crashes 1": with_hint(results["crashes"], "It crashed at line 4 of a.c."),
        "crashes 2": with_hint(results["crashes"], "It crashed at line 9 of b.c."),
        "shouts 1": shouts,
        "shouts 2": shouts,
        "both": with_program(shouts, rules=rules),
    }
    visit(driver, saved(grade(*each) for each in everyone.items()))
    assert [" ".join(text.split()) for text in texts(driver, "#groups li p")] == [
        "3 students: Use small letters. As in the case “Echoes”",
        "2 students: The program crashed (SIGABRT). For example: It crashed at line 4 of a.c."
        " As in the case “A secret name”",
        "1 student: The program does not build. no semicolon",
        "1 student: The program does not build. no main",
        "1 student: There is nothing to build. missing",
        "1 student: There is nothing to build. empty",
        "1 student: The rule no-globals is broken. For example: n is global.",
    ]
    assert texts(driver, "#groups .excerpt div")[:3] == [
        "  input    | one",
        "  expected | one",
        "  printed  | ONE",
    ]
    who = [text.removeprefix("Who") for text in texts(driver, ".who")]
    assert (who[0], who[-1]) == ("shouts 1; shouts 2; both", "both")
    assert errors(driver) == []


@pytest.mark.parametrize(
    ("programs", "suspect"),
    [
        (["hostile"] + ["shouts"] * 4, "4 of 5 students"),
        (["shouts"] * 4 + ["right"], "4 of 5 students"),
        (["shouts"] * 3 + ["missing"] * 5, "3 of 3 students"),
        (["shouts"] * 3 + ["right"], None),
        (["shouts", "hostile"] * 3, None),
        (["shouts"] * 2, None),
    ],
)
def test_a_case_that_nearly_everyone_fails_alike_is_pointed_out(driver, results, programs, suspect):
    missing = Result(Outcome.FAIL, "missing", 100)
    visit(driver, saved(grade(name, results.get(name, missing)) for name in programs))
    said = texts(driver, "#groups li:first-child .notice")
    assert [text.partition(" fail “Echoes” ")[0] for text in said] == [suspect] * bool(suspect)


def test_one_slip_that_fails_many_cases_is_pointed_out_once(driver, results):
    cases = tuple(replace(results["shouts"].cases[0], name=f"Case {n}") for n in range(9))
    visit(driver, saved([grade("a", with_program(results["shouts"], cases=cases))] * 3))
    [said] = texts(driver, "#groups .notice")
    assert "and 8 more cases" in said


def test_a_score_and_a_verdict_tell_what_lateness_did(driver, results):
    def late(name, lost, **fields):
        items = *results["right"].items, Item(ItemKind.LATE, "Late", -lost)
        return grade(name, replace(results["right"], items=items), on_time_score=100, **fields)

    visit(driver, saved([late("late", 100, late=True), late("waived", 0, adjusted=True)]))
    assert texts(driver, "td.score") == ["0100 before lateness", "100"]
    assert texts(driver, ".verdict .mark") == ["cases pass", "late", "pass", "adjusted"]


def test_causes_come_first_and_a_link_skips_to_the_students(page):
    assert texts(page, "main h2")[:2] == ["Scores", "Students by cause"]
    assert texts(page, "#class > tbody:nth-of-type(3) .reason p") == [
        "The program crashed (SIGABRT)."
    ]
    ActionChains(page).send_keys(Keys.TAB, Keys.ENTER, Keys.TAB).perform()
    assert page.switch_to.active_element == find(page, "#class summary")


@pytest.mark.parametrize("mark", ["unmarked", "slips", "unsteady"])
def test_those_who_need_a_look_are_listed(driver, results, mark):
    right, style = results["right"], Item(ItemKind.MANUAL, "Style", 0, 5, is_unmarked=True)
    lucky = replace(right.cases[0], hints=(Hint("uninitialised", "n is never set."),))
    everyone = {
        "fine": right,
        "unmarked": replace(right, items=(*right.items, style)),
        "slips": with_program(results["shouts"], slips_from_passing=2),
        "unsteady": with_program(right, cases=(lucky,)),
    }
    visit(driver, saved(grade(*each) for each in everyone.items()))
    assert texts(driver, f"#{mark}")[0].split()[-3:] == ["(1", "student):", mark]


def measured_page(results):
    """An empty page. Memory is traced once the templates, which all pages share, are compiled."""
    ClassPage("Echo", 100).add(grade("a", results["shouts"]))
    tracemalloc.start()
    return ClassPage("Echo", 100)


def test_students_who_all_differ_cost_little_each(results):
    page = measured_page(results)
    for number in range(100):
        unique = "".join(chr(ord("A") + int(digit)) for digit in str(number))
        page.add(grade("a", printing(results["shouts"], unique + "\n" + "x" * 8000)))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 100 * 5000


@pytest.mark.slow
def test_the_page_keeps_little_of_a_large_result(results):
    page = measured_page(results)
    for number in range(20):
        log = f"warning {number} {'x' * 400}\n" * 1000
        cases = [
            replace(results["crashes"].cases[2], causes=(Cause.of(kind),), stderr=log)
            for kind in "abcde"
        ]
        found = {"cases": cases, "evidence": [Evidence(c, n) for n, c in enumerate(cases)]}
        page.add(grade("a", with_program(results["crashes"], **found, build=Build(True, log))))
    del log, cases, found
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    html = "".join(page.render((), (), ()))
    assert kept < 300_000
    assert ["60/100" in report for report in unfolded(html)] == [True] * 20
