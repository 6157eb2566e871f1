"""A host's warm keepers: one for each kind of start that it is often asked for."""

from collections import Counter
from collections.abc import Callable

from letterproof.model.errors import HarnessError
from letterproof.sandbox.link import KeeperLink

# One costs about as much as it saves in ten cases, and cases with arguments are each of a kind.
STARTS_BEFORE_WARMING = 5
_MOST_KEPT = 4


class WarmKeepers:
    def __init__(self) -> None:
        self._links: dict[str, KeeperLink] = {}  # the one used last is at the end
        self._asked: Counter[str] = Counter()
        self._refused: set[str] = set()

    def get(self, kind: str, start: Callable[[], KeeperLink]) -> KeeperLink | None:
        """None until this kind has proved common, and for an interpreter that cannot be one."""
        link = self._links.pop(kind, None)
        if not link or not link.is_open:
            self._asked[kind] += 1
            if self._asked[kind] <= STARTS_BEFORE_WARMING or kind in self._refused:
                return None
            del self._asked[kind]
            try:
                link = start()
            except HarnessError:
                self._refused.add(kind)
                return None
        self._links[kind] = link
        if len(self._links) > _MOST_KEPT:
            self._links.pop(next(iter(self._links))).close()
        return link

    def close(self) -> None:
        """End them all."""
        while self._links:
            self._links.popitem()[1].close()
