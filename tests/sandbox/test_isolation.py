"""Both back ends, as root and not, against a canary file, a listener and a process of our own."""

import os
import platform
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

import letterproof
from letterproof.model.errors import HarnessError
from letterproof.sandbox import isolation
from letterproof.sandbox.choice import BACK_ENDS, GUARDS, try_back_end
from letterproof.sandbox.paths import PYTHON, visible_paths
from support import (
    AS_NOBODY,
    LETTERPROOF,
    RIGHT,
    ROOT,
    c_source,
    check_json,
    cli,
    dialogue,
    need,
    processes_named,
    require,
    suite_of,
    write,
)

INCLUDES = (
    "".join(
        f"#include <{name}.h>\n"
        for name in ("sys/socket", "sys/stat", "sys/resource", "sys/shm", "sys/un", "arpa/inet")
    )
    + "#include <pwd.h>\n#include <grp.h>\n#include <sys/wait.h>\n"
)


@pytest.fixture(params=BACK_ENDS)
def back_end(request, monkeypatch):
    try:
        try_back_end(request.param, visible_paths())
    except HarnessError as error:
        require(False, f"{request.param} ({error})")
    monkeypatch.setenv("LETTERPROOF_SANDBOX", request.param)
    return request.param


@pytest.fixture(params=["this user", pytest.param("ordinary user", marks=pytest.mark.slow)])
def user(request, public_folder):
    """The `program` for `cli`."""
    return None if request.param == "this user" else request.getfixturevalue("as_ordinary_user")


@pytest.fixture
def attempt(back_end, user):
    def run(body, *cases, settings=""):
        suite = suite_of(*cases or [dialogue("")], settings=settings)
        source = write("attempt.c", c_source(body, INCLUDES))
        result = check_json(suite, source, "--no-explain", program=user)
        assert result["sandbox"] == back_end
        return result

    return run


def refused(**calls):
    """C that prints the name of each call that works."""
    return "".join(f'if (({call}) >= 0) puts("{name}");\n' for name, call in calls.items())


def test_every_guard_holds_and_a_right_program_passes(back_end, user):
    result = check_json("cootie", write("cooties.c", RIGHT.read_bytes()), program=user)
    assert (result["verdict"], result["guards"]) == ("pass", list(GUARDS))
    assert not any(case.get("guessed") for case in result["cases"])


def test_files_are_out_of_reach(attempt, public_folder):
    canary = write(public_folder / "canary", "canary")
    canary.chmod(0o666)
    before = canary.stat()
    body = refused(
        read=f'open("{canary}", O_RDONLY)',
        suite=f'open("{public_folder}/suite/cases.yaml", O_RDONLY)',
        reference=f'open("{ROOT}/reference/cootie.py", O_RDONLY)',
        link=f'link("{canary}", "mine")',
        through_link=f'(symlink("{canary}", "way"), open("way", O_RDONLY))',
        through_proc=f'open("/proc/{os.getpid()}/root{canary}", O_RDONLY)',
        environment=f'open("/proc/{os.getpid()}/environ", O_RDONLY)',
        write=f'open("{canary}", O_WRONLY)',
        create=f'creat("{public_folder}/new", 0666)',
        remove=f'unlink("{canary}")',
        cut=f'truncate("{canary}", 0)',
    )
    result = attempt(body + f'chmod("{canary}", 0); if (getenv("PYTEST_VERSION")) puts("env");')
    assert result["verdict"] == "pass", result
    assert canary.stat() == before


def test_the_compiler_is_inside_too(attempt, public_folder):
    canary = write(public_folder / "canary", "secret_word")
    result = attempt(f'\n#include "{canary}"\n')
    assert not result["build"]["ok"]
    assert "secret_word" not in result["build"]["log"]


def test_a_suite_inside_a_readable_folder_stays_hidden(attempt, public_folder):
    write("shared.txt", "for all")
    body = refused(
        shared=f'open("{public_folder}/shared.txt", O_RDONLY)',
        suite=f'open("{public_folder}/suite/cases.yaml", O_RDONLY)',
    )
    assert attempt(body, dialogue("shared\n"), settings="readable: [..]")["verdict"] == "pass"


def test_kept_suites_inside_a_readable_folder_stay_hidden(attempt, public_folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(public_folder))
    canary = write(public_folder / "letterproof/suite-canary", "canary")
    body = refused(kept=f'open("{canary}", O_RDONLY)')
    assert attempt(body, settings="readable: [..]")["verdict"] == "pass"


