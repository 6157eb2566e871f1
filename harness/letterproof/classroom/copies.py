"""Each student's files under their real names, for staff to read."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from letterproof.model.assignment import Files
from letterproof.model.digest import digest
from letterproof.model.files import NO_ROOM, RESULTS_MARK, write_whole
from letterproof.model.submission import is_litter
from letterproof.sandbox.folder import remove_tree

_EDITED = "edited-copies"


def lay_out(out: Path, key: str, files: Files) -> Path | None:
    """In submissions/KEY. If someone has edited that copy, returns where the edit was moved."""
    folder, stamp = out / "submissions" / key, out / RESULTS_MARK / "copies" / key
    contents, kept = digest(files).encode(), None
    with suppress(FileNotFoundError):
        laid_from, _, as_laid = stamp.read_bytes().partition(b" ")
        if folder.is_dir() and as_laid and as_laid != _contents_of(folder):
            (out / _EDITED).mkdir(exist_ok=True)
            kept = folder.rename(tempfile.mkdtemp(prefix=f"{key[:50]}-", dir=out / _EDITED))
        elif folder.is_dir() and as_laid and laid_from == contents:
            return None
    stamp.unlink(missing_ok=True)
    if folder.exists():
        remove_tree(folder)
    folder.mkdir(parents=True)
    for name, file in files.items():
        try:
            if name.endswith("/"):
                (folder / name).mkdir(parents=True, exist_ok=True)
            else:
                write_whole(folder / name, file.content)
        except OSError as error:  # a name that this disk cannot hold costs only the copy
            if error.errno in NO_ROOM:
                raise
    write_whole(stamp, contents + b" " + _contents_of(folder))
    return kept


def _contents_of(folder: Path) -> bytes:
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names if not is_litter(name)):
            with suppress(OSError):
                found[str(path.relative_to(folder))] = path.read_bytes() if path.is_file() else b""
    return digest(found).encode()
