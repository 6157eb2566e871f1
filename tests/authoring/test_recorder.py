"""`record`: typing live or from a file, what a play becomes, and what is refused."""

import shlex
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import letterproof
import samples
from letterproof.channels.play import play
from letterproof.model.assignment import Limits
from letterproof.model.files import File
from letterproof.model.transcript import Script
from letterproof.runner.cases import play_case
from letterproof.runner.runner import Runner
from letterproof.runner.transcribing import transcribe
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.suite.discovery import load_suite
from letterproof.suite.transcripts import file_yaml
from samples import lab_from, record, recorded
from support import LETTERPROOF, ROOT, c_source, check_json, cli, compiled, write

ANY_KEY = """
    import os, termios, tty
    name = input("Name: ")
    print("Press a key", end="", flush=True)
    tty.setcbreak(0)
    print(f"\\n{name} pressed {os.read(0, 8)}")
"""
MENU = """
    import curses
    def menu(screen, chosen=0):
        while True:
            for line, item in enumerate(["Play", "Quit"]):
                screen.addstr(line, 0, item, curses.A_REVERSE * (line == chosen))
            chosen = screen.getch() == curses.KEY_DOWN
    curses.wrapper(menu)
"""


def record_script(source, typed, *flags):
    command = "--", sys.executable, write("p.py", source)
    return cli("record", "lab/a.yaml", *flags, *command, input=typed)


def written():
    return yaml.safe_load(Path("lab/a.yaml").read_text())


def test_lines_and_then_a_key_stay_on_the_terminal():
    assert record_script(ANY_KEY, "<up>\n<up>\n").returncode == 0
    assert "io" not in written()
    assert written()["steps"][1:] == [
        {"input": "<up>", "output": "Press a key"},
        {"key": "up", "output": ["", r"<up> pressed b'\x1b[A'", ""]},
    ]


@pytest.mark.parametrize("line", ["ab", "ab" * 50])
def test_a_line_editor_still_gets_lines(line):
    assert record_script("import readline\nprint(len(input('? ')))", f"{line}\n").returncode == 0
    step = written()["steps"][1]
    assert (step["input"], step["output"][-2]) == (line, str(len(line)))


def test_colours_are_recorded_where_a_key_changes_nothing_else():
    assert record_script(MENU, "<down>\n").returncode == 0
    colours = [step["colours"] for step in written()["steps"]]
    assert colours == ["1:1-4 black on white", "2:1-4 black on white"]


def test_the_channel_can_be_chosen():
    assert record_script("print('\\x1b[2JHi')", "", "--io", "terminal").returncode == 0
    assert written()["steps"] == [{"output": ["\x1b[2JHi", ""]}]


@pytest.mark.parametrize(
    ("loop", "reason"),
    [
        ("s.addstr(0, 0, str(n)); s.timeout(50); s.getch()", "runs in real time"),
        ("curses.noecho(); s.getch()", "would check nothing"),
    ],
)
def test_a_case_that_would_be_unsteady_or_empty_is_not_saved(loop, reason):
    done = record_script(f"import curses\ns = curses.initscr()\nfor n in range(30): {loop}", "a\n")
    assert done.returncode == 1
    assert reason in done.stdout
    assert not Path("lab/a.yaml").exists()


def test_a_game_that_moves_in_a_signal_handler_is_refused():
    source = """
        import signal
        signal.signal(signal.SIGALRM, lambda *_: print("*", end="", flush=True))
        signal.setitimer(signal.ITIMER_REAL, 0.4, 0.4)
        input("\x1b[2JGo")
    """
    write("lab/assignment.yaml", "limits: {wall: 2}")
    assert "runs in real time" in record_script(source, "").stdout


def test_source_that_we_do_not_know_is_never_taken_for_data():
    write("lab/sample/hi.sh", "read name; echo Hi $name")
    write("lab/assignment.yaml", "sample: sample\nrun: sh hi.sh")
    assert recorded("Al\n").files == {}


