"""The line and the cause of a crash, from real compilers and their sanitizers."""

import shutil
from pathlib import Path

import pytest

import letterproof
from letterproof.explain.rerun import MOST_REPLAYS, Explainer, Failure, crash_site, signal_hint
from letterproof.languages import preparing
from letterproof.languages.preparing import prepare
from letterproof.languages.subject import Subject
from letterproof.model.errors import HarnessError
from letterproof.model.results import Hint, Verdict
from letterproof.runner.cases import play_case
from letterproof.runner.runner import Runner
from letterproof.sandbox.choice import BACK_ENDS, try_back_end
from letterproof.sandbox.host import Host
from letterproof.sandbox.paths import visible_paths
from letterproof.score.discrepancies import Play
from letterproof.submission.intake import load_submission
from letterproof.suite.discovery import load_suite
from support import c_source, check_json, dialogue, need, require, suite_of, write

ASKS = 'int n; printf("? "); fflush(stdout); scanf("%d", &n);\n'
CASE = dialogue("? ", "7", "done\n")
NULL = "int *p = NULL;\n*p = n; /*!*/"
CPP = "#include <vector>\n#include <stdexcept>"


@pytest.fixture(scope="module")
def host():
    with Host() as host:
        yield host


def program(body, before=""):
    return c_source(ASKS + body, f"#include <assert.h>\n{before}")


def crashed(host, files, settings="", case=CASE):
    suite = load_suite(suite_of(case, settings=settings))
    for name, text in files.items():
        write(f"student/{name}", text.encode())
    prepared = prepare(host, suite.assignment, load_submission(Path("student"), suite.assignment))
    assert prepared.program, prepared.build.log
    result = play_case(Runner(host), prepared.program, suite.transcripts[0]).case
    assert result.verdict is Verdict.CRASH
    subject = Subject(host, suite.assignment, prepared)
    return Failure(subject, prepared.program, suite.transcripts[0], result)


def hint(*arguments, **options):
    failure = crashed(*arguments, **options)
    found = crash_site(failure) or signal_hint(failure.case.signal)
    assert found.kind == "crash-site"
    assert (f"line {found.line} of {found.file}," in found.text) == (" line " in found.text)
    return found.text


def marked(source, name="a.c"):
    line = source[: source.index("/*!*/")].count("\n") + 1
    return f"line {line} of {name},"


C_CRASHES = {
    "null": (NULL, "uses a NULL pointer"),
    "null member": ("struct { int a, b; } *p = 0;\nn = p->b; /*!*/", "uses a NULL pointer"),
    "null string": ("char *s = NULL;\nreturn strlen(s); /*!*/", "uses a NULL pointer"),
    "null file": ('FILE *f = fopen("no", "r");\nfscanf(f, "%d", &n); /*!*/', "fopen failed"),
    "scanf": ('sscanf("1", "%d", n); /*!*/', "put & before"),
    "scanf to null": ('int m, *p = NULL;\nsscanf("1", "%d", p); /*!*/', "a bad address"),
    "printf": ('printf("<%s>", n); /*!*/', "invalid address"),
    "far index": (
        "int a[5];\na[n * 10000000] = 1; /*!*/",
        "index 70000000 of an array of size 5",
    ),
    "runaway index": (
        "int a[5];\nstatic int j;\nfor (;;) a[j++] = 1; /*!*/",
        "index 5 of",
    ),
    "smashed stack": (
        "static char t[99]; memset(t, 65, 98); char last[4];\nstrcpy(last, t); /*!*/",
        'writes outside the array "last"',
    ),
    "smashed heap": (
        "char *p = malloc(8);\nmemset(p, 1, n * 9); /*!*/\np = malloc(5000);",
        "writes outside the memory that was allocated",
    ),
    "use after free": (
        "int **p = malloc(16); p[1] = &n; free(p);\nreturn *p[1]; /*!*/",
        "already freed",
    ),
    "double free": ("char *p = malloc(8); free(p);\nfree(p); /*!*/", "frees memory that was"),
    "bad free": ("char *p = malloc(8);\nfree(p + 1); /*!*/", "did not come from malloc"),
    "division": ("return 100 % (n - 7); /*!*/", "divides by zero"),
    "literal": ("char *s = \"cootie\";\ns[0] = 'C'; /*!*/", "string literal"),
    "assert": ("assert(n < 7); /*!*/", "a failed assert"),
    "abort": ("abort(); /*!*/", "is aborted"),
    "wild pointer": ("int *p = (int *)(n * 100000L);\nreturn *p; /*!*/", "invalid address"),
    "huge array": ("char a[n * 10000000]; memset(a, 1, n); /*!*/", "very large local array"),
}


@pytest.mark.slow_except("null", "scanf", "far index", "use after free", "division")
@pytest.mark.parametrize("name", C_CRASHES)
def test_c(host, name):
    body, cause = C_CRASHES[name]
    text = hint(host, {"a.c": program(body)})
    assert marked(program(body)) in text
    assert cause in text


@pytest.mark.slow_except("throw*")
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("std::vector<int> v(2);\nv.at(n); /*!*/", "an uncaught exception"),
        ("throw n; /*!*/", "an uncaught exception"),
        ("std::vector<int> v;\nv[0] = n; /*!*/", "a NULL pointer"),
    ],
)
def test_cpp(host, body, cause):
    need("g++")
    text = hint(host, {"a.cpp": program(body, CPP)})
    assert marked(program(body, CPP), "a.cpp") in text
    assert cause in text


