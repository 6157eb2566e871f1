"""Long, seeded random runs, which show what a few inputs cannot: counters and hidden states."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from letterproof.authoring.explore.machine import After, Machine, Word
from letterproof.authoring.explore.observations import Observations

_MOST_WANDERS, _PATIENCE, _GROWTH = 100, 10, 5
_FEWEST_TRIALS, _LENGTH = 100, 60


def wander(seen: Observations, inputs: int) -> Word:
    """Play ever longer runs while they show new numbers, so that counters are known early.

    Returns the inputs, with those that end the program most often last.
    """
    random = Random(0)
    endings: Counter[int] = Counter()
    idle = 0
    for number in range(min(_MOST_WANDERS, seen.budget // 4)):
        safe = [typed for typed in range(inputs) if not endings[typed]] or range(inputs)
        word = (
            *random.choices(safe, k=number * _GROWTH),
            *random.choices(range(inputs), k=_LENGTH),
        )
        before = seen.counters.values_seen
        replies = seen.exact(word)
        if replies[-1].after is not After.WAITS:
            endings[word[len(replies) - 1]] += 1
        idle = idle + 1 if seen.counters.values_seen == before else 0
        if idle == _PATIENCE:
            break
    return tuple(sorted(range(inputs), key=endings.__getitem__))


def trials(machine: Machine) -> Iterator[Word]:
    """Walks from every state, each the same from one draft of the machine to the next."""
    for number in range(-(-_FEWEST_TRIALS // len(machine.routes))):
        for state, route in enumerate(machine.routes):
            yield (*route, *_walk(machine, state, Random(f"{number} {route}")))


def _walk(machine: Machine, state: int, random: Random) -> Sequence[int]:
    # Repeats find what a program counts in silence, such as three wrong passwords.
    repeats = random.choice((0, 0.5, 0.9))
    word: list[int] = []
    for _ in range(_LENGTH):
        onward = {
            typed: m.target for typed, m in machine.moves[state].items() if m.target is not None
        }
        if not onward:
            break
        again = word and word[-1] in onward and random.random() < repeats
        word.append(word[-1] if again else random.choice(list(onward)))
        state = onward[word[-1]]
    return [*word, random.choice(list(machine.moves[state]))]