def test_a_typed_file_in_the_samples_folder_goes_into_the_case():
    source = "print(open(input()).read())"
    write("work/show.py", source)
    for name in "abc":
        write(f"work/{name}.txt", name)
    cli("init", "lab", "--sample", "work")
    assert recorded("b.txt\n").files == {"b.txt": b"b"}
    assert letterproof.check("lab", write("show.py", source)).passed


def test_explore_gives_its_cases_a_file_which_students_lack():
    write("lab/sample/s.py", "input('? '); print(open('d' + '.txt').read())")
    write("lab/sample/d.txt", "data")
    write("lab/assignment.yaml", "sample: sample\nsubmit: [s.py]")
    assert "uses d.txt, which students lack" in cli("explore", "lab", "--budget", 3).stderr
    assert load_suite("lab").transcripts[0].files == {"d.txt": b"data"}


def test_a_typed_file_nearby_is_named():
    lab_from("work/show.py", "import os\nprint(os.path.exists(input()))")
    write("lab/b.txt", "b")
    assert "--file b.txt=lab/b.txt" in record("b.txt\n").stderr
    assert recorded("b.txt\n", "--file", "b.txt=lab/b.txt").steps[1].output == b"True\n"


def test_changed_files_are_expected_but_not_unsteady_big_or_open_ones():
    write("list.txt", "b a")
    source = """
        import os
        words = sorted(open("list.txt").read().split())
        with open("list.txt", "w") as f: print(*words, file=f)
        with open("pid.txt", "w") as f: print(os.getpid(), file=f)
        with open("big.txt", "w") as f: print("x" * 10**6, file=f)
        os.mkdir("__pycache__"); open("__pycache__/x", "w").close()
        log = open("log.txt", "w")
        input()
    """
    lab_from("sort.py", source)
    warnings = record("").stderr
    assert all(name in warnings for name in ("pid.txt", "big.txt", "log.txt"))
    assert load_suite("lab").transcripts[0].creates == {"list.txt": b"a b\n"}
    wrong = write("w/sort.py", source.replace("sorted(", "list("))
    assert check_json("lab", wrong)["cases"][0]["verdict"] == "wrong-file"


def test_a_sample_is_recorded_live_and_stopped_with_ctrl_c():
    lab_from("s.py", 'while True: name = input("> "); open(name, "w").close()')
    arguments = [*LETTERPROOF[1:], "record", "lab/a.yaml"]
    with pexpect.spawn(LETTERPROOF[0], arguments, encoding="utf-8", timeout=60) as session:
        for keys in ("made\r", "\x03"):
            session.expect_exact("> ")
            session.send(keys)
        session.expect(pexpect.EOF)
    assert (session.exitstatus, load_suite("lab").transcripts[0].creates) == (0, {"made": b""})


def test_explore_expects_files_and_status_too():
    source = """
        while input("> ") == "1":
            with open("out.txt", "w") as f: f.write("saved")
        raise SystemExit(3)
    """
    lab_from("s.py", source)
    cli("explore", "lab", "--try=1", "--try=0", "--budget=30")
    cases = load_suite("lab").transcripts
    assert {case.status for case in cases if case.steps[-1].input == b"0"} == {3}
    assert {"out.txt": b"saved"} in [case.creates for case in cases]


@pytest.mark.slow_except("int-*")
@pytest.mark.parametrize(("kind", "flags"), [("int", "-ansi"), ("void", "-w")])
def test_a_stray_status_is_not_expected_but_a_stated_one_is(kind, flags):
    body = 'if (getchar() == 120) exit(4); printf("Bye now\\n");'
    write("lab/s.c", f"#include <stdio.h>\n#include <stdlib.h>\n{kind} main() {{ {body} }}")
    write("lab/assignment.yaml", f"sample: s.c\nbuild: gcc {flags} s.c")
    assert (recorded("x\n").status, recorded("y\n").status) == (4, None)
    subprocess.run(["gcc", flags, "lab/s.c", "-o", "s"], check=True)
    assert [recorded(typed, "--", "./s").status for typed in ("x\n", "y\n")] == [4, None]


