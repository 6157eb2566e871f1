"""Probes and marks in C and C++, which share one runtime."""

import pytest

from building import Work
from letterproof.languages.c.instrument import INSTRUMENTER
from letterproof.languages.events import Role, Token, read_marks
from letterproof.languages.subject import Place
from support import c_source, need

ECHO = 'int n; scanf("%d", &n); if (n < 7) printf("%d", n);'


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_probed_program_logs_and_prints_no_marks(host, compiler):
    need(compiler)
    printed, events = Work(host, {"a.c": c_source(ECHO)}, build=f"{compiler} a.c").logged()
    assert printed == "1"
    assert [site.form for site, _ in events if site.role is Role.READ] == [(Token.WHOLE,)]
    assert [(event.left, event.right) for site, event in events if site.operator] == [(1, 7)]


@pytest.mark.parametrize("build", ["gcc -ansi -pedantic-errors a.c", "g++ -std=c++98 a.c"])
def test_an_old_dialect_is_traced(host, build):
    work = Work(
        host, {"a.c": '#include <stdio.h>\nint main() {\nputs("a"); return 0; }\n'}, build=build
    )
    traced = INSTRUMENTER.traced(work.subject)
    _, printers = read_marks([work.plays(traced.program).encode()])
    assert traced.places[printers[0]] == Place("a.c", 3)


@pytest.mark.slow
def test_probes_leave_the_order_of_unsynchronised_streams(host):
    body = 'std::ios::sync_with_stdio(false); printf("a"); std::cout << "b" << std::flush;'
    work = Work(host, {"a.cpp": f"#include <cstdio>\n#include <iostream>\nint main() {{ {body} }}"})
    assert work.logged()[0] == work.prints() == "ba"


@pytest.mark.slow_except("gcc")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_runtime_hides_no_overflow_in_a_read_from_the_sanitizer(host, compiler):
    need(compiler)
    source = c_source('char word[1]; scanf("%s", word);')
    printed, _ = Work(host, {"a.c": source}, build=f"{compiler} a.c").logged()
    assert "stack-buffer-overflow" in printed
