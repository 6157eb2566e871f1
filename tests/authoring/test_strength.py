"""`strength`: which mutants are made, and how they are counted."""

import json
from concurrent.futures import Future
from pathlib import Path

import pytest

from building import java
from letterproof.authoring import strength as measuring
from letterproof.authoring.strength import mutants_of, strength_object
from letterproof.sandbox.choice import SandboxSpec
from letterproof.score.ledger import unscored
from letterproof.submission.checking import Checked, Job, check_all, confirmed
from letterproof.submission.intake import load_submission
from letterproof.submission.own_program import view_for
from letterproof.suite.discovery import load_suite
from support import MISSING_SPACE, RIGHT, cli, compiled, dialogue, need, suite_of, write

ADULT = 'if int(input()) >= 18:\n    print("adult")\n'
THIRTY = dialogue("", "30", "adult\n")


def mutated(name, source):
    return [mutant.content.decode() for mutant in mutants_of(name, source.encode())]


def strength(*arguments):
    done = cli("strength", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def survivors(result):
    return [(survivor["line"], survivor["mutated"].strip()) for survivor in result["survivors"]]


@pytest.mark.slow
def test_cootie_lets_through_only_what_no_graded_input_can_show():
    result = strength("cootie", RIGHT)
    assert survivors(result) == [
        (26, "int roll = 1;"),  # overwritten before it is read
        (30, ";"),  # the C library flushes a terminal's prompt before it reads
        (32, ";"),  # reached only by text or the end of input, which are not graded
        (32, "return 0;"),
        (32, "return 2;"),
        (40, "body = 2;"),  # only ever compared with zero
        (42, "head = 2;"),
        (50, "tail = 2;"),
        (60, ";"),  # any exit status is accepted
        (60, "return 1;"),
    ]
    assert (result["caught"], result["mutants"], result["errors"]) == (217, 227, [])
    assert result["sandbox"] != "none"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (a < b) {}", ["if (0) {}", "if (1) {}", "if (a <= b) {}", "if (a >= b) {}"]),
        ("while (!a) {}", ["while (0) {}", "while (a) {}"]),
        ("int x = a && b;", ["int x = 1 && b;", "int x = a || b;", "int x = a && 1;"]),
        ("a += b;", [";", "a -= b;", "a = b;"]),
        ("int x = 010UL;", ["int x = 7UL;", "int x = 9UL;"]),
        ("int x = 0xF;", ["int x = 14;", "int x = 16;"]),
        ("int x = -1;", ["int x = -0;", "int x = -2;"]),
        ("float x = .5f;", ["float x = 1.5f;"]),
        ("T x = {L\"\", 'X'};", ["T x = {L\"X\", 'X'};", "T x = {L\"\", 'Y'};"]),
        ("\n#define N 0 // 5\n", ["\n#define N 1 // 5\n"]),
        ('\n#include "a.h"\n#if 0\nf();\n#endif\n#if N > 1\n#endif\n/* 1 */ // 2\n', []),
    ],
)
def test_c_mutants(body, expected):
    frame = "void f(void) { %s }"
    assert mutated("a.c", frame % body) == [frame % text for text in expected]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if a: pass", ["if False: pass", "if True: pass"]),
        ("a not  in b", ["pass", "a in b"]),
        ("((a) # <\n > b)", ["pass", "((a) # <\n <= b)", "((a) # <\n >= b)"]),
        ("x = a or b", ["pass", "x = False or b", "x = a and b", "x = a or False"]),
        ("x //= -y", ["pass", "x *= -y", "x //= y"]),
        ("f(rb'''a''', True)", ["pass", "f(rb'''Xa''', True)", "f(rb'''a''', False)"]),
        ('f"{a + 1}"', ["pass", 'f"X{a + 1}"']),
        ('"""Doc."""\nimport a  # 1\ndef f(x: "T") -> A | B:\n    "Doc."\n    y: int', []),
    ],
)
def test_python_mutants(source, expected):
    assert mutated("a.py", source) == expected


def test_two_edits_with_one_result_are_one_mutant():
    assert mutated("a.c", "void f(void) { for (; 1;) {} }") == [
        "void f(void) { for (; 0;) {} }",
        "void f(void) { for (; 2;) {} }",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.c", '// é {}\r\nT x = {{"é", 0}};\r\n'), ("a.py", '# coding: {}\r\nf("é", 0)\r\n')],
)
def test_line_endings_and_encodings_are_kept(name, text, encoding):
    source = text.format(encoding).encode(encoding)
    mutant = mutants_of(name, source)[-1]
    assert (mutant.line, mutant.content) == (2, source.replace(b" 0", b" 1"))
    assert "\r" not in "".join(mutant.lines)


def test_survivors_show_the_missing_cases():
    write("age.py", ADULT.replace(":\n", ":  # \x1b[2J\r\n").encode())
    ungraded = dialogue("", "18", "adult\n", graded=False)
    done = cli("strength", suite_of(THIRTY, ungraded), "age.py", "--jobs", "1")
    assert done.returncode == 0
    assert (
        "SURVIVED  age.py:1 (comparison)\n"
        "  - if int(input()) >= 18:  # \\x1b[2J\n"
        "  + if int(input()) > 18:  # \\x1b[2J\n"
    ) in done.stdout
    assert done.stdout.endswith("Caught 5 of 8 mutants (62%); 3 survived.\n")
    result = strength(suite_of(dialogue("", "17", ""), dialogue("", "18", "adult\n")), "age.py")
    assert (result["format"], result["share"], result["survivors"]) == (1, 1, [])