def test_a_start_up_error_is_stored_only_when_asked_for():
    lab_from("s.py", 'print("No data."); raise SystemExit(1)')
    assert "--expect-error" in record("y\n").stdout
    assert not Path("lab/a.yaml").exists()
    assert recorded("y\n", "--expect-error").status == 1


def refusal(typed, *options):
    done = record(typed, *options)
    assert (done.returncode, Path("lab/a.yaml").exists()) == (1, False), done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "body", ["puts(argv[0]);", """printf("usage: %s N", strrchr(argv[0], '/') + 1);"""]
)
def test_a_commands_own_name_is_not_recorded(body):
    assert "argv[0]" in refusal("", "--", compiled(c_source(body)))


def test_a_name_that_the_program_spells_out_or_is_given_is_ordinary_text():
    assert recorded("", "--", compiled(c_source('puts("wcat: no file");'), "wcat"))
    lab_from("s.py", 'print(f"sh: 1: {input()}: not found", input())')
    assert recorded("frob\n/src/a.c:3\n")


@pytest.mark.parametrize(
    ("name", "source", "quoted"),
    [
        ("s.py", 'import os; print(end="N: ", flush=True); os.system("frob")', "frob: "),
        ("s.py", 'import warnings; warnings.warn("old")', "s.py:1: UserWarning: old"),
        ("s.py", 'import re; re.compile("[[a]")', "FutureWarning"),
        ("s.c", c_source('printf("%s:%d", __FILE__, __LINE__);'), "s.c:"),
    ],
    ids=["shell", "warning", "library", "line"],
)
def test_no_command_writes_down_what_a_student_would_not_print(name, source, quoted):
    lab_from(name, source)
    assert quoted in refusal("")
    explored = cli("explore", "lab", "--budget", 3)
    assert (explored.returncode, quoted in explored.stderr) == (2, True), explored.stdout
    case = write("lab/b.yaml", "steps: [output: old]")
    assert quoted in cli("update", "lab", "--yes").stdout
    assert case.read_text() == "steps: [output: old]"
    assert recorded("", "--expect-error")


@pytest.mark.parametrize("shown", ["len(os.listdir())", "getpass.getuser()"])
def test_a_commands_own_folder_and_user_are_not_recorded(shown):
    script = write("p.py", f"import getpass, os; print({shown})")
    assert "files around it" in refusal("", "--", sys.executable, script)


def test_a_listing_of_source_that_students_lack_is_not_recorded():
    write("work/old.py", "def unused(): pass")
    write("work/main.py", "import os; print(sorted(os.listdir()))")
    cli("init", "lab", "--sample", "work")
    assert "files around it" in refusal("")


READS_DATA = "import os; print(os.path.exists(os.path.join('data', 'a.txt')), 'data/a.txt')"


def test_a_file_keeps_the_folders_that_the_program_asks_for():
    lab_from("work/s.py", READS_DATA)
    asked, other = (write(f"far/data/{name}.txt", "x").resolve() for name in "ab")
    case = recorded("", "--file", asked, "--file", other, "--arg", "b.txt")
    assert (list(case.files), case.steps[0].output[:4]) == (["data/a.txt", "b.txt"], b"True")


def test_a_provided_file_that_lost_its_folder_is_not_recorded_as_missing():
    write("data/a.txt", "x")
    write("lab/s.py", READS_DATA)
    write("lab/assignment.yaml", "sample: s.py\nprovide: [../data/a.txt]")
    assert "looks for data/a.txt, but is given a.txt" in refusal("")
    write("lab/assignment.yaml", "sample: s.py\nprovide: [../data]")
    assert recorded("").steps[0].output[:4] == b"True"


