"""Reading what AddressSanitizer and UndefinedBehaviorSanitizer print."""

import re
from collections.abc import Callable
from dataclasses import dataclass

FRAME_FORMAT = "@frame %n %p %l %s @in %f"
_FRAME = re.compile(r"(?m)^@frame (\d{1,4}) (0x[0-9a-f]+) (\d{1,9}) (.{0,4096}?) @in (.*)")
_START = re.compile(r"ERROR: AddressSanitizer: |: runtime error: ")
_FATAL = ("SEGV", "BUS", "FPE", "ABRT", "ILL", "stack-overflow")


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    address: int


@dataclass(frozen=True)
class Report:
    text: str  # from the name of the error on
    own: tuple[Frame, ...]  # in the student's files, innermost first
    called: tuple[str, ...]  # the functions entered from the first of those, innermost first
    paths: tuple[str, ...]  # of every frame that has a line

    @property
    def is_leak(self) -> bool:
        return self.heading == "leak"

    @property
    def heading(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def fatal(self) -> bool:
        return self.text.startswith(_FATAL)

    @property
    def site(self) -> tuple[str, int] | None:
        return (self.own[0].file, self.own[0].line) if self.own else None

    @property
    def writes(self) -> bool:
        return bool(re.search(r"WRITE (of size|memory access)", self.text))


def reports_in(output: str, own_file: Callable[[str], str | None]) -> list[Report]:
    """`own_file` gives the student's name for a path, if the file is theirs."""
    return [_report(text, own_file) for text in _START.split(output)[1:]]


def _report(text: str, own_file: Callable[[str], str | None]) -> Report:
    own: list[Frame] = []
    called: list[str] = []
    paths: list[str] = []
    for index, (number, address, line, path, function) in enumerate(_FRAME.findall(text)):
        if index and number == "0":  # a second stack says where the memory came from
            break
        paths += [path] * bool(int(line))
        if int(line) and (file := own_file(path)):
            own.append(Frame(file, int(line), function, int(address, 16)))
        elif not own:
            called.append(function)
    return Report(text, tuple(own), tuple(called), tuple(paths))