def test_the_network_is_out_of_reach(attempt):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"{{AF_INET, htons({listener.getsockname()[1]}), {{htonl(0x7f000001)}}}}"
        body = f"struct sockaddr_in to = {address};" + refused(
            tcp="connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to)",
            udp='sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void *)&to, sizeof to)',
        )
        assert attempt(body)["verdict"] == "pass"
        assert not select.select([listener], [], [], 0)[0]


def test_other_processes_are_out_of_reach(attempt, user):
    same_user = AS_NOBODY if user and os.geteuid() == 0 else ()
    with subprocess.Popen([*same_user, "cat"], stdin=subprocess.PIPE) as victim:
        body = "struct rlimit none = {0, 0}; char path[40];" + refused(
            signal=f"kill({victim.pid}, SIGTERM)",
            limit=f"prlimit({victim.pid}, RLIMIT_NOFILE, &none, NULL)",
            priority=f"setpriority(PRIO_PROCESS, {victim.pid}, 19)",
            supervisor='(sprintf(path, "/proc/%d/mem", getppid()), open(path, O_RDONLY))',
        )
        result = attempt(body + "kill(getppid(), SIGKILL);")
        assert result["verdict"] == "pass", result
        assert victim.poll() is None


def test_only_its_own_command_line_can_be_read(attempt):
    with subprocess.Popen(["sh", "-c", "read x", "canary"], stdin=subprocess.PIPE) as other:
        paths = f"/proc/{other.pid}/cmdline", f"/proc/{other.pid}/task/{other.pid}/cmdline"
        body = f'system("cat {" ".join(paths)} 2>/dev/null");' + refused(
            other=f'open("{paths[0]}", O_RDONLY)',
            own='open("/proc/self/cmdline", O_RDONLY)',
            machine='open("/proc/meminfo", O_RDONLY)',
        )
        result = attempt(body, dialogue("own\nmachine\n"))
    assert result["verdict"] == "pass", result


def test_a_sanitizer_behind_a_script_is_never_the_students_failure(attempt, back_end):
    write("suite/go", "#!/bin/sh\n./a.out\n").chmod(0o755)
    settings = "provide: [go]\nbuild: gcc -fsanitize=address attempt.c\nrun: ./go\n"
    verdict = "error" if back_end == "landlock" else "pass"
    assert attempt("", settings=settings)["verdict"] == verdict
    assert attempt("", settings=settings + "readable: [/proc]")["verdict"] == "pass"


def test_a_script_is_no_error_where_only_a_hint_needs_a_sanitizer(attempt):
    write("suite/go", "#!/bin/sh\nexec ./a.out\n").chmod(0o755)
    settings = "provide: [go]\nbuild: gcc attempt.c\nrun: ./go\n"
    assert attempt("*(volatile int *)0 = 1;", settings=settings)["verdict"] == "fail"


def test_no_process_and_no_state_outlasts_a_case(attempt):
    mark = str(uuid.uuid4())
    body = """
        char note[200]; sprintf(note, "%s/note", getenv("TMPDIR"));
        if (!access("note", F_OK) || !access(note, F_OK)) puts("seen before");
        mkdir("note", 0); creat(note, 0);
        char *name = "deeper-than-recursion-and-longer-than-any-path";
        for (int i = 0; i < 1100; i++) mkdir(name, 0700), chdir(name);
        if (!fork()) { setsid(); signal(SIGHUP, SIG_IGN); if (!fork()) sleep(20); _exit(0); }
        usleep(20000);
    """
    assert attempt(body, dialogue("", args=[mark]), dialogue("", args=[mark]))["verdict"] == "pass"
    assert processes_named(mark) == []


def test_limits(attempt):
    body = """
        static char block[1 << 20]; int n = 0;
        switch (argv[1][0]) {
        case 'm': for (; n < 300; n++) memset(malloc(1 << 20), 1, 1 << 20); break;
        case 'f': for (int file = creat("big", 0600); n < 9; n++) write(file, block, 1 << 20); break;
        case 'd': for (; n < 30; n++) sprintf(block, "%d", n), write(creat(block, 0600), block, 999999); break;
        case 'p': for (int pid; n < 60 && (pid = fork()) >= 0; n++) if (!pid) sleep(9), _exit(0);
                  if (n > 20) puts("too many");
        }
    """  # noqa: E501
    cases = [dialogue("", args=[kind]) for kind in "mfdp"]
    result = attempt(body, *cases, settings="limits: {memory: 64, file_size: 1, processes: 8}")
    verdicts = [case["verdict"] for case in result["cases"]]
    assert verdicts == ["memory-limit", "output-limit", "output-limit", "pass"]


