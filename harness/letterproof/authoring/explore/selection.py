"""From all that a search found to few, short cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from letterproof.authoring.explore.runs import Aim, Goal, Move, Plan, Route, shortened
from letterproof.authoring.explore.search import Search

MOST_CASES = 60
_KEPT_FOR_MUTANTS = 10
_MOST_TOURS, _LONGEST_TOUR = 8, 30
_MOST_PASSES = 14


@dataclass(frozen=True)
class Case:
    route: Route
    point: int  # the step that it is there for
    files: int | None = None  # the checksum of those that it writes, if that is known
    is_tour: bool = False


def shorten_routes(search: Search, until: float) -> None:
    """Leave round trips out of the routes that would be chosen. Any run may shorten any route."""
    tried: set[tuple[int | None, tuple[Move, ...]]] = set()
    for _ in range(_MOST_PASSES):
        plans = []
        for route in reversed(_covering(search)):
            fresh = (moves for moves in shortened(route.moves) if (route.seed, moves) not in tried)
            if moves := next(fresh, None):
                tried.add((route.seed, moves))
                plans.append(Plan(moves, route.seed))
        search.clock.tell(f"Shortening {len(plans)} cases")
        done = search.play(plans, until)
        for walked in done:
            search.absorb(walked)
        if not done or len(done) < len(plans):
            return


def choose(search: Search) -> list[Case]:
    """Each goes on to look at the program's state and to leave, where it can."""
    routes = _covering(search)
    if search.clock.is_interrupted:
        return [Case(route, len(route) - 1) for route in routes]
    routes += (tours := _tours(search, routes))
    plans = [Plan(route.moves, route.seed, winds_up=True) for route in routes]
    cases: dict[object, Case] = {}
    for route, walked in zip(routes, search.play(plans, None), strict=True):
        case = Case(route, len(route) - 1)
        if walked.route.moves[: len(route.moves)] == route.moves and not walked.dropped:
            case = Case(walked.route, case.point, walked.files)
        cases.setdefault(case.route.key, replace(case, is_tour=route in tours))
    return list(cases.values())


def _covering(search: Search) -> list[Route]:
    """Short routes that between them reach every goal, or as many as the limit allows."""
    goals = {goal for goal in search.best if goal.aim is not Aim.SEQUEL}
    routes = {search.best[goal].key: search.best[goal] for goal in goals}
    chosen = [routes[key] for key in sorted(routes)]
    reach = Counter(goal for route in chosen for goal in route.goals & goals)
    for route in chosen[::-1] if len(chosen) > 1 else ():
        if all(reach[goal] > 1 for goal in route.goals & goals):
            reach.subtract(route.goals)
            chosen = [each for each in chosen if each is not route]
    while len(chosen) > MOST_CASES - _KEPT_FOR_MUTANTS:
        least = min(chosen[::-1], key=lambda r: _worth(g for g in r.goals if reach[g] == 1))
        reach.subtract(least.goals)
        chosen = [each for each in chosen if each is not least]
    return chosen


def _worth(goals: Iterable[Goal]) -> list[int]:
    counts = Counter(goal.aim for goal in goals)
    return [counts[aim] for aim in Aim]


def _tours(search: Search, chosen: Sequence[Route]) -> list[Route]:
    """A few longer routes with many commands in a row, for the bugs that no probe points to."""
    starts = (route.until(_LONGEST_TOUR) for route in search.routes)
    sequels = [(r, {goal for goal in r.goals if goal.aim is Aim.SEQUEL}) for r in starts]
    covered = set().union(*(route.goals for route in chosen))
    tours: list[Route] = []
    while sequels and len(tours) < min(_MOST_TOURS, MOST_CASES - _KEPT_FOR_MUTANTS - len(chosen)):
        route, goals = max(sequels, key=lambda each: len(each[1] - covered))
        if len(new := goals - covered) < 3:
            break
        tours.append(route.until(max(n for n, step in enumerate(route.steps) if step.goals & new)))
        covered |= goals
    return tours
