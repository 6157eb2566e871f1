"""An uncaught exception is a crash, and nothing else that looks like one is."""

from pathlib import Path

import pytest

from letterproof.channels.play import play
from letterproof.languages.preparing import program_for
from letterproof.model.assignment import Assignment
from letterproof.model.files import File
from letterproof.model.transcript import Script
from letterproof.runner.runner import Memo, Runner
from letterproof.runner.transcribing import PrintedAnError, transcribe
from letterproof.sandbox.host import Host
from letterproof.submission.checking import check_submission
from letterproof.submission.intake import load_submission
from letterproof.suite.discovery import load_suite
from support import cli, dialogue, need, suite_of, write

TERMINAL = dialogue("? ", "7", "done\n", name="terminal")
PIPE = {"name": "pipe", "io": "pipe", "steps": [{"input": "7\n", "output": "? done\n"}]}
RIGHT = 'import sys\nn = input("? ")\nprint("done")\n'
FORGED = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 1'
GUARDED = "import traceback\ntry:\n    1 / 0\nexcept {}:\n    traceback.print_exc()\n    {}\n"


@pytest.fixture(scope="module")
def host():
    with Host() as host:
        yield host


def checked(host, files, *cases, settings="", memo=None):
    suite = load_suite(suite_of(*cases or (TERMINAL, PIPE), settings=settings))
    for name, text in files.items():
        write(f"student/{name}", text.encode())
    submission = load_submission(Path("student"), suite.assignment)
    return check_submission(Runner(host, memo), suite, submission)


def verdicts(result):
    return [case.verdict.value for case in result.cases]


def java(body, more=""):
    need("javac")
    return {
        "Main.java": "public class Main { public static void main(String[] a) throws Exception {\n"
        'System.out.print("? "); new java.util.Scanner(System.in).nextLine();\n'
        f'System.out.println("done");\n{body}\n}}\n{more}}}\n'
    }


@pytest.mark.parametrize(
    ("ending", "kind", "line", "words"),
    [
        ("n > 1", "TypeError", 4, "input() gives text"),
        ("def f():\n    return [][0]\nf()", "IndexError", 5, "out of range"),
        ("import json\njson.loads('x')", "json.decoder.JSONDecodeError", 5, "Expecting value"),
        ("def f():\n    f()\nf()", "RecursionError", 5, "recursion depth"),
        ("try:\n    int('x')\nexcept ValueError:\n    {}[1]", "KeyError", 7, "dictionary"),
        ("class Odd(Exception): pass\nraise Odd", "Odd", 5, "with Odd."),
        ("import atexit\natexit.register(id, 1)\nassert 0", "AssertionError", 6, "assert"),
        ("sys.stderr.write('note\\n' * 30000)\n1 % 0", "ZeroDivisionError", 5, "by zero"),
        ("import nowhere", "ModuleNotFoundError", 4, "No module named"),
        (GUARDED.format("KeyError", "exit(1)"), "ZeroDivisionError", 6, "by zero"),
        (GUARDED.format("Exception", "raise"), "ZeroDivisionError", 6, "by zero"),
    ],
)
def test_python_crashes_on_a_terminal_and_on_a_pipe(host, ending, kind, line, words):
    result = checked(host, {"a.py": f"{RIGHT}{ending}\n"})
    assert verdicts(result) == ["crash", "crash"]
    for case in result.cases:
        hint = case.hints[0]
        assert (hint.kind, hint.file, hint.line) == ("exception", "a.py", line)
        assert words in hint.text
        assert (case.causes[0].actual, case.signal) == (kind, None)


@pytest.mark.parametrize(
    "ending",
    [
        "sys.exit('Goodbye')",
        GUARDED.format("Exception", "sys.exit(1)"),
        GUARDED.format("(KeyError, ArithmeticError)", "sys.exit(1)"),
        GUARDED.format("", "pass"),
        "import logging\ntry:\n    1 / 0\nexcept Exception:\n    logging.exception('')\nexit(1)",
        f"sys.exit({FORGED!r})",
        "from threading import *\nt = Thread(target=lambda: 1 / 0)\nt.start()\nt.join()\nexit(1)",
    ],
)
def test_python_that_only_prints_a_trace_has_not_crashed(host, ending):
    assert verdicts(checked(host, {"a.py": f"{RIGHT}{ending}\n"})) == ["wrong-output", "pass"]


