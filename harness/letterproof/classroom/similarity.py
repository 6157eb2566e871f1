"""Clusters of submissions that are much alike, found with copydetect. No score depends on it.

Once --out has a similarity folder, every run keeps it true. Reading it needs no detector.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from letterproof.classroom.outputs import Work, store_of
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import Files, read_bytes, text_of, write_whole
from letterproof.model.results import Cluster, SimilarPair, clusters_of
from letterproof.reports.pages import Pane, panes, render

MOST_PAGES = 50
_MOST_CODE = 200_000  # bytes for each student, since tokenizing is slow
_FOLDER = "similarity"
_PAIRS = "similar/pairs"  # in the store: a digest of what was searched, and the pairs


def require_detector() -> None:
    """Raise InputError, with how to install it, unless copydetect is there."""
    if not find_spec("copydetect"):
        raise InputError(
            "--similarity needs copydetect, which is not installed",
            'Install the "similarity" extra: pip install ".[similarity]" in the source folder.\n'
            "To stop looking for similar work, add --forget.",
        )


def was_asked_for(out: Path) -> bool:
    """Return whether an earlier run had --similarity."""
    return (out / _FOLDER).is_dir()


def forget(out: Path) -> None:
    """Remove all that --similarity wrote."""
    store_of(out).keep_only("similar", ())
    # Earlier releases kept their pairs and code here, as JSON.
    for pattern in ("pair-*.html", "pairs.json", "code-*.json", ".*.partial"):
        for stale in (out / _FOLDER).glob(pattern):
            stale.unlink()
    with suppress(OSError):
        (out / _FOLDER).rmdir()


def read_clusters(out: Path) -> list[Cluster]:
    """Return the clusters that the last run found, closest first."""
    return clusters_of(_stored(out)[1] if was_asked_for(out) else [])


def compared(out: Path, first: str, second: str) -> tuple[Pane, Pane] | None:
    """Return the code of two students in the clusters, by their keys, or None for anyone else."""
    one, other = (store_of(out).get(_code_entry(key), list) for key in (first, second))
    return None if one is None or other is None else panes(one, other)


def find_similar(
    out: Path, works: Mapping[str, Work], provided: Files, students: Mapping[str, str]
) -> list[Cluster]:
    """Return the clusters, searching only if files changed. Both mappings go by student's key."""
    basis = digest(provided, students, [work.code for work in works.values()])
    stored_basis, pairs = _stored(out)
    has_pages = was_asked_for(out) and all((out / pair.page).exists() for pair in pairs)
    if stored_basis != basis or not has_pages:
        require_detector()
        forget(out)
        (out / _FOLDER).mkdir(parents=True, exist_ok=True)
        pairs = _with_pages(out, _search(out, works, provided), students)
        store_of(out).put(_PAIRS, (basis, pairs))
    return clusters_of(pairs)


def _search(out: Path, works: Mapping[str, Work], provided: Files) -> list[SimilarPair]:
    from letterproof.classroom import fingerprints  # needs the extra

    def sources(key: str) -> dict[str, str]:
        texts, room = {}, _MOST_CODE
        for name in filter(fingerprints.language_of, works[key].files):
            with suppress(InputError):  # too large or unreadable, which must not stop the others
                content = read_bytes(out / "submissions" / key / name, room)
                texts[name], room = _text(content), room - len(content)
        return texts

    keys = list(works)
    boilerplate = {name: _text(file.content[:_MOST_CODE]) for name, file in provided.items()}
    matches, telling = fingerprints.closest_pairs(map(sources, keys), boilerplate)
    for number in {number for each in matches for number in each[:2]}:
        code = fingerprints.located(sources(keys[number]), telling)
        store_of(out).put(_code_entry(keys[number]), code)
    return [SimilarPair(keys[first], keys[second], share) for first, second, share in matches]


def _with_pages(
    out: Path, pairs: Sequence[SimilarPair], students: Mapping[str, str]
) -> list[SimilarPair]:
    """Write pages, each cluster's closest pair first, so that one large ring cannot take all."""
    turns = [turn for cluster in clusters_of(pairs) for turn in enumerate(cluster.pairs)]
    ordered = [pair for _, pair in sorted(turns, key=lambda turn: turn[0])]
    for number, pair in enumerate(ordered[:MOST_PAGES]):
        if both := compared(out, pair.first, pair.second):
            ordered[number] = replace(pair, page=f"{_FOLDER}/pair-{number + 1}.html")
            names = students[pair.first], students[pair.second]
            page = render("similar.html", share=pair.share, students=names, both=both)
            write_whole(out / ordered[number].page, "".join(page).encode())
    return ordered


def _stored(out: Path) -> tuple[str, list[SimilarPair]]:
    return store_of(out).get(_PAIRS, tuple) or ("", [])


def _code_entry(key: str) -> str:
    return f"similar/code-{digest(key)}"


def _text(content: bytes) -> str:
    return text_of(content, "replace").replace("\r\n", "\n").replace("\r", "\n")
