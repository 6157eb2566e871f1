"""copydetect's fingerprints, matched across a whole class. Needs the "similarity" extra.

Its own detector holds every file in memory and compares every pair, which is too much for
thousands of students, so the pairs come from one array of all its fingerprints instead.
"""

import io
import logging
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pygments.lexers import find_lexer_class_for_filename

from letterproof.model.results import Fingerprinted

# copydetect imports Matplotlib, which logs on first use, for a plot that we never draw.
logging.getLogger("matplotlib").setLevel(logging.ERROR)

from copydetect import CodeFingerprint  # noqa: E402

Sources = Mapping[str, str]
# Two students, by number, and the share of the smaller one's uncommon hashes that both have.
Match = tuple[int, int, float]

_RUN = 25  # the shortest match, in characters once names and layout are gone
_LEAST_SHARED = 40  # fingerprints; programs that share fewer do so by chance
_LEAST_SHARE = 0.5
_PARTNERS = 3
_NOT_CODE = {"text", "markdown", "restructuredtext", "json", "yaml", "xml", "make", "cmake"}


@lru_cache(maxsize=1024)
def language_of(name: str) -> str | None:
    """Return the language that copydetect reads a file as, or None if it is not code."""
    lexer = find_lexer_class_for_filename(PurePosixPath(name).name.lower())
    language = lexer.aliases[0] if lexer and lexer.aliases else None
    return None if language in _NOT_CODE else language


def closest_pairs(students: Iterable[Sources], provided: Sources) -> tuple[list[Match], set[int]]:
    """Return each student's closest matches, and the uncommon hashes that students share."""
    boilerplate = _hashes(provided)
    own = [np.setdiff1d(_hashes(sources), boilerplate) for sources in students]
    size, everyone = len(own), np.concatenate([boilerplate[:0], *own])
    owners = np.repeat(np.arange(size), np.fromiter(map(len, own), int))
    hashes, ids, holders = np.unique(everyone, return_inverse=True, return_counts=True)
    # What a quarter of the class wrote came from a lecture, or is the obvious way.
    is_rare = holders <= max(10, size // 4)
    totals, tells = np.bincount(owners[is_rare[ids]], minlength=size), is_rare & (holders > 1)
    owners, ids, found = owners[tells[ids]], ids[tells[ids]], set()
    for number in range(size):
        is_theirs = np.zeros(len(hashes), bool)
        is_theirs[ids[owners == number]] = True
        shared = np.bincount(owners[is_theirs[ids]], minlength=size)
        shared[number] = 0
        shared[shared < _LEAST_SHARED] = 0
        shares = shared / np.minimum(totals, totals[number]).clip(min=1)
        for other in np.argsort(-shares, kind="stable")[:_PARTNERS].tolist():
            if shares[other] >= _LEAST_SHARE:
                found.add((min(number, other), max(number, other), float(shares[other])))
    return sorted(found), set(hashes[tells].tolist())


def located(sources: Sources, hashes: set[int]) -> list[Fingerprinted]:
    """Return the files that hold any of the hashes, with the lines of each hash."""
    found = []
    for name, text in sources.items():
        code = text.lstrip("\n")  # as the tokenizer would, without counting them in its offsets
        fingerprint = _fingerprint(name, code)
        held = [(int(h), at) for h in hashes & fingerprint.hashes for at in fingerprint.hash_idx[h]]
        if not held:
            continue
        spans = np.array([(start, start + _RUN) for _, start in held])
        if len(fingerprint.offsets):
            # copydetect's running offset falls back at the name of a class.
            places, removed = np.maximum.accumulate(fingerprint.offsets).T
            spans += removed[places.searchsorted(spans).clip(max=len(places) - 1)]
        spans += len(text) - len(code)
        # The first and last line of each span, less the white space at its ends.
        inked = np.array([at for at, letter in enumerate(text) if not letter.isspace()])
        breaks = np.array([at for at, letter in enumerate(text) if letter == "\n"])
        ends = inked[(inked.searchsorted(spans) - (0, 1)).clip(0, len(inked) - 1)]
        lines = (breaks.searchsorted(ends) + 1).tolist()
        passages = {(each, a, b) for (each, _), (a, b) in zip(held, lines, strict=True)}
        found.append(Fingerprinted(name, text, sorted(passages)))
    return found


def _hashes(sources: Sources) -> NDArray[np.int64]:
    found = (_fingerprint(name, text).hashes for name, text in sources.items() if language_of(name))
    return np.fromiter(chain.from_iterable(found), np.int64)


def _fingerprint(name: str, text: str) -> Any:
    # A window of 1 keeps every hash. Any other picks by Python's hash(), which differs by run.
    return CodeFingerprint(name, _RUN, 1, language=language_of(name), fp=io.StringIO(text))
