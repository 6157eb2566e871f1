"""Previews, history, finishing, marks and the editor."""

import os
import re
from pathlib import Path

import pytest
from werkzeug.test import Client

from letterproof.review.folder import Folder
from letterproof.review.pages import _as_edited, _for_editing
from letterproof.review.server import _application
from letterproof.review.visit import selected
from reviewing import (
    ADAEZE,
    AT_FIRST,
    CASES,
    CLEO,
    FAY,
    MARKUP,
    SETTINGS,
    commonest_cause,
    eventually,
    grade,
    graded_class,
    logged,
    previewed,
    reviewing,
)
from support import dialogue, suite_of, write


def test_a_drop_is_previewed_for_everyone_and_the_last_case_stays(server):
    stale = previewed(server, "drop", case="Ends")
    assert f"{MARKUP}" not in (page := server.ask(stale).text) and ">-50<" in page
    server.post(previewed(server, "drop", case="Adds") + "/apply")
    assert "out of date" in server.post(f"{stale}/apply").text
    server.idle()
    assert server.scores() == AT_FIRST | {MARKUP: 100}
    assert "drops every case" in server.post("drop", case="Ends").text
    assert len(logged()) == 1


def test_no_case_is_dropped_by_the_name_that_it_had_in_another_suite(server):
    suite_of(*reversed(CASES), settings=SETTINGS)
    assert "Regrade first" in server.post("drop", case="Adds").text


def test_finishing_repeats_the_last_grade_with_its_gradebook_and_flags():
    graded_class()
    head = "Student,ID,SIS User ID,SIS Login ID,Section,Lab (8)\nPoints Possible,,,,,105\n"
    write("book.csv", head + "A,1,,Adaeze,S,\nF,2,,Fay,S,\n")
    grade("--gradebook", "book.csv", "--column", "Lab", "--late", "30 points")
    with reviewing() as server:
        server.post(f"{server.page_of(ADAEZE)}/marks/0", item="Style", value=2)
        server.post("finish")
        server.idle()
        assert "Not fully marked; left as they were" in server.ask("finish").text
        rows = server.ask("files/gradebook-filled.csv").text.splitlines()
    assert rows[2:] == ["A,1,,Adaeze,S,72", "F,2,,Fay,S,"]


def test_a_replaced_export_makes_the_files_out_of_date():
    graded_class()
    head = "Student,ID,SIS User ID,SIS Login ID,Section,Lab (8)\nPoints Possible,,,,,105\n"
    write("book.csv", head + "A,1,,Adaeze,S,\n")
    grade("--gradebook", "book.csv")
    with reviewing() as server:
        assert server.ask("files/gradebook-filled.csv").status == 200
        write("book.csv", head + "A,1,,Adaeze,S,EX\n")
        assert "out of date" in server.ask("files/gradebook-filled.csv").text


def test_a_forgiven_cause_shows_who_paid_and_history_links_it(server):
    cause = commonest_cause(server)
    server.post(previewed(server, f"{cause}/forgive", deduct=3) + "/apply")
    server.idle()
    assert server.ask(cause).text.count("paid 3<") == 2
    assert cause in server.ask("history").text


def test_one_slip_in_every_prompt_does_not_crowd_a_rows_other_mistake_out():
    suite_of(dialogue("Length: ", "2", "Width: ", "3", "Height: ", "4", "The volume is 24\n"))
    source = 'a, b, c = (int(input(f"{x}:")) for x in ("Length", "Width", "Height"))\n'
    write("class/ann/a.py", source + 'print("The volume is", a * b)\n')
    grade()
    with reviewing() as server:
        page = server.ask("students").text
    assert (page.count("A space is missing"), page.count("the number 6")) == (1, 1)


def test_what_would_stop_grade_is_refused(server):
    write("out/adjustments.csv", "student,Style,extension\nCleo,3,2 days\n")
    cleo, fay = server.page_of(CLEO), server.page_of(FAY)
    for path, form, said in [
        (f"{cleo}/marks/0", {"item": "Style", "value": 4}, "disagree"),
        (f"{cleo}/extension", {"value": "3 days"}, "disagree"),
        ("marking/0/new", {"item": "Style", "text": "x", "student": cleo[9:]}, "disagree"),
        (f"{fay}/extension", {"value": "soon"}, "not a full date"),
        (f"{fay}/extension", {"value": "2019-01-01"}, "before the due date"),
        (f"{fay}/marks/0", {"item": "Style", "value": 6}, "from 0 to 5"),
        (f"{fay}/points", {"value": "nan"}, "Write a number"),
        (f"{fay}/comment", {"file": 0, "line": 99, "text": "x"}, "no such line"),
        (f"{fay}/note", {"value": "x" * 20_000}, "too long"),
    ]:
        reply = server.post(path, **form)
        assert (reply.status, said in reply.text) == (400, True), path
    assert logged() == []


@pytest.mark.parametrize("start", ["", "\ufeff", "\n"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_editing_one_line_keeps_every_other_byte(start, ending):
    original = start + ending.join(["x = 1", "\t/* caf\udce9 \x1b */", "y = 2", "end\udcff"])
    as_sent = _for_editing(original).replace("\n", "\r\n")
    assert _as_edited(original, as_sent) == original
    assert _as_edited(original, as_sent.replace("1\r", "1;\r")) == original.replace("= 1", "= 1;")


def test_what_was_decided_on_earlier_files_is_confirmed_or_cleared(server):
    pages = {name: server.page_of(name) for name in (CLEO, FAY)}
    for name, page in pages.items():
        server.post(f"{page}/marks/0", item="Style", value=2)
        server.post(f"{page}/marks/0", item="Style", value=4)
        server.post(f"{page}/comment", file=0, line=2, text="Why?")
        path = Path(f"class/{name}/add.c")
        path.write_text(f"/* Again */\n{path.read_text()}")
        os.utime(path, (1.5e9, 1.5e9))
    server.post("finish")
    server.idle()
    assert server.scores(show="unconfirmed") == {CLEO: 4, FAY: 4}
    assert re.search("Marked on earlier files.*>2 students<", server.ask("finish").text)
    assert "other files again" in server.post(f"{pages[FAY]}/confirm", code="unseen").text
    for name, button in ((CLEO, {}), (FAY, {"clear": "yes"})):
        code = re.search(r'name="code" value="(\w+)"', server.ask(pages[name]).text)[1]
        server.post(f"{pages[name]}/confirm", code=code, **button)
    assert server.scores(show="unconfirmed") == {}
    assert server.scores() == AT_FIRST | {CLEO: 4}
    assert ["Why?" in server.ask(page).text for page in pages.values()] == [True, False]


def test_a_preview_that_ends_while_its_page_is_made_is_fetched_again(monkeypatch):
    graded_class()
    folder = Folder(Path("out"))
    client = Client(_application(folder, "key"))
    path = client.post("/key/drop", data={"case": "Adds", "seen": 0}).location

    def once_it_has_ended(query):
        eventually(lambda: not folder.running())
        return selected(query)

    monkeypatch.setattr("letterproof.review.pages.selected", once_it_has_ended)
    first, second = (client.get(path).text for _ in range(2))
    assert "1 grade will move" in second
    assert first == second or ("Replaying" in first and 'data-version=""' in first)