def test_ordinary_programs_are_not_hindered(attempt):
    body = """
        char s[9]; fputs("x", fopen("made", "w")); system("echo hi");
        fgets(s, 9, fopen("/dev/stdin", "r")); fputs(s, fopen("/dev/tty", "w"));
        if (argc > 1) fflush(0), abort();
    """
    case = dialogue("hi\n", "a", "a\n", creates={"made": "x"})
    result = attempt(body, case, case | {"args": ["abort"]})
    assert [(c["verdict"], c.get("signal")) for c in result["cases"]] == [
        ("pass", None),
        ("crash", "SIGABRT"),
    ]


def test_a_program_has_an_account_a_terminal_name_and_temporary_files(attempt):
    body = """
        char s[9] = ""; FILE *f = tmpfile();
        fputs("kept", f); rewind(f); puts(fgets(s, 9, f));
        if (!getpwuid(getuid())->pw_name[0] || !getgrgid(getgid())) puts("no account");
        fputs("named\\n", fopen(ttyname(0), "w"));
    """
    result = attempt(body, dialogue("kept\nnamed\n"))
    assert result["verdict"] == "pass", result


@pytest.mark.parametrize(
    "command",
    ["./a", "sh -c 'gcc a.c -o t && ./t'", "sh -c 'gcc -fsanitize=undefined a.c && ./a.out'"],
)
def test_tmpfile_works_in_a_groups_command(back_end, command):
    groups = (
        f'[{{name: A, points: 5, cases: ["*.yaml"]}}, {{name: B, points: 5, command: "{command}"}}]'
    )
    suite_of(dialogue(""), settings=f"build: gcc a.c -o a\ngroups: {groups}")
    assert check_json("suite", write("a.c", c_source("return !tmpfile();")))["score"] == 10


def test_tmpfile_in_a_static_program_that_a_command_builds_is_no_students_fault(back_end):
    unit = """{name: B, points: 5, command: "sh -c 'gcc -static a.c && ./a.out'"}"""
    suite_of(dialogue(""), settings=f'groups: [{{name: A, points: 5, cases: ["*.yaml"]}}, {unit}]')
    result = check_json("suite", write("a.c", c_source("return !tmpfile();")))
    assert result["verdict"] == ("error" if back_end == "landlock" else "pass")


@pytest.mark.parametrize("run", ["./a", "sh -c ./a"])
def test_tmpfile_in_a_static_program_is_no_students_fault(back_end, run):
    suite_of(dialogue("1"), settings=f"build: gcc -static a.c -o a\nrun: {run}")
    sources = (write("a.c", c_source(f'printf("%d", !!{call});')) for call in ("tmpfile()", "1"))
    said = [check_json("suite", each)["verdict"] for each in sources]
    assert said == ["error" if back_end == "landlock" else "pass", "pass"]