def test_scanf_without_its_ampersand(host):
    source = c_source('int age;\nprintf("? ");\nage = 0; scanf("%d", age); /*!*/')
    assert hint(host, {"a.c": source}) == (
        f"It crashed at {marked(source)} where it gives scanf a bad address;"
        " put & before each variable that is no pointer or array."
    )


def test_recursion_names_the_call_that_repeats(host):
    source = program(
        "down(n);",
        'int down(int n) {\nchar s[20]; sprintf(s, "%d", n);\nreturn down(n) + 1; /*!*/\n}',
    )
    text = hint(host, {"a.c": source})
    assert marked(source) in text
    assert "endless recursion" in text


@pytest.mark.slow_except("null")
@pytest.mark.parametrize("name", ["null", "division", "assert", "double free", "wild pointer"])
def test_harmless_errors_before_the_crash_are_not_blamed(host, name):
    harmless = "int big = 2147483647; big += n;\nchar *h = malloc(7); big = h[n];\nh[n] = 0;\n"
    body, cause = C_CRASHES[name]
    text = hint(host, {"a.c": program(harmless + body)})
    assert marked(program(harmless + body)) in text
    assert cause in text


@pytest.mark.parametrize("later", ["", 'puts("done"); scanf("%d", &n);' + NULL])
def test_no_crash_on_replay_gives_the_signals_meaning(host, later):
    body = "char *h = malloc(7); n = h[n];\n#ifndef __SANITIZE_ADDRESS__\nraise(SIGSEGV);\n#endif\n"
    case = dialogue("? ", "7", "done\n", "8", "")
    assert hint(host, {"a.c": program(body + later)}, case=case) == signal_hint("SIGSEGV").text


@pytest.mark.parametrize("name", BACK_ENDS)
def test_lines_are_found_inside_each_sandbox(name):
    try:
        sandbox_spec = try_back_end(name, visible_paths())
    except HarnessError:
        require(False, name)
    with sandbox_spec.open() as host:
        text = hint(host, {"my file.c": program(NULL)}, "clock: 2026-01-01")
    assert (
        text == f"It crashed at {marked(program(NULL), 'my file.c')} where it uses a NULL pointer."
    )


def test_a_batch_program(host):
    case = {"io": "pipe", "steps": [{"input": "7\n", "output": "? done\n"}]}
    assert marked(program(NULL)) in hint(host, {"a.c": program(NULL)}, case=case)


def test_the_assignments_own_options_are_kept_unless_they_are_in_the_way(host):
    source = program("assert(n < MOST); /*!*/")
    settings = "build: gcc -O2 -s -static -DMOST=3 a.c -o game"
    assert marked(source) in hint(host, {"a.c": source}, settings)


def test_a_build_by_make_is_repeated_with_the_sanitizers(host):
    need("make")
    helper = "int half(int n) {\nreturn n / (n - SEVEN); /*!*/\n}\n"
    files = {
        "Makefile": "game:\n\tgcc -DSEVEN=7 a.c lib/half.c -o game\n",
        "a.c": program("return half(n);", "int half(int);"),
        "lib/half.c": helper,
        "old.c": program(""),
    }
    assert marked(helper, "lib/half.c") in hint(host, files, "build: make\nrun: ./game")


def test_a_provided_file_is_not_the_students(host):
    write("suite/given.c", "int get(int *p) { return *p; }\n")
    source = program("return get(NULL); /*!*/", "int get(int *);")
    assert marked(source) in hint(host, {"a.c": source}, "provide: [given.c]")


def test_a_failed_rebuild_is_tried_once(host, monkeypatch):
    source = program(NULL, "#ifdef __SANITIZE_ADDRESS__\n#error\n#endif")
    failure = crashed(host, {"a.c": source})
    builds, build = [], preparing.build
    monkeypatch.setattr(preparing, "build", lambda *given: builds.append(given) or build(*given))
    assert [crash_site(failure) for _ in range(2)] == [None, None]
    assert len(builds) == 1


def test_a_compiler_that_has_gone_is_no_error(host, monkeypatch):
    failure = crashed(host, {"a.c": program(NULL)})
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    builds = dict.fromkeys((False, True), failure.subject.prepared)
    explainer = Explainer(Runner(host), load_suite("suite"), builds)
    [case], _ = explainer.explained([Play(failure.transcript, failure.case)], [])
    assert case.hints == (signal_hint("SIGSEGV"),)


def test_another_language_gets_the_signals_meaning(host):
    text = hint(host, {"a.py": "import os\ninput('? ')\nos.abort()\n"})
    assert text.startswith("SIGABRT means that the program was aborted")


def test_the_users_own_command_and_an_unusual_signal():
    suite = load_suite(suite_of(CASE))
    [case] = letterproof.check(suite.folder, command=["sh", "-c", "kill -USR1 $$"]).cases
    assert case.hints[0] == Hint(
        "crash-site", "SIGUSR1 means that the program got a signal that it did not handle."
    )


@pytest.mark.slow
def test_each_crash_gets_its_own_line_or_none():
    numbers = range(MOST_REPLAYS + 2)
    source = program("int *p = 0;\n" + "".join(f"if (n == {n}) *p = n;\n" for n in numbers))
    first = source[: source.index("if (n == 0)")].count("\n") + 1
    suite = suite_of(*(dialogue("? ", str(n), "done\n", name=str(n)) for n in numbers))
    hints = [case["hints"][0] for case in check_json(suite, write("a.c", source))["cases"]]
    expected = [*range(first, first + MOST_REPLAYS), None, None]
    assert [each.get("line") for each in hints] == expected
    assert (hints[0]["file"], hints[-1]["text"]) == ("a.c", signal_hint("SIGSEGV").text)
