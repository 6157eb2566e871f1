"""Pairs of submissions that are much alike, found with copydetect. No score depends on it."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from letterproof.model.assignment import Files
from letterproof.model.errors import InputError
from letterproof.model.files import encoding_of, read_bytes, write_whole
from letterproof.model.roster import SimilarPair
from letterproof.reports.similar_page import similar_page

MOST_PAIRS = 50
_MOST_CODE = 200_000  # bytes for each student, since tokenizing is slow


def require_detector() -> None:
    if not find_spec("copydetect"):
        raise InputError(
            "--similarity needs copydetect, which is not installed",
            'Install the "similarity" extra: pip install ".[similarity]" in the source folder.',
        )


def find_similar(
    out: Path, files: Mapping[str, Sequence[str]], provided: Files
) -> list[SimilarPair]:
    """The closest pairs, closest first, each with a page under `out`/similarity."""
    require_detector()
    from letterproof.classroom import fingerprints  # needs the extra

    def sources(key: str) -> dict[str, str]:
        names = [name for name in files[key] if fingerprints.language_of(name)]
        return _read(out / "submissions" / key, names)

    keys = list(files)
    boilerplate = {name: _text(file.content[:_MOST_CODE]) for name, file in provided.items()}
    matches = fingerprints.closest_pairs(map(sources, keys), boilerplate, MOST_PAIRS)
    pairs = []
    for number, match in enumerate(matches, 1):
        both = keys[match.first], keys[match.second]
        pair = SimilarPair(*both, match.share, f"similarity/pair-{number}.html")
        sides = [(key, fingerprints.listings(sources(key), match.shared)) for key in both]
        write_whole(out / pair.page, similar_page(pair.share, *sides))
        pairs.append(pair)
    for stale in set(out.glob("similarity/pair-*.html")) - {out / pair.page for pair in pairs}:
        stale.unlink()
    return pairs


def _read(folder: Path, names: Sequence[str]) -> dict[str, str]:
    sources = {}
    room = _MOST_CODE
    for name in names:
        try:
            content = read_bytes(folder / name, room)
        except InputError:  # too large or unreadable, which must not stop the others
            continue
        room -= len(content)
        sources[name] = _text(content)
    return sources


def _text(content: bytes) -> str:
    text = content.decode(encoding_of(content), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
