"""Probes in Java."""

from building import Work, java
from letterproof.languages.events import Operand, Role, Token
from letterproof.languages.java.instrument import INSTRUMENTER
from support import need

ASKS = 'if (new java.util.Scanner(System.in).next().equals("go")) return;'


def test_a_read_and_the_texts_that_it_is_compared_with_are_logged(host):
    need("javac")
    printed, events = Work(host, {"A.java": java("A", "game", ASKS)}).logged()
    assert printed == "game\n"
    assert [site.form for site, _ in events if site.role is Role.READ] == [(Token.WORD,)]
    assert [event.text for _, event in events if isinstance(event, Operand)] == ["1", "go"]


def test_source_that_no_compiler_is_seen_to_build_gets_no_probes(host):
    need("javac")
    work = Work(host, {"A.java": java("A", "game")}, build="true", run="java A.java")
    assert INSTRUMENTER.probed(work.subject) is None