@pytest.mark.parametrize("language", ["python", "java"])
def test_a_pinned_world_hides_no_exception(host, language):
    files = java("Thread.sleep(-1);") if language == "java" else {"a.py": RIGHT + "int('x')"}
    result = checked(host, files, settings="seed: 1\nclock: 2026-01-01\nsleep: skip")
    assert verdicts(result) == ["crash", "crash"]
    assert result.cases[0].hints[0].line == 4


def test_java_crashes_at_the_students_line(host):
    result = checked(host, java("f();", 'static void f() {\nInteger.parseInt(""); }'))
    assert verdicts(result) == ["crash", "crash"]
    for case in result.cases:
        assert (case.hints[0].file, case.hints[0].line) == ("Main.java", 7)
        assert case.causes[0].actual == "NumberFormatException"
        assert "After nextInt" in case.hints[0].text


def test_java_that_only_prints_a_trace_has_not_crashed(host):
    body = """Thread t = new Thread(() -> { throw new Error(); }); t.start(); t.join();
        System.err.print("Exception in thread \\"main\\" "); new Error().printStackTrace();
        System.exit(1);"""
    assert verdicts(checked(host, java(body))) == ["wrong-output", "pass"]


@pytest.mark.parametrize("language", ["python", "java"])
def test_running_out_of_memory_is_the_memory_limit(host, language):
    files = {"a.py": RIGHT + "bytearray(10**10)"}
    files = java("long[] all = new long[1 << 28];") if language == "java" else files
    assert verdicts(checked(host, files)) == ["memory-limit", "memory-limit"]


def test_a_case_may_expect_an_exception(host):
    source = {"a.py": RIGHT + "raise KeyError"}
    trace = checked(host, source, PIPE).cases[0].stderr
    on_stderr = {**PIPE["steps"][0], "stderr": trace}
    loosely = [{"output": "? "}, {"input": "7", "template": "done\n{lines}KeyError\n"}]
    result = checked(
        host,
        source,
        {**PIPE, "name": "status", "status": 1},
        {**PIPE, "name": "stderr", "steps": [on_stderr]},
        dialogue("? ", "7", f"done\n{trace}", name="output"),
        {"name": "template", "steps": loosely},
        {**PIPE, "name": "other status", "status": 2},
        dialogue("? ", "7", "done\nKeyError\n", name="only its name"),
    )
    assert verdicts(result) == ["pass"] * 4 + ["crash"] * 2


@pytest.mark.parametrize("language", ["python", "java", "java source"])
def test_a_blank_does_not_expect_an_exception(host, language):
    files = {"a.py": RIGHT + "1 / 0"} if language == "python" else java("int n = 1 / a.length;")
    settings = "run: java Main.java\nbuild: 'true'" if language == "java source" else ""
    lasts = {
        "lines": {"template": "done\n{lines}"},
        "only the trace fits": {"template": "done\n{line}\n{lines}"},
        "pattern": {"pattern": "(?s)done.*"},
        "names a trace": {"pattern": "(?s)done.(Traceback|Exception in thread).*"},
    }
    cases = [
        {"name": name, "steps": [{"output": "? "}, {"input": "7", **last}]}
        for name, last in lasts.items()
    ]
    result = checked(host, files, *cases, settings=f"{settings}\nscoring: by-mistake")
    assert verdicts(result) == ["crash", "crash", "crash", "pass"]
    assert result.score < 100


def test_a_trace_on_a_screen_is_a_crash(host):
    case = {"io": "screen", "steps": [{"template": "{lines}"}]}
    assert verdicts(checked(host, {"a.py": "1 / 0"}, case)) == ["crash"]


