"""The tutorial's commands run, and print what it shows."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from support import ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text()


def commands():
    for block in re.findall(r"(?s)```console\n(.*?)```", PAGE):
        for piece in re.split(r"(?m)^\$ ", block)[1:]:
            command, _, shown = piece.partition("\n")
            yield command, shown


def as_pattern(shown):
    """A line of … stands for any lines, and the sandbox is whichever this machine has."""
    return re.escape(shown).replace("…\\\n", "(?s:.*)").replace("bubblewrap", r"\w+")


def test_each_command_prints_what_the_page_shows(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    Path("examples").symlink_to(ROOT / "examples")
    *steps, (review, _) = commands()
    for command, shown in steps:
        words = shlex.split(command)
        if words[0] == "cd":
            monkeypatch.chdir(words[1])
            continue
        # A budget in place of the time limit, which a busy machine could reach.
        words += ["--budget", "3000"] * ("explore" in words)
        done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        printed = re.sub(r"(?m) +$", "", done.stdout)
        assert re.fullmatch(as_pattern(shown), printed), f"{command}\n{printed}{done.stderr}"
    with subprocess.Popen([*shlex.split(review), "--no-browser"], stdout=subprocess.PIPE) as app:
        try:
            assert app.stdout.readline().startswith(b"http://127.0.0.1:")
        finally:
            app.terminate()
