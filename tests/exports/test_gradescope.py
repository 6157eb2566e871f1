"""The autograder, run in Gradescope's layout, where letterproof is not installed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from exports.labs import DOUBLE, HEADER
from letterproof.exports.autograder import OVERHEAD, _TimedHost, main
from letterproof.model.errors import HarnessError
from letterproof.sandbox.choice import choose
from letterproof.sandbox.paths import visible_paths
from support import ROOT, c_source, cli, dialogue, need, require, suite_of, write


@pytest.fixture(scope="module")
def python_310():
    """The folder of a bare Python 3.10."""
    places = (*ROOT.glob("build/python3.10/bin"), *Path.home().glob(".pyenv/versions/3.10*/bin"))
    for python in filter(None, (*(p / "python3" for p in places), shutil.which("python3.10"))):
        if subprocess.run([python, "-V"], capture_output=True, check=False).returncode == 0:
            return Path(python).resolve().parent
    return require(False, "Python 3.10")


@pytest.fixture(params=["sandbox", "no sandbox"])
def autograder(request, suite, python_310, public_folder):
    require(os.geteuid() == 0, "root")
    need("unzip")
    system = {"PATH": "/usr/bin:/bin"}  # or setup.sh would really install another compiler
    assert cli("export", "gradescope", suite, "--out", "grader.zip", env=system).returncode == 0
    Path("autograder/submission").mkdir(parents=True)
    subprocess.run(["unzip", "-q", "grader.zip", "-d", "autograder/source"], check=True)
    shutil.copy("autograder/source/run_autograder", "autograder")
    environment = {"PATH": f"{python_310}:/usr/bin:/bin"}
    if request.param == "no sandbox":
        write("broken/bwrap", "#!/bin/sh\nexit 1\n").chmod(0o755)
        environment = {"PATH": f"{public_folder}/broken:{environment['PATH']}"}
        environment["LETTERPROOF_SANDBOX"] = "bubblewrap"
    # This Python cannot load the zip's parser, so pip fetches one, with the machine's settings.
    subprocess.run(["bash", "autograder/source/setup.sh"], env=os.environ | environment, check=True)

    def run(body):
        write("autograder/submission/twice.c", c_source(body, HEADER))
        subprocess.run(["./run_autograder"], cwd="autograder", env=environment, check=True)
        return json.loads(Path("autograder/results/results.json").read_text())

    run.sandbox = choose(visible_paths()).name if request.param == "sandbox" else "other-user"
    return run


def test_gradescope_scores_and_hides(autograder):
    right = autograder(DOUBLE)
    assert (right["score"], right["output_format"]) == (10, "text"), right
    assert right["extra_data"]["sandbox"] == autograder.sandbox
    assert [(t["name"], t["status"], t["score"]) for t in right["tests"]] == [
        ("One", "passed", 5),
        ("Hidden case 1", "passed", 5),
    ]
    wrong = autograder(DOUBLE + 'printf("%d", n);')
    assert (wrong["score"], "^ column" in wrong["tests"][0]["output"]) == (0, True)
    assert not any(word in json.dumps(wrong) for word in ("48613", "97226"))


def test_gradescope_keeps_a_submission_from_root_the_suite_and_the_results(
    autograder, public_folder
):
    root = public_folder / "autograder"
    attempts = f"""
        if (!getuid() || !geteuid() || !setuid(0)) puts("root");
        if (fopen("{root}/source/suite/cases.yaml", "r")) puts("suite");
        if (fopen("{root}/results/results.json", "r+")) puts("results");
        kill(getppid(), SIGKILL);
    """
    assert autograder(attempts + DOUBLE)["score"] == 10


def test_gradescope_always_gets_a_results_file(autograder):
    shutil.rmtree("autograder/source/tool/tree_sitter")
    assert autograder(DOUBLE)["extra_data"]["verdict"] == "error"
    shutil.rmtree("autograder/source/tool/yaml")
    results = autograder(DOUBLE)
    assert (results["extra_data"]["verdict"], "not your grade" in results["output"]) == (
        "error",
        True,
    )


ECHO = "import sys, time\nprint(sys.argv[1])\n"
SYSTEM = "/usr/bin:/bin"


def unpacked(*flags, env=None):
    done = cli("export", "gradescope", "suite", "--out", "grader.zip", *flags, env=env)
    assert done.returncode == 0, done.stderr
    ZipFile("grader.zip").extractall("autograder/source")
    return done


def on_image(script, **stand_ins):
    """Run a script where these tools come first. apt-get only notes what it is asked."""
    stand_ins = {"apt-get": f'echo "$@" >>{Path.cwd()}/asked', "add-apt-repository": ""} | stand_ins
    for name, body in stand_ins.items():
        write(f"image/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)
    command, path = ["sh", f"autograder/source/{script}"], f"{Path.cwd()}/image:{SYSTEM}"
    return subprocess.run(command, env={"PATH": path}, capture_output=True, text=True)


def results():
    return json.loads(Path("autograder/results/results.json").read_text())


@pytest.mark.slow_except("hi.c-*")
@pytest.mark.parametrize(
    ("name", "tool", "package"),
    [("hi.c", "gcc", "g++-{}"), ("Hi.java", "javac", "openjdk-{}-jdk-headless")],
)
def test_the_image_gets_the_authors_version(name, tool, package, public_folder):
    require(Path("/usr/bin", tool).exists() and Path("/etc/debian_version").exists(), "Debian")
    java = 'class Hi { public static void main(String[] a) { System.out.println("Hi"); } }'
    source = c_source('puts("Hi");') if tool == "gcc" else java
    write(f"suite/{name}", source)
    write(f"autograder/submission/{name}", source)
    suite_of(dialogue("Hi\n"), settings=f"sample: {name}")
    unpacked(env={"PATH": SYSTEM})
    [(named, version)] = json.loads(ZipFile("grader.zip").read("autograder.json"))[
        "versions"
    ].items()
    assert named == tool
    older = {tool: f"echo '{tool} (Old) 1.0'"}
    on_image("run_autograder", **older)
    assert results()["extra_data"]["verdict"] == "error"
    done = on_image("setup.sh", **older)
    assert done.returncode == 0, done.stderr
    assert package.format(version) in Path("asked").read_text().split()
    assert not Path("autograder/source/solutions").exists()
    on_image("run_autograder", **older)
    assert results()["score"] == 100


def test_a_version_that_cannot_be_had_fails_the_build():
    suite_of(dialogue(""), settings="submit: [a.c]")
    unpacked("--install", "g++-99")
    done = on_image("setup.sh", **{"apt-get": 'case "$*" in *-99) exit 1; esac'})
    assert (done.returncode, "this image has no g++-99" in done.stderr) == (1, True)


@pytest.mark.parametrize("key", ["sample: hi.py", "reference: python3 hi.py"])
def test_the_build_fails_if_the_solution_does_not_pass_there(key, public_folder):
    only_here = write("library/word", "Hi")
    write("suite/hi.py", f"print(open({str(only_here.absolute())!r}).read())")
    suite_of(dialogue("Hi\n"), settings=f"{key}\nreadable: [../library]")
    unpacked(env={"PATH": SYSTEM})
    only_here.unlink()
    command = sys.executable, "-I", "-S", "autograder/source/tool", "autograder", "--image"
    done = subprocess.run(command, env={"PATH": SYSTEM}, capture_output=True, text=True)
    assert (done.returncode, "the solution does not pass" in done.stderr) == (1, True)
    assert "FileNotFoundError" in done.stderr


def graded(source, monkeypatch, name="a.py"):
    write(f"autograder/submission/{name}", source)
    monkeypatch.setattr(sys, "argv", ["tool", str(Path("autograder").absolute())])
    main()
    return results()


@pytest.mark.parametrize("scoring", ["weighted", "by-mistake"])
def test_at_the_deadline_what_was_judged_counts(scoring, monkeypatch, public_folder):
    cases = [dialogue(f"{word}\n", args=[word], name=word) for word in ("a", "b", "slow", "d")]
    suite_of(*cases, settings=f"submit: [a.py]\nscoring: {scoring}")
    unpacked()
    start = _TimedHost.start

    def with_deadline(host, program, *rest):
        if "slow" in program.command:
            host._stop()
        return start(host, program, *rest)

    monkeypatch.setattr(_TimedHost, "start", with_deadline)
    found = graded(ECHO, monkeypatch)
    assert (found["score"], found["extra_data"]["verdict"]) == (50, "error")
    assert all(text in found["output"] for text in ("not your grade", "ran out of time"))
    assert [test.get("status") for test in found["tests"]] == ["passed", "passed", None, None]


@pytest.mark.parametrize(("errors", "score", "verdict"), [(2, 100, "pass"), (9, 0, "error")])
def test_an_error_counts_only_when_it_repeats(errors, score, verdict, monkeypatch, public_folder):
    suite_of(dialogue("a\n", args=["unlucky"]), settings="submit: [a.py]")
    unpacked()
    start, failures = _TimedHost.start, [HarnessError("the supervisor died")] * errors

    def failing(host, program, *rest):
        if "unlucky" in program.command and failures:
            raise failures.pop()
        return start(host, program, *rest)

    monkeypatch.setattr(_TimedHost, "start", failing)
    found = graded("print('a')", monkeypatch)  # each try plays the case in two stages
    assert (found["score"], found["extra_data"]["verdict"]) == (score, verdict)


def test_no_points_stand_until_the_memory_rule_is_checked(monkeypatch, public_folder):
    suite_of(dialogue(""), settings="submit: [a.c]\nrules: [no-memory-errors]")
    unpacked()
    start, meanwhile = _TimedHost.start, []

    def with_deadline(host, program, *rest):
        if program.limits.sanitized:
            meanwhile.append(results())  # which stand if the container is killed
            host._stop()
        return start(host, program, *rest)

    monkeypatch.setattr(_TimedHost, "start", with_deadline)
    last = graded(c_source("char *volatile lost = malloc(9); lost = 0;"), monkeypatch, "a.c")
    for found in (meanwhile[0], last):
        assert (found["score"], found["extra_data"]["verdict"]) == (0, "error")
        assert all(text in found["output"] for text in ("not your grade", "could not be checked"))
        assert [test["status"] for test in found["tests"]] == ["passed"]


def test_a_program_that_outgrows_a_small_container_is_not_failed(monkeypatch, public_folder):
    suite_of(*(dialogue(f"{n}\n", args=[n]) for n in ("1", "100")), settings="submit: [a.py]")
    unpacked()
    limit = write("memory.max", str(OVERHEAD + (50 << 20)))
    monkeypatch.setattr("letterproof.exports.autograder._MEMORY_FILES", [limit])
    found = graded(ECHO + "block = b'x' * (int(sys.argv[1]) << 20)", monkeypatch)
    assert (found["score"], found["extra_data"]["verdict"]) == (50, "error")
    assert "less memory" in found["output"]
