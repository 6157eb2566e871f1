"""The states found in a program, and where each input leads from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

# Inputs in order, each as its place among those to try.
Word = tuple[int, ...]


class After(Enum):
    WAITS = auto()
    EXITS = auto()
    CRASHES = auto()


class Reply(NamedTuple):
    text: bytes
    after: After


class Move(NamedTuple):
    reply: Reply
    target: int | None  # None if the program ends


@dataclass(frozen=True)
class Machine:
    """State 0 is the start. A move is missing only if the budget ran out."""

    routes: list[Word]  # the shortest way to each state
    moves: list[dict[int, Move]]

    def follow(self, word: Word) -> Iterator[tuple[int, int, Move]]:
        """Each state on the way, the input typed in it, and the move that this makes."""
        state: int | None = 0
        for typed in word:
            if state is None or not (move := self.moves[state].get(typed)):
                return
            yield state, typed, move
            state = move.target

    def transitions(self, *afters: After) -> list[tuple[int, int]]:
        return [
            (state, typed)
            for state, moves in enumerate(self.moves)
            for typed, move in moves.items()
            if move.reply.after in afters
        ]
