"""Everything that the program has answered, so that no run is paid for twice."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from letterproof.authoring.explore.counters import Counters
from letterproof.authoring.explore.machine import After, Machine, Reply, Word

# One run: the opening output, then a reply to each input until the program ends.
Player = Callable[[Word], Sequence[Reply]]


class OutOfBudget(Exception):
    pass


@dataclass
class Inconsistent(Exception):
    """Two runs answered the last input of the same word differently."""

    word: Word
    first: Reply
    second: Reply


@dataclass(slots=True)
class _Node:
    reply: Reply
    next: dict[int, "_Node"] = field(default_factory=dict)


class Observations:
    def __init__(self, player: Player, budget: int) -> None:
        self.budget = budget
        self.runs = 0
        self.counters = Counters()
        self._player = player
        self._root: _Node | None = None

    def exact(self, word: Word) -> list[Reply]:
        """The replies to the inputs, as far as the program reads them."""
        if (known := self._recall(word)) is not None:
            return known
        if self.runs >= self.budget:
            raise OutOfBudget
        self.runs += 1
        return self.play(word)[1:]

    @property
    def opening(self) -> Reply:
        """What comes before any input."""
        return self._root.reply if self._root else self.play(())[0]

    def blurred(self, word: Word, start: int = 0) -> tuple[Reply, ...]:
        return tuple(map(self.blur, self.exact(word)[start:]))

    def blur(self, reply: Reply) -> Reply:
        return Reply(self.counters.blur(reply.text), reply.after)

    def play(self, word: Word) -> list[Reply]:
        """A fresh run, outside the budget, that must agree with all earlier ones."""
        replies = list(self._player(word))
        node = self._root = self._root or _Node(replies[0])
        for length, reply in enumerate(replies):
            if length:
                node = node.next.setdefault(word[length - 1], _Node(reply))
            if node.reply != reply:
                raise Inconsistent(word[:length], node.reply, reply)
            self.counters.note(reply.text)
        return replies

    def _recall(self, word: Word) -> list[Reply] | None:
        node, replies = self._root, []
        for typed in word:
            if node and node.reply.after is not After.WAITS:
                break
            if not (node := node and node.next.get(typed)):
                return None
            replies.append(node.reply)
        return replies

    def contradiction(self, machine: Machine) -> Word | None:
        """The shortest word played so far whose last reply the machine gets wrong."""
        queue: deque[tuple[_Node, int, Word]] = deque([(self._root, 0, ())] if self._root else [])
        while queue:
            node, state, word = queue.popleft()
            for typed, child in node.next.items():
                move = machine.moves[state][typed]
                if move.reply != self.blur(child.reply):
                    return (*word, typed)
                if move.target is not None:
                    queue.append((child, move.target, (*word, typed)))
        return None