@pytest.mark.parametrize("windows_is_the_sample", [True, False])
def test_windows_commands_cost_nothing_on_either_side(windows_is_the_sample):
    plain = 'print(2 * int(input("N: ")))\n#\nprint("Bye")'
    calls = "chcp 65001 > nul", "Color 0A", "PAUSE", "timeout /t 30 /nobreak", "cls", "cmd /c cls"
    windows = plain.replace("#", f"import os; assert not any(map(os.system, {calls}))")
    sample, student = (windows, plain) if windows_is_the_sample else (plain, windows)
    lab_from("work/s.py", sample)
    case = recorded("3\n")
    assert (case.steps[1].output, case.creates) == (b"6\nBye\n", {})
    assert letterproof.check("lab", write("s.py", student)).score == 100


def test_cls_clears_a_screen_and_timeout_still_runs_a_command():
    source = 'import os; input("N: "); os.system("clear"); os.system("timeout 9 echo Hi")'
    lab_from("work/s.py", source)
    assert recorded("3\n").steps[1].output.strip() == b"Hi"
    assert letterproof.check("lab", write("s.py", source.replace("clear", "cls"))).passed


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_a_sample_that_prints_its_folder_is_not_recorded(sandbox, monkeypatch):
    monkeypatch.setenv("LETTERPROOF_SANDBOX", sandbox)
    lab_from("s.py", "import os; print(os.getcwd())")
    assert "comes from this machine" in refusal("")


ECHO = c_source('char s[99]; while (printf("> "), fgets(s, 99, stdin)) printf("<%s", s); puts("");')
AWKWARD = [b"\n", b" ", b"\t", b"\r", b"\0", b"\xff", b"\\", b'"', b"#", b"\xc2\x85", b"\x04", b"a"]
AWKWARD += ["\u2028".encode(), "\ufeff".encode(), "\U0001f41b".encode(), b"---", b"\x7f", b"\x03"]
TEXTS = st.binary(max_size=20) | st.lists(st.sampled_from(AWKWARD), max_size=9).map(b"".join)


def at_terminal(*arguments):
    return pexpect.spawn(shlex.join([*LETTERPROOF, *arguments]), encoding="utf-8", timeout=60)


def finish(session):
    session.expect(pexpect.EOF)
    session.close()
    return session.exitstatus


def steps_of(path):
    return [(step.input, step.output) for step in load_suite(path).transcripts[0].steps]


@pytest.fixture(scope="module")
def host():
    with Host() as shared:
        yield shared


@given(opening=TEXTS, typed=st.lists(TEXTS.map(lambda t: t.replace(b"\n", b"")), max_size=3))
@example(opening=b"x\n\n\n", typed=[])
@example(opening=b"x ", typed=[b" "])
def test_whatever_is_recorded_replays_as_a_pass(host, opening, typed):
    def printing(text):
        return Program(("cat", "opening", "-"), Limits(), {"opening": File(text)})

    script = Script(tuple(typed))
    saved = file_yaml([transcribe("", script, play(host, printing(opening), script), Limits())])
    tidied = b"".join(line.rstrip() + b"\r\n" for line in saved.splitlines())
    [case] = load_suite(write("case.yaml", tidied)).transcripts
    assert play_case(Runner(host), printing(opening), case).case.verdict == "pass"
    assert play_case(Runner(host), printing(opening + b"\n"), case).case.verdict == "wrong-output"


def test_live_recording_with_backspace_and_end_of_input():
    session = at_terminal("record", "live.yaml", "--", compiled(ECHO))
    for keys in ("ax\x7fb\r", "\x04"):
        session.expect_exact("> ")
        session.send(keys)
    assert finish(session) == 0
    assert [output for _, output in steps_of("live.yaml")] == [b"> ", b"<ab\n> ", b"\n"]
    assert "eof: true" in Path("live.yaml").read_text()


