"""Learning a machine from replies alone.

Two words lead to the same state until a probe, typed after each, is answered differently. The
probes form a decision tree (Kearns and Vazirani), which grows by one whenever a run contradicts
the machine (Rivest and Schapire).
"""

from dataclasses import dataclass, field
from itertools import chain

from letterproof.authoring.explore.machine import After, Machine, Move, Reply, Word
from letterproof.authoring.explore.observations import Observations, OutOfBudget
from letterproof.authoring.explore.tours import tours
from letterproof.authoring.explore.walks import trials, wander


@dataclass(frozen=True)
class Learned:
    machine: Machine
    finished: bool  # False if the budget ran out


def learn(seen: Observations, inputs: int) -> Learned:
    # One run of every input tells most states apart, so most moves cost just one run.
    probe = wander(seen, inputs)
    while True:
        try:
            return _Learner(seen, inputs, probe).learn()
        except _NewCounter:
            continue


class _NewCounter(Exception):
    """States told apart so far may differ only by this counter, so the learning starts over."""


@dataclass(eq=False)
class _Group:
    """Words that have answered alike so far. One with no probe is a state."""

    probe: Word = ()
    by_answer: dict[tuple[Reply, ...], "_Group"] = field(default_factory=dict)


class _Learner:
    def __init__(self, seen: Observations, inputs: int, probe: Word) -> None:
        self._seen = seen
        self._inputs = inputs
        self._counters = len(seen.counters.found)
        self._root = _Group(probe)
        self._groups: dict[Word, _Group] = {}

    def learn(self) -> Learned:
        while True:
            machine = self._draft()
            if any(len(moves) < self._inputs for moves in machine.moves):
                return Learned(machine, finished=False)
            try:
                word = self._seen.contradiction(machine) or self._failed_trial(machine)
                if not word:
                    return Learned(machine, finished=True)
                self._split(machine, word)
            except OutOfBudget:
                return Learned(machine, finished=False)

    def _answer(self, route: Word, probe: Word) -> tuple[Reply, ...]:
        answer = self._seen.blurred(route + probe, len(route))
        if len(self._seen.counters.found) > self._counters:
            raise _NewCounter
        return answer

    def _group(self, word: Word) -> _Group:
        group = self._groups.get(word, self._root)
        while group.probe:
            group = group.by_answer.setdefault(self._answer(word, group.probe), _Group())
        self._groups[word] = group
        return group

    def _draft(self) -> Machine:
        """Breadth first, so that the states nearest the start come first if the budget ends."""
        machine = Machine([()], [{}])
        try:
            states = {self._group(()): 0}
        except OutOfBudget:
            return machine
        for route, moves in zip(machine.routes, machine.moves, strict=True):  # both grow
            for typed in range(self._inputs):
                word = (*route, typed)
                try:
                    group = self._group(word)
                    (reply,) = self._answer(route, (typed,))
                except OutOfBudget:
                    continue  # other moves may be known already
                if reply.after is After.WAITS and group not in states:
                    states[group] = len(machine.routes)
                    machine.routes.append(word)
                    machine.moves.append({})
                moves[typed] = Move(reply, states[group] if reply.after is After.WAITS else None)
        return machine

    def _failed_trial(self, machine: Machine) -> Word | None:
        for word in chain(trials(machine), tours(machine)):
            steps = zip(machine.follow(word), self._answer((), word), strict=False)
            for length, ((_, _, move), reply) in enumerate(steps, 1):
                if move.reply != reply:
                    return word[:length]
        return None

    def _split(self, machine: Machine, word: Word) -> None:
        """Find the state on the word's way that is really two, and give it a probe."""
        steps = list(machine.follow(word))
        routes = [machine.routes[state] for state, _, _ in steps]
        predicted = tuple(move.reply for _, _, move in steps)
        # The rest of the word goes as predicted after routes[right], and not after routes[wrong].
        wrong, right = 0, len(word) - 1
        while right - wrong > 1:
            middle = (wrong + right) // 2
            if self._answer(routes[middle], word[middle:]) == predicted[middle:]:
                right = middle
            else:
                wrong = middle
        self._group(routes[right]).probe = word[right:]
