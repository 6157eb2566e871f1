"""Few, short runs that between them make every move of a machine."""

from collections import deque

from letterproof.authoring.explore.machine import After, Machine, Word

# So that a failure is easy to follow. Only the way to a far state makes a tour longer.
LONGEST = 40


def tours(machine: Machine) -> list[Word]:
    """Shortest first. No tour makes the program crash."""
    left: list[list[int]] = [[] for _ in machine.moves]
    for state, typed in machine.transitions(After.WAITS, After.EXITS):
        left[state].append(typed)
    found = []
    for state, route in enumerate(machine.routes):
        while left[state]:
            found.append(_tour(machine, left, state, route))
    return sorted(found, key=lambda word: (len(word), word))


def _tour(machine: Machine, left: list[list[int]], start: int, route: Word) -> Word:
    word = list(route)
    longest = max(LONGEST, len(route) + LONGEST // 2)
    state: int | None = start
    while state is not None and (way := _nearest(machine, left, state, longest - len(word))):
        state, detour = way
        typed = _best(machine, left, state)
        left[state].remove(typed)
        word += [*detour, typed]
        state = machine.moves[state][typed].target
    return tuple(word)


def _nearest(
    machine: Machine, left: list[list[int]], start: int, room: int
) -> tuple[int, Word] | None:
    """The closest state with an input left to try, and the way there."""
    ways: dict[int, Word] = {start: ()}
    queue = deque([start])
    while queue and len(ways[state := queue.popleft()]) < room:
        if left[state]:
            return state, ways[state]
        for typed, (_, target) in machine.moves[state].items():
            if target is not None and target not in ways:
                ways[target] = (*ways[state], typed)
                queue.append(target)
    return None


def _best(machine: Machine, left: list[list[int]], state: int) -> int:
    """Stay while that tries something new, then go where the most ways on are untried."""

    def promise(typed: int) -> tuple[bool, int]:
        target = machine.moves[state][typed].target
        if target is None:
            return False, -1
        return target == state, sum(machine.moves[target][t].target != target for t in left[target])

    return max(left[state], key=promise)
