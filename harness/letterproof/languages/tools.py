"""Running a compiler, under limits like any other program."""

import re
import shlex

from letterproof.model.assignment import MB, Command, Files, Limits
from letterproof.model.errors import HarnessError
from letterproof.model.recording import Ending, Recording
from letterproof.model.results import Build
from letterproof.model.text import decode
from letterproof.sandbox.host import Host
from letterproof.sandbox.pipes import play_on_pipes
from letterproof.sandbox.program import Program

BUILD_LIMITS = Limits(
    cpu=30, wall=60, memory=2048 * MB, output=4 * MB, file_size=64 * MB, processes=512
)
_LONGEST_LOG = 8000
_STOPPED = {
    Ending.CPU_LIMIT: "took too long",
    Ending.WALL_LIMIT: "took too long",
    Ending.OUTPUT_LIMIT: "printed too much",
    Ending.FILE_LIMIT: "wrote too large a file",
    Ending.MEMORY_LIMIT: "used too much memory",
}
_versions: dict[str, str] = {}


def run_tool(host: Host, command: Command, files: Files) -> Recording:
    recording = play_on_pipes(host, Program(command, BUILD_LIMITS, files), b"", merge=True)
    if recording.ending is Ending.STARVED:
        raise HarnessError(f"the machine was too busy to run {command[0]}", "Try again.")
    return recording


def succeeded(recording: Recording) -> bool:
    return recording.ending is Ending.EXITED and recording.status == 0


def build(host: Host, command: Command, files: Files) -> tuple[Build, Files]:
    """The outcome, and the folder's files after a build that worked."""
    recording = run_tool(host, command, files)
    log = decode(recording.replies[0]).replace(f"{host.seen_as(host.work)}/", "")
    log = re.sub(rf"{re.escape(host.seen_as(host.temporary))}/cc\w+\.", "temporary.", log)
    if len(log) > _LONGEST_LOG:
        log = _cut(log)
    if recording.ending in _STOPPED:
        log += f"\nThe build {_STOPPED[recording.ending]} and was stopped.\n"
    outcome = Build(succeeded(recording), log, shlex.join(command))
    return outcome, host.work.snapshot() if outcome.ok else {}


def _cut(log: str) -> str:
    """Keep the start, or if warnings fill it, the first error."""
    error = log.find("error", 0)
    start = log.rfind("\n", 0, error) + 1 if error > _LONGEST_LOG // 2 else 0
    return ("[…]\n" if start else "") + log[start : start + _LONGEST_LOG] + "\n[…]\n"


def tool_version(host: Host, tool: str) -> str | None:
    path = host.find(tool)
    if not path.startswith("/"):
        return None
    if path not in _versions:
        recording = run_tool(host, (tool, "--version"), {})
        first_line = decode(recording.replies[0]).partition("\n")[0]
        _versions[path] = first_line if succeeded(recording) else ""
    return _versions[path] or None
