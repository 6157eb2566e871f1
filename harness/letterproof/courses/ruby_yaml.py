"""YAML as Ruby writes it, read as lists, dicts and text. No tag is acted on."""

from collections.abc import Collection, Iterator
from typing import Any

import yaml

_DEEPEST = 150  # an autograder's results, which may nest 100 deep, are in it too
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def load(content: bytes, unwanted: Collection[str]) -> object:
    """Keys lose their colon, and null is "". Raises ValueError."""
    events = yaml.parse(content, _Loader)
    try:
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        return _Builder(events, unwanted).value(first, 0) if first else ""
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(
            f"is not valid YAML{f' at line {mark.line + 1}' if mark else ''}"
        ) from None


class _Builder:
    """yaml.load would hold every unwanted value at once, and overflow C's stack on deep ones."""

    def __init__(self, events: Iterator[Any], unwanted: Collection[str]) -> None:
        self._events, self._unwanted = events, unwanted
        self._anchors: dict[str, object] = {}

    def value(self, event: Any, depth: int) -> object:
        if isinstance(event, yaml.AliasEvent):  # shared, so that it cannot multiply
            return self._anchors.get(event.anchor or "", "")
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in ("~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(self._items(depth + 1))
        else:
            items = self._items(depth + 1)
            pairs = zip(items, items, strict=True)
            named = ((key.removeprefix(":"), v) for key, v in pairs if isinstance(key, str))
            value = {key: v for key, v in named if key not in self._unwanted}
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _items(self, depth: int) -> Iterator[object]:
        if depth > _DEEPEST:
            raise ValueError(f"is nested more than {_DEEPEST} deep")
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self.value(event, depth)