def test_ctrl_c_ends_the_case_at_the_prompt():
    session = at_terminal("record", "live.yaml", "--", compiled(ECHO))
    for keys in ("a\r", "\x03"):
        session.expect_exact("> ")
        session.send(keys)
    assert finish(session) == 0
    assert Path("live.yaml").read_text().endswith("end: waits\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_inputs_come_from_a_file_however_it_was_saved(encoding):
    write("typed.txt", "é\r\n\r\n".encode(encoding))
    assert cli("record", "a.yaml", "--inputs", "typed.txt", "--", compiled(ECHO)).returncode == 0
    assert [typed for typed, _ in steps_of("a.yaml")] == [None, "é".encode(), b""]


def test_record_says_where_a_program_is_unsteady_and_writes_no_crash():
    done = cli("record", "a.yaml", "--", "sh", "-c", "echo pid $$")
    assert done.returncode == 1
    assert all(words in done.stdout for words in ("^ column", "pattern", "clock"))
    assert cli("record", "b.yaml", "--", compiled(c_source("abort();"))).returncode == 1
    assert not Path("b.yaml").exists()


def test_record_notices_a_failed_start_and_dice_from_the_clock():
    done = cli("record", "a.yaml", "--", "cat", "data.txt")
    assert "provide" in done.stdout + done.stderr
    dice = compiled(c_source('srand(time(NULL)); printf("%d", rand());'))
    assert cli("record", "b.yaml", "--", dice).returncode == 1


def test_recordings_in_two_folders_get_two_names():
    cli("init", "lab", "--", "true")
    for name in ("lab/a.yaml", "lab/more/a.yaml"):
        cli("record", name)
    assert [case.name for case in load_suite("lab").transcripts] == ["a", "more/a"]


def test_record_writes_no_file_that_it_would_refuse():
    source = "open('made', 'wb').write(bytes([255]) * 13_000_000)"  # a third more in base64
    options = ("--creates", "made", "--inputs", write("lines", ""))
    done = cli("record", "suite/a.yaml", *options, "--", sys.executable, "-c", source)
    assert (done.returncode, Path("suite/a.yaml").exists()) == (2, False)
    assert "over 16 MB" in done.stderr


MAZE = ROOT / "examples/maze"


def live(source, *exchanges):
    command = [*LETTERPROOF[1:], "record", "lab/a.yaml", "--", sys.executable, str(source)]
    child = pexpect.spawn(LETTERPROOF[0], command, timeout=120, encoding="utf-8")
    for shown, typed in exchanges:
        child.expect_exact(shown)
        child.send(typed)
    child.expect_exact("Wrote lab/a.yaml")
    child.expect(pexpect.EOF)
    assert child.getecho()
    child.close()
    assert child.exitstatus == 0


def test_a_screen_is_recorded_live():
    live(MAZE / "maze.py", ("Steps: 0", "\x1b[A"), ("Steps: 0", "\x1b[B"), ("Steps: 1", "q"))
    assert written()["steps"] == yaml.safe_load((MAZE / "wall.yaml").read_text())["steps"]


def test_a_line_and_a_key_are_recorded_live():
    live(write("p.py", ANY_KEY), ("Name: ", "Ada\n"), ("Press a key", "x"))
    steps = written()["steps"]
    assert (steps[1]["input"], steps[2]["keys"]) == ("Ada", "x")


def test_a_piped_case_has_all_the_input_and_any_standard_error():
    source = """
        import sys
        lines = sys.stdin.read().splitlines()
        print(len(lines))
        sys.exit("A line is empty." if "" in lines else 0)
    """
    samples.lab_from("count.py", source)
    [step] = samples.recorded("a" * 5000 + "\nb", "--io", "pipe").steps
    assert (step.input, step.output, step.stderr) == (b"a" * 5000 + b"\nb", b"2\n", None)
    assert samples.recorded("", "--io", "pipe").steps[0].output == b"0\n"
    case = samples.recorded("a\n\n", "--io", "pipe")
    assert (case.channel, case.status, case.steps[0].stderr) == ("pipe", 1, b"A line is empty.\n")
    silent = write("count.py", source.replace('"A line is empty."', "1"))
    assert cli("check", "lab", silent).returncode == 1