@pytest.mark.parametrize(("caught", "verdict"), [("KeyError", "crash"), ("Exception", "pass")])
def test_handlers_are_read_in_source_that_is_newer_than_our_python(
    host, monkeypatch, caught, verdict
):
    monkeypatch.setattr("letterproof.languages.python.syntax.parse", lambda source: None)
    source = RIGHT + GUARDED.format(f"{caught} as error", "exit(1)  # raise")
    assert verdicts(checked(host, {"a.py": source}, PIPE)) == [verdict]


def test_pythons_own_warnings_are_not_the_programs_output(host):
    source = RIGHT + "cat = '/\\_/'; n is 1\nimport datetime; datetime.datetime.utcnow(); ~True"
    assert verdicts(checked(host, {"a.py": source})) == ["pass", "pass"]


def test_a_program_that_waits_at_the_end_never_meets_the_end_of_input(host):
    case = dialogue("? ", "7", "? ", end="waits")
    assert verdicts(checked(host, {"a.py": 'while True: int(input("? "))'}, case)) == ["pass"]
    source = 'input("? ")\nprint("? ", end="")\n1 / 0'
    assert verdicts(checked(host, {"a.py": source}, case)) == ["crash"]


def test_a_reference_that_passed_with_an_exception_still_does():
    write("suite/a.py", RIGHT + "input()")
    assert cli("check", suite_of(PIPE, settings="reference: python3 a.py")).returncode == 0


def test_the_line_is_never_in_a_provided_file(host):
    write("suite/given.py", "def half(n):\n    return n / 2\n")
    files = {"a.py": RIGHT + "import given\ngiven.half(n)"}
    hint = checked(host, files, settings="provide: [given.py]").cases[0].hints[0]
    assert (hint.file, hint.line) == ("a.py", 5)


def test_what_is_stored_is_enough(host):
    memo, files = Memo(), {"a.py": RIGHT + "n + 1"}
    assert checked(host, files, memo=memo) == checked(None, files, memo=Memo(memo.used))


def test_the_report_shows_the_exception_in_place_of_a_difference():
    source = write("a.py", 'n = input("? ")\nprint(n > 1)')
    printed = cli("check", suite_of(TERMINAL), source).stdout
    assert "It stopped at line 2 of a.py with TypeError" in printed
    assert "expected |" not in printed


@pytest.mark.wording
def test_a_syntax_error_is_one_failed_build(host):
    result = checked(host, {"main.py": "import tools\n" + RIGHT, "tools.py": "\nif True\n"})
    assert (result.cases, result.score, result.build.ok) == ((), 0, False)
    assert result.build.error == "expected ':'"
    assert '"tools.py", line 2' in result.build.log


def test_a_syntax_error_in_a_file_that_is_never_run_costs_nothing(host):
    main = RIGHT + "try:\n    import old\nexcept SyntaxError:\n    pass\n"
    files = {"main.py": main, "old.py": "print 1\n", "notes.py": "to do: all\n"}
    assert checked(host, files, settings="run: python3 main.py").passed


def test_a_syntax_error_in_a_provided_file_is_not_the_students(host):
    write("suite/given.py", "def\n")
    result = checked(host, {"main.py": "import given\n" + RIGHT}, settings="provide: [given.py]")
    assert result.score is None
    assert "the provided given.py has a syntax error" in result.reason


@pytest.mark.parametrize("channel", ["terminal", "pipe"])
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("python3 raises.py", "stack trace: ZeroDivisionError"),
        ("python3 invalid.py", "could not start: SyntaxError"),
        ("python3 absent.py", "could not start: can't open file"),
        ("python3 -m absent", "could not start: No module named absent"),
        ("java Absent", "could not start: Could not find or load main class Absent"),
    ],
)
def test_an_error_is_transcribed_only_on_request(host, command, words, channel):
    need(command.split()[0])
    files = {"raises.py": File(b"1 / 0"), "invalid.py": File(b"if")}
    program = program_for(tuple(command.split()), Assignment("test", Path()), files)
    script = Script(channel=channel)
    run = "case", script, play(host, program, script), program.limits
    with pytest.raises(PrintedAnError, match=words):
        transcribe(*run)
    assert transcribe(*run, keep_errors=True).status in (1, 2)
