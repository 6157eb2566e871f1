"""What a request asks for: a search, hidden names, or an emptied field."""

import re

import pytest

from letterproof.classroom import decisions
from letterproof.review.visit import blanked
from reviewing import ADAEZE, BENOIT, CLEO, FAY, MARKUP, commonest_cause, logged
from support import write


def test_emptying_a_field_takes_back_what_was_decided_before_there_were_ids():
    logged = [
        decisions.AddPoints(entry="by name", student="Ann", points=2),
        decisions.AddPoints(entry="a namesake's", student="Ann", id="8", points=3),
    ]
    like = decisions.AddPoints(student="Ann", id="7", points=0)
    assert decisions.Decisions(logged).withdrawal(like) == [decisions.Undo(undoes="by name")]


def test_an_emptied_field_takes_back_every_earlier_value_but_none_unseen(server):
    points = f"{server.page_of(FAY)}/points"
    for value in (1, 2, ""):
        server.post(points, value=value)
    assert server.scores()[FAY] == 0
    server.post("restore", entry=logged()[0]["entry"])
    assert [server.post(points, value=value, seen=4).status for value in ("", 3)] == [409, 409]
    assert server.scores()[FAY] == 1


def test_search_ignores_accents_and_curly_quotes_and_finds_causes(server):
    assert list(server.scores(q="benoit o'neil")) == [BENOIT]
    assert list(server.scores(q="space missing")) == [BENOIT, CLEO]
    assert list(server.scores(q="textarea alert(2)")) == [MARKUP]  # only the excerpt has this
    assert list(server.scores(show="slips")) == [BENOIT]
    assert list(server.scores(show="late")) == [ADAEZE]


def test_hidden_names_are_on_no_page(server):
    ada = server.page_of(ADAEZE)
    server.post(f"{ada}/marks/0", item="Style", value=4)
    write("out/adjustments.csv", "student,Style\nAdaeze,3\n")
    for path in ("", "students", "history", "finish", "marking", ada, commonest_cause(server)):
        reply = server.ask(path, Cookie="letterproof-names=hidden")
        assert reply.status == 200
        assert not re.search("Adaeze|Cleo|Neil", reply.text + path, re.IGNORECASE), path


@pytest.mark.parametrize(
    ("name", "html", "left"),
    [
        ("doejane", "Name: Jane Doe does it", "Name: ▒▒▒▒ ▒▒▒ does it"),
        ("doejane", "jdoe JaneDoe_lab1.py", "▒▒▒▒ ▒▒▒▒▒▒▒_lab1.py"),
        ("garcialopezana", "Ana López", "▒▒▒ ▒▒▒▒▒"),
        ("José Núñez", "JOSE nunez a@b.edu", "▒▒▒▒ ▒▒▒▒▒ ▒▒▒▒▒▒▒"),
        ("nguyenthiminh", "by Thị Minh Nguyễn", "by ▒▒▒ ▒▒▒▒ ▒▒▒▒▒▒"),
        ("vanderbergann", "Ann van der Berg, der Hund", "▒▒▒ ▒▒▒ ▒▒▒ ▒▒▒▒, der Hund"),
        ("Omar al-Farsi", "al-Farsi et al", "▒▒-▒▒▒▒▒ et al"),
        ("obriensiobhan", "O&#39;Brien, O(n)", "▒&#39;▒▒▒▒▒, O(n)"),
        ("An Li", "An Li has an li_x", "▒▒ ▒▒ has an ▒▒_x"),
        (
            "Amp Span",
            '<span class="found">S</span>pan &amp;',
            '<span class="found">▒</span>▒▒▒ &amp;',
        ),
    ],
)
def test_a_name_is_blanked_however_it_is_spelt(name, html, left):
    assert blanked(html, (name,)) == left
