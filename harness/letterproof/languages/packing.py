"""A program as one executable file that holds none of its source."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from letterproof.model.assignment import Command


@dataclass(frozen=True)
class Packed:
    content: bytes
    before: Command = ()  # the words before the file's path, in a command that runs it
    after: Command = ()
    reveals: str = ""  # what a reader can still learn from it, if more than from machine code


def zip_behind(header: str, members: Mapping[str, bytes]) -> bytes:
    """A script that is also a zip, since a zip is read from its end."""
    stream = io.BytesIO()
    stream.write(header.encode())
    folders = {name[: end + 1] for name in members for end, c in enumerate(name) if c == "/"}
    with ZipFile(stream, "w") as archive:
        for name, content in sorted({**dict.fromkeys(folders, b""), **members}.items()):
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return stream.getvalue()
