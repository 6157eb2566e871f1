"""The javac that stays up gives what a cold one gives, and runs nothing of a student's."""

import os
import shlex
import signal

import pytest

from building import Work, as_files, java
from letterproof.languages.java import warm
from letterproof.languages.language import zip_behind
from letterproof.languages.preparing import BUILD_LIMITS, build, plain_program
from letterproof.model.files import File
from letterproof.sandbox.choice import BACK_ENDS, SandboxSpec, try_back_end
from letterproof.sandbox.host import Host
from letterproof.sandbox.paths import visible_paths
from support import ROOT, need

USUAL = "javac -encoding UTF-8 -proc:none -d ."
GAME = {"Game.java": java("Game", "game")}
RAW = {"Game.java": java("Game", "é", "new java.util.ArrayList().add(new Integer(1));")}
WINDOWS = {"Game.java": java("Game", "José").encode("cp1252")}
PACKAGES = {
    "shop/Game.java": "package shop;" + java("Game", "game", "Runnable r = () -> new Die() {};"),
    "shop/Die.java": "package shop; class Die { enum Face { ONE } }",
}
DEEP = "(" * 700 + "1" + ")" * 700
# Each is a command, its files, and whether the warm build counts.
BUILDS = {
    "cootie": (
        f"{USUAL} Cootie.java",
        {"Cootie.java": (ROOT / "tests/solutions/right/Cootie.java").read_text()},
        True,
    ),
    "packages": ("javac -g -d out/classes shop/Game.java", PACKAGES, True),
    "warnings": ("javac -Xlint:all Game.java", RAW, True),
    "notes": (f"{USUAL} Game.java", RAW, True),
    "a code page": ("javac -encoding Cp1252 Game.java", WINDOWS, True),
    "an old release": ("javac --release 8 Game.java", GAME, True),
    "an odd name": (f"{USUAL} 'mon été/Game.java'", {"mon été/Game.java": RAW["Game.java"]}, True),
    "a wrong encoding": (f"{USUAL} Game.java", WINDOWS, False),
    "warnings as errors": ("javac -Xlint -Werror Game.java", RAW, False),
    "a syntax error": (f"{USUAL} Game.java", {"Game.java": "class Game { int a }"}, False),
    "an unknown release": ("javac --release 99 Game.java", GAME, False),
    "a deep stack": ("javac A.java", {"A.java": f"class A {{ int a = {DEEP}; }}"}, False),
}


@pytest.fixture(scope="module")
def host():
    with sandbox("none").open() as host:
        yield host


def sandbox(name):
    view = visible_paths(["javac", "java"], system_files=["etc/java*"])
    return SandboxSpec(view) if name == "none" else try_back_end(name, view)


def built(host, command, files):
    """What a build gave, and whether it did so with no cold javac."""
    before = host.last_run
    files = files if isinstance(next(iter(files.values())), File) else as_files(files)
    return build(
        host, tuple(shlex.split(command)), files
    ), host.last_run is before and warm._compilers[host].was_warm


def warmed(host):
    need("javac")
    assert any(built(host, "javac Game.java", GAME)[1] for _ in range(18))
    return host


def cold(command, files):
    with Host() as host, pytest.MonkeyPatch.context() as patch:
        patch.setattr(warm.OneJavac, "suits", lambda *_: False)
        made, was_warm = built(host, command, files)
    assert not was_warm
    return made


def compiler_of(host):
    [runtime] = warm._compilers[host]._warm.values()
    return runtime


def suits(words, files):
    return warm.OneJavac().suits(plain_program(("javac", *words), BUILD_LIMITS, as_files(files)))


@pytest.mark.slow_except("packages", "warnings", "a syntax error")
@pytest.mark.parametrize("name", BUILDS)
def test_a_build_is_the_same_as_a_cold_one(host, name):
    command, files, counts = BUILDS[name]
    assert built(warmed(host), command, files) == (cold(command, files), counts)


def test_nothing_of_one_build_reaches_the_next(host):
    def jar(number):
        source = {"Die.java": f"public class Die {{ public static final int N = {number}; }}"}
        made, _ = built(host, "javac Die.java", source)
        return zip_behind("", {"Die.class": made.files["Die.class"].content})

    game = {"Game.java": java("Game", "game", "System.out.print(Die.N);")}
    command = "javac -cp .:die.jar Game.java"
    for content in (jar(1), jar(2)):
        files = {**game, "die.jar": content}
        assert built(warmed(host), command, files) == (cold(command, files), True)
    assert built(host, command, game)[0].outcome.error == "cannot find symbol"


@pytest.mark.parametrize(
    ("words", "files"),
    [
        ("-processor P", {}),
        ("-processorpath .", {}),
        ("-Xplugin:P", {}),
        ("-J-Xss9m", {}),
        ("@more.java", {}),
        ("-cp lib/*", {}),
        ("-cp .:/usr/share/java/a.jar", {}),
        ("-d ../tmp", {}),
        ("'a\nb.java'", {}),
        ("", {"META-INF/services/javax.annotation.processing.Processor": "P"}),
        ("", {"a.jar": zip_behind("", {"META-INF/services/com.sun.source.util.Plugin": b"P"})}),
    ],
)
def test_what_could_run_other_code_or_mean_something_else_stays_cold(words, files):
    assert suits(["Game.java"], GAME)
    assert not suits([*shlex.split(words), "Game.java"], GAME | files)


@pytest.mark.slow
def test_a_compiler_that_dies_costs_only_time(host):
    os.kill(compiler_of(warmed(host)).pid, signal.SIGKILL)
    assert built(host, "javac Game.java", GAME) == (cold("javac Game.java", GAME), False)
    warmed(host)


def test_the_answer_to_an_interrupted_build_is_not_taken_for_the_next(host, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    warmed(host)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("letterproof.sandbox.host.WarmRun.wait", interrupt)
        built(host, "javac Game.java", GAME)
    assert not built(host, "javac Game.java", {"Game.java": "class Game {"})[0].outcome.ok


@pytest.mark.slow_except("bubblewrap")
@pytest.mark.parametrize("name", [*BACK_ENDS, "none"])
def test_it_works_in_each_sandbox_and_ends_with_its_host(name):
    with sandbox(name).open() as host:
        work = Work(warmed(host), GAME)
        assert work.logged()[0] == "game\n"
        own, process = warm._compilers[host], compiler_of(host).pid
        assert own.work.read("Game.java", 9999) != GAME["Game.java"].encode()  # probed
        assert own.name == name
    assert not os.path.exists(f"/proc/{process}")
    assert not own.root.exists()