def test_rules_failed_builds_and_provided_files_do_not_count():
    write("suite/main.c", "int f(void);\nint main(void) { return f() + 0; }\n")
    write("solution/main.c", "int f(void);\nint main(void) { return f() + 0; }\n")
    write("solution/f.c", "int g[1] = {0};\nint f(void) { return *g; }\n")
    settings = "provide: [main.c]\nrules: [no-globals]\nbuild: gcc -Wall -Werror main.c f.c -o f"
    result = strength(suite_of(dialogue("", status=0), settings=settings), "solution")
    assert survivors(result) == [(1, "int g[2] = {0};")]
    assert (result["caught"], result["mutants"], result["not_built"]) == (1, 2, 2)


def test_a_python_syntax_error_is_not_a_catch():
    write("a.py", "def f():\n    x = None\n    def g():\n        nonlocal x\n")
    result = strength(suite_of(dialogue("")), "a.py")
    assert (result["mutants"], result["not_built"], result["share"]) == (0, 1, None)


def test_source_that_is_newer_than_our_python_is_measured(monkeypatch):
    monkeypatch.setattr("letterproof.languages.python.syntax.parse", lambda source: None)
    source = write("a.py", "def f():\n    x = None\n    def g():\n        nonlocal x\nprint(1)\n")
    suite = load_suite(suite_of(dialogue("1\n")))
    result = strength_object(measuring.measure(suite, source, lambda *_: None, jobs=1))
    assert (result["share"], result["not_built"]) == (1, 1)


def test_a_harness_error_is_retried_alone_and_is_never_a_catch(monkeypatch):
    rounds = []

    def broken(jobs, alone):
        rounds.append(alone)
        (failed := Future()).set_result(Checked(unscored(suite.assignment, "the disk is full")))
        return [(key, failed) for key, _ in jobs]

    monkeypatch.setattr(
        measuring, "check_all", lambda suite, _, jobs, __: confirmed(suite, broken, jobs)
    )
    suite, source = load_suite(suite_of(THIRTY)), write("age.py", ADULT)
    result = strength_object(measuring.measure(suite, source, lambda *_: None, jobs=2))
    assert (rounds, result["caught"], result["mutants"]) == ([False, True], 0, 0)
    assert [error["reason"] for error in result["errors"]] == ["the disk is full"] * 8


def test_a_run_can_stop_at_its_first_failed_case():
    suite = load_suite(suite_of(THIRTY, dialogue("", "1", "adult\n"), THIRTY))
    jobs = [("", Job(load_submission(write("age.py", ADULT), suite.assignment), fail_fast=True))]
    [(_, checked)] = check_all(suite, SandboxSpec(view_for(suite)), jobs, 1)
    assert [case.failed for case in checked.result.cases] == [False, True]


def test_a_solution_that_fails_is_refused_with_its_report():
    done = cli("strength", "cootie", MISSING_SPACE, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "fails its own suite" in done.stderr
    assert "A leg needs a body" in done.stderr


@pytest.mark.parametrize("source", ["Main.java", "broken.py", "program", "empty"])
def test_what_cannot_be_mutated_is_refused(source):
    write("Main.java", "class Main {}")
    write("broken.py", "if 1")
    Path("empty").mkdir()
    compiled("int main(void) { return 0; }")
    done = cli("strength", suite_of(THIRTY), source)
    assert done.returncode == 2
    assert "in C, C++, Java or Python" in done.stderr


def test_without_a_sandbox_it_refuses(tmp_path):
    write("bin/bwrap", "#!/bin/sh\nexit 1\n").chmod(0o755)
    environment = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "LETTERPROOF_SANDBOX": "bubblewrap"}
    arguments = ("strength", suite_of(THIRTY), write("age.py", ADULT))
    refusal = cli(*arguments, env=environment)
    assert (refusal.returncode, "--no-sandbox" in refusal.stderr) == (3, True)
    assert "Caught 5 of 8" in cli(*arguments, "--no-sandbox", env=environment).stdout


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        ("A.java", "if (!a) {}", ["if (false) {}", "if (true) {}", "if (a) {}"]),
        ("A.java", "long n = 1_0L;", ["long n = 11L;", "long n = 9L;"]),
        ("A.java", 'T s = """\n  a""";', ['T s = """\n  Xa""";']),
        ("A.java", "@A(1) T c = 'c';", ["@A(1) T c = 'X';"]),
        ("a.cpp", "while (a) { throw b; }", ["while (0) { throw b; }", "while (a) { ; }"]),
        ("a.cpp", 'V<T> s = R"x(a)x";', ['V<T> s = R"x(Xa)x";']),
    ],
)
def test_mutants_of_java_and_cpp(name, body, expected):
    frame = "class A { void f() { %s } };"
    mutants = mutants_of(name, (frame % body).encode())
    assert [mutant.content.decode() for mutant in mutants] == [frame % text for text in expected]


@pytest.mark.slow_except("a.cpp-*")
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("A.java", java("A", "", "if (a.length == 0) return;").replace('""', "")),
        ("a.cpp", "int main(int n, char **) { if (n == 1) return 0; throw n; }"),
    ],
)
def test_strength_in_java_and_cpp(name, source):
    need("javac")
    done = cli("strength", suite_of(dialogue("")), write(name, source), "--json", "--jobs", "1")
    result = json.loads(done.stdout)
    assert result["caught"] >= 4
    assert any("if (true)" in s["mutated"] or "if (1)" in s["mutated"] for s in result["survivors"])