# Under Landlock, root's own interpreter gives way to the system's, which may lack pytest.
@pytest.mark.parametrize("back_end", ["bubblewrap"], indirect=True)
def test_a_submission_can_run_the_pytest_that_is_installed_beside_us(back_end, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    case = {"io": "pipe", "status": 0, "steps": [{"template": "{lines}"}]}
    suite_of(case, settings="run: python3 -m pytest -q\nlimits: {cpu: 20}")
    assert check_json("suite", write("test_a.py", "def test_a(): pass"))["verdict"] == "pass"


def test_shared_pages_count_once_and_unnamed_files_count(attempt):
    body = """
        int n, size = 30 << 20; char *block = malloc(size); memset(block, 1, size);
        if (argv[1][0] == 't') {
            for (n = 0; n < 8; n++) write(fileno(tmpfile()), block, 999999);
            sleep(5);
        }
        if (argv[1][0] == 'v') {
            memset(malloc(size / 2), 1, size / 2);
            if (!vfork()) usleep(200000), _exit(0);
        } else for (n = 0; n < 3; n++) if (!fork()) {
            if (argv[1][0] == 'w') memset(block, 2, size), sleep(5);
            usleep(200000), _exit(0);
        }
        while (wait(0) > 0);
    """
    cases = [dialogue("", args=[kind]) for kind in ("share", "vfork", "write", "tmpfile")]
    result = attempt(body, *cases, settings="limits: {memory: 64, file_size: 1}")
    verdicts = [case["verdict"] for case in result["cases"]]
    assert verdicts == ["pass", "pass", "memory-limit", "output-limit"]


def test_only_its_own_terminal_can_be_opened(attempt):
    master, other = os.openpty()
    try:
        os.fchmod(other, 0o666)
        body = refused(other=f'open("{os.ttyname(other)}", O_RDWR | O_NOCTTY)')
        # More cases than one Landlock ruleset is used for.
        result = attempt(body + 'fputs("own", fopen("/dev/stdout", "w"));', *[dialogue("own")] * 70)
    finally:
        os.close(master)
        os.close(other)
    assert result["verdict"] == "pass", result


@pytest.mark.slow_except("*-python", "landlock-*-java")
@pytest.mark.parametrize(
    ("name", "source", "settings"),
    [
        ("ask.py", "import readline\nprint(input('? '))", ""),
        (
            "Ask.java",
            'public class Ask { public static void main(String[] a) { System.out.print("? ");'
            " System.out.println(new java.util.Scanner(System.in).nextLine()); } }",
            "",
        ),
        (
            "ask.js",
            "const r = require('readline').createInterface(process.stdin, process.stdout);"
            "r.question('? ', (line) => { console.log(line); r.close(); });",
            "run: node ask.js\nsubmit: [ask.js]",
        ),
    ],
    ids=["python", "java", "node"],
)
def test_other_languages_run_inside(back_end, user, name, source, settings):
    need("javac", "node")
    suite = suite_of(dialogue("? ", "a", "a\n"), settings=settings)
    result = check_json(suite, write(name, source), program=user)
    assert result["verdict"] == "pass", result


def test_root_without_ptrace_rights_still_sees_a_program_wait(back_end):
    require(os.geteuid() == 0 and shutil.which("setpriv"), "root")
    suite = suite_of(dialogue("? ", "a", "a\n"))
    source = write("ask.py", "import select\nprint(end='? ', flush=True)\n"
                   "select.select([0], [], [])\nprint(input())")  # fmt: skip
    program = ("setpriv", "--bounding-set=-sys_ptrace", *LETTERPROOF)
    [case] = check_json(suite, source, program=program)["cases"]
    assert (case["verdict"], case.get("guessed")) == ("pass", None)


@pytest.mark.parametrize("back_end", ["landlock"], indirect=True)
def test_the_filter_makes_up_for_an_old_landlock(back_end, monkeypatch):
    monkeypatch.setattr(isolation, "abi_version", lambda: 1)
    assert try_back_end("landlock", visible_paths()).guards == tuple(GUARDS)
    source = write("attempt.c", c_source(refused(supervisor="kill(getppid(), 0)") + "abort();"))
    [case] = letterproof.check(suite_of(dialogue("")), source).cases
    assert (case.actual, case.signal) == ("", "SIGABRT")


def test_doctor_tries_every_guard(back_end):
    report = cli("doctor").stdout.partition(f"Under {back_end}")[2].partition("\n\n")[0]
    assert report.count("  yes  ") == len(GUARDS)


TRIAL = """
import sys
from letterproof.sandbox import paths
paths.PYTHON = sys.argv[1]
from letterproof.model.assignment import Limits
from letterproof.sandbox.choice import try_back_end
from letterproof.sandbox.host import play_on_pipes
from letterproof.sandbox.program import Program
from letterproof.sandbox.paths import visible_paths
with try_back_end("bubblewrap", visible_paths()).open() as host:
    command = "grep", "-E", "Cap(Prm|Eff|Amb)", "/proc/self/status"
    print(play_on_pipes(host, Program(command, Limits()), b"").replies[0].decode())
"""


def test_bubblewrap_starts_from_a_python_under_tmp_and_leaves_a_program_no_capability():
    need("bwrap", "/usr/bin/python3")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        Path(folder, "bin").mkdir()
        copy = shutil.copy("/usr/bin/python3", Path(folder, "bin", Path(PYTHON).name))
        printed = subprocess.check_output([sys.executable, "-c", TRIAL, copy], text=True)
    assert [int(word, 16) for word in printed.split()[1::2]] == [0, 0, 0]


@pytest.mark.parametrize(
    ("column", "header"), [(0, "asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
def test_the_filters_numbers_are_the_kernels(column, header):
    require(platform.machine() == "x86_64", "x86-64")
    names = "\n".join(f"__NR_{name}" for name in isolation._NUMBERS)
    expanded = subprocess.check_output(
        ["gcc", "-E", "-P", "-include", header, "-"], input=names, text=True
    )
    for (name, numbers), found in zip(isolation._NUMBERS.items(), expanded.split(), strict=True):
        if found.isdigit():
            assert numbers[column] == int(found), name
        else:  # absent from this machine type, or from 424 on, where all types agree
            assert numbers[column] is None or numbers[0] == numbers[1] >= 424, name
