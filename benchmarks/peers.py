"""Other ways to play the same games, each set up as well as its users could.

Each function writes a script, and returns the command that checks a program with it.
"""

import json
import shutil
import sys
from pathlib import Path

from common import ROOT
from letterproof.model.transcript import End, Transcript

CHECK50 = ROOT / "build/check50/bin/check50"

# The text to expect before each line to type, the lines, the last text, and whether it then ends.
Game = tuple[list[tuple[str, str]], str, bool]

_EXPECT = """log_user 0
proc exactly {text} {
    expect -ex $text {} default {exit 1}
    if {$expect_out(buffer) ne $text} {exit 1}
}
"""
_PEXPECT = """import json, sys, pexpect
for turns, last, exits in json.load(open(sys.argv[1])):
    child = pexpect.spawn(sys.argv[2], sys.argv[3:], echo=False, encoding="utf-8")
    child.delaybeforesend = child.delayafterread = None
    child.ptyproc.delayafterclose = child.ptyproc.delayafterterminate = 0
    for text, line in [*turns, (last, None)]:
        if child.expect_exact([text.replace("\\n", "\\r\\n"), "roll: "]) and text[-6:] != "roll: ":
            sys.exit(1)
        if child.before:
            sys.exit(1)
        if line is not None:
            child.sendline(line)
    if not exits:
        child.kill(9)
    child.expect(pexpect.EOF)
    child.wait()
    child.close()
"""
_CHECK50 = """
@check50.check(compiles)
def game{number}():
    "Game {number}"
    turns, last, exits = {game!r}
    program = check50.run({run!r})
    for text, line in turns:
        program.stdout(text, regex=False, timeout=30).stdin(line, prompt=False)
    program.stdout(last, regex=False)
    program.exit() if exits else program.kill()
"""
_PIPES = """import json, os, sys
for turns, last, exits in json.load(open(sys.argv[1])):
    (their_input, typed), (printed, their_output) = os.pipe(), os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, their_input, 0), (os.POSIX_SPAWN_DUP2, their_output, 1)]
    child = os.posix_spawn(sys.argv[2], sys.argv[2:], {}, file_actions=streams)
    os.write(typed, "".join(f"{line}\\n" for _, line in turns).encode())
    for end in (their_input, their_output, typed):
        os.close(end)
    os.waitpid(child, 0)
    os.read(printed, 65536)
    os.close(printed)
"""


def as_game(transcript: Transcript) -> Game:
    texts = [step.output.decode() for step in transcript.exchanges]
    lines = [line.decode() for line in transcript.script.inputs]
    return list(zip(texts, lines, strict=False)), texts[-1], transcript.end is End.EXITS


def _saved(text: str, name: str) -> str:
    path = Path(f"{hash(text) & 0xFFFFFF}", name).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return str(path)


def tcl_expect(
    games: list[Game], run: list[str], options: str = "-nottyinit -nottycopy"
) -> list[str]:
    """These options keep `spawn` from running stty for every case."""
    script = [_EXPECT]
    for turns, last, exits in games:
        script.append(f"spawn -noecho {options} {' '.join(run)}")
        echo = ""
        for text, line in [*turns, (last, None)]:
            quoted = json.dumps((echo + text).replace("\n", "\r\n")).replace("[", r"\[")
            script += [f"exactly {quoted}"] + [f'send -- "{line}\\n"'] * (line is not None)
            echo = f"{line}\n"
        script += ["expect eof" if exits else "close", "wait"]
    return ["expect", _saved("\n".join(script), "games.exp")]


def pexpect_without_delays(games: list[Game], run: list[str]) -> list[str]:
    return [sys.executable, "-c", _PEXPECT, _saved(json.dumps(games), "games.json"), *run]


def pipes(games: list[Game], run: list[str]) -> list[str]:
    """The floor: all input at once, no terminal, no dialogue and no comparison."""
    found = shutil.which(run[0]) or run[0], *run[1:]
    saved = _saved(json.dumps(games), "games.json")
    return [sys.executable, "-I", "-S", "-c", _PIPES, saved, *found]


def check50(games: list[Game], run: list[str]) -> list[str]:
    """It waits for no prompt, and overlaps its pauses in 16 workers. It works offline."""
    head = 'import check50\n@check50.check()\ndef compiles():\n    "Built already"\n'
    checks = [
        _CHECK50.format(number=n, game=game, run=" ".join(run)) for n, game in enumerate(games)
    ]
    folder = Path(_saved(head + "".join(checks), "__init__.py")).parent
    (folder / ".cs50.yml").write_text("check50: true\n")
    return ["env", "CHECK50_WORKERS=16", str(CHECK50), "--dev", str(folder), "-o", "json"]
