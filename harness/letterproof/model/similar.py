"""Submissions that are much alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SimilarPair:
    first: str  # keys
    second: str
    share: float  # from 0 to 1
    page: str = ""  # relative to the output folder; only the closest pairs have one


@dataclass(frozen=True)
class Cluster:
    """Students who are joined by pairs, directly or through each other."""

    pairs: tuple[SimilarPair, ...]  # closest first

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for p in self.pairs for key in (p.first, p.second)))


@dataclass(frozen=True)
class Fingerprinted:
    """One of a student's files."""

    name: str
    text: str
    passages: Sequence[tuple[int, int, int]]  # a hash, with its first and last line


def clusters_of(pairs: Iterable[SimilarPair]) -> list[Cluster]:
    """The one with the closest pair comes first."""
    closest_first = sorted(pairs, key=lambda pair: -pair.share)
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while (above := leaders.get(key, key)) != key:
            leaders[key] = leaders.get(above, above)  # shortens the next walk
            key = above
        return key

    for pair in closest_first:
        leaders[leader(pair.second)] = leader(pair.first)
    joined: dict[str, list[SimilarPair]] = {}
    for pair in closest_first:
        joined.setdefault(leader(pair.first), []).append(pair)
    return [Cluster(tuple(each)) for each in joined.values()]
