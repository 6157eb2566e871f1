"""The search for routes through a sample, and the choice of those that become cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from itertools import islice, pairwise, permutations, product, takewhile
from math import ceil, floor
from operator import eq
from random import Random
from statistics import mode
from typing import TypeVar

from letterproof.authoring.explore.learner import Machine
from letterproof.authoring.explore.prompts import (
    MODERATE,
    WORD,
    PromptFacts,
    Use,
    format_number,
    lines_of,
    numbers_in,
)
from letterproof.authoring.explore.runs import (
    KEY,
    Bug,
    Goal,
    GoalKind,
    Move,
    Plan,
    Route,
    Sample,
    Step,
    Timer,
    TypedNumber,
    starts_of,
)
from letterproof.authoring.explore.walk import LIMITS, RunResult, agreement, walk
from letterproof.authoring.recorder import play_with_files
from letterproof.channels.pipe import PIPE
from letterproof.channels.screen import SCREEN
from letterproof.executor import ProcessPool, as_finished
from letterproof.explain.shrinking import chunks, cover
from letterproof.languages.events import WHEN, Relation, Role, Survey, case_bit, with_setting
from letterproof.model.text import decode, without_numbers
from letterproof.model.transcript import DEFAULT_CHANNEL, Press, Transcript
from letterproof.sandbox.host import Host

_Answer = TypeVar("_Answer")
Mutant = tuple[int, int]  # the site at which the probed program does the opposite, and the cases

# The search ends once this many runs, and a third of all, have found nothing new.
_PATIENCE, _PATIENCE_WITH_GOALS = 40, 200
_LARGEST_ROUND = 24
_USUAL_LENGTH = 30
_MOST_RECORDED = 200
_FUEL_WHEN_ODD = 2000  # for each input of a run with an odd one, which may well loop


def _is_handled(step: Step, usual: set[Goal], survey: Survey) -> bool:
    """Tell whether the sample answered once, by a way and with a message that are not usual."""
    new = {goal.kind for goal in step.goals - usual if goal.where != ""}
    lines = [line for line in decode(step.reply).lower().splitlines() if WORD.search(line)]
    # Other words are a library's, as in an exception's message.
    is_own = set(WORD.findall(" ".join(lines))) - {step.text} <= survey.printed
    return new >= {GoalKind.BRANCH, GoalKind.MESSAGE} and is_own and len({*lines}) == len(lines)


def _cost(route: Route) -> tuple[int, bool, int]:
    return len(route.strays), route.has_long_number, len(route)


class Search:
    """Plays rounds of runs, and keeps the shortest route to each goal that they reach."""

    def __init__(self, sample: Sample, pool: ProcessPool, timer: Timer, budget: int) -> None:
        self.sample, self.pool, self.timer, self.budget = sample, pool, timer, budget
        self.knowledge = defaultdict[str, PromptFacts](PromptFacts)
        self.ends_input = False  # the sample reads to the end of its input, so every run sends that
        self.best: dict[Goal, Route] = {}  # the shortest way to each
        self.routes: list[Route] = []
        self.routes_to_prompts: dict[str, Route] = {}  # the shortest to each prompt
        self.bugs: dict[tuple[str, str], Bug] = {}
        self.warnings: set[str] = set()  # of the recorder
        self.catchers: dict[Mutant, Route | None] = {}  # for each that was tried
        self.states: Machine | None = None
        self.runs = 0
        self.is_spent = False  # the budget
        self.meets_a_limit = False
        self._random = Random(0)
        self._steering = Steering(sample.survey, self._random)
        self._last_find = 0
        self._visits: Counter[Goal] = Counter()
        self._shortcuts: list[Plan] = []

    def start_from(self, recorded: Sequence[Transcript], until: float) -> None:
        """Play the opening and the recorded cases, whose inputs may then be typed again."""
        cases = filter(self._can_start_from, recorded)
        plans = [Plan(), *(Plan(tuple(self._moves_of(case)), case.seed) for case in cases)]
        for result in [*self.play(plans[:1], None), *self.play(plans[1:_MOST_RECORDED], until)]:
            self.absorb(result)
            for step in result.route.steps[1:] + (() if result.bug else result.dropped):
                self.knowledge[step.prompt].allowed[step.text] = None

    def _moves_of(self, case: Transcript) -> Iterator[Move]:
        for typed in case.script.inputs:
            if isinstance(typed, bytes):
                yield from (Move(None, decode(line)) for line in typed.splitlines() or [b""])
            elif self.sample.keys and isinstance(typed, Press):
                yield Move(KEY, str(typed))
            else:
                return

    def _can_start_from(self, case: Transcript) -> bool:
        """Refuse a hidden case, whose inputs would come out, and one with args or files."""
        files = self.sample.program.files
        is_plain = all(n in files and files[n].content == data for n, data in case.files.items())
        is_plain &= case.channel in (DEFAULT_CHANNEL, SCREEN.name, PIPE.name) and not case.args
        return is_plain and case.graded and not case.hidden

    def run(self, until: float) -> None:
        """Search until nothing new is found, or that share of the time is over."""
        self.wander(until * 0.8, int(self.budget * 0.8))
        self._try_odd_inputs(until)
        self.wander(until, self.budget)

    def wander(self, until: float, most_runs: int) -> None:
        """Search as `run` does, with usual inputs only, and up to this many runs in all."""
        while (left := min(most_runs, self.budget) - self.runs) > 0 and not self._is_settled():
            self.timer.show_status(f"Searching: {self.runs:,} runs")
            if not self._round(min(_LARGEST_ROUND, 4 + self.runs // 6, left), until):
                break
        self.is_spent = self.runs >= self.budget

    def map(
        self, tasks: Iterable[Callable[[Sample, Host], _Answer]], until: float | None = None
    ) -> list[_Answer]:
        """Return the workers' answers, in order, so that neither cores nor load change a search.

        There are fewer if that share of the time ends first.
        """
        in_time = takewhile(lambda _: until is None or not self.timer.is_past(until), tasks)
        done = dict(as_finished(self.pool.submit, enumerate(in_time), lambda: self.pool.size))
        if self.timer.is_interrupted and any(future.exception() for future in done.values()):
            raise KeyboardInterrupt  # it came while the worker was starting
        return [done[number].result() for number in sorted(done)]

    def play(self, plans: Sequence[Plan], until: float | None) -> list[RunResult]:
        """Play the plans, each with a seed of its own for choosing inputs."""
        numbered = enumerate(plans, self.runs)
        seeded = (replace(plan, input_seed=n, ends_input=self.ends_input) for n, plan in numbered)
        done = self.map([partial(walk, plan, self.knowledge) for plan in seeded], until)
        self.runs += len(done)
        return done

    def routes_of(self, plans: Sequence[Plan], until: float | None) -> list[Route]:
        """Play the plans, and return as much of each run as is fit for a case."""
        return [self.fair(result.route) for result in self.play(plans, until) if result.route.steps]

    def fair(self, route: Route) -> Route:
        """Cut the route before a number out of range that gets no branch or message of its own."""
        for start, end in pairwise([*route.strays, len(route)]):
            goals = (goal for step in route.steps[start:end] for goal in step.goals)
            telling = (goal for goal in goals if goal.kind in (GoalKind.BRANCH, GoalKind.MESSAGE))
            if not any(self.best.get(goal, route).strays for goal in telling):
                return route.until(start - 1)
        return route

    def absorb(self, result: RunResult) -> None:
        """Learn all that a run shows."""
        route, knowledge = result.route, self.knowledge
        for prompt, finding in result.findings.items():
            knowledge[prompt].learn(finding)
        is_new_bug = result.bug and self.note_bug(result.bug)
        for step in result.dropped:
            way = self.routes_to_prompts.get(step.prompt)
            if is_new_bug and way:  # it may show sooner
                self._shortcuts.append(Plan((*way.moves, Move(step.prompt, step.text)), way.seed))
            knowledge[step.prompt].tried[step.text] += 1
            knowledge[step.prompt].failed[step.text] += 1
        if route.steps:
            self.routes.append(route)
            self._steering.note(result.with_crash)
        for index in range(len(route)):
            self._absorb_step(route, index)
        self._visits.update(route.goals)

    def note_bug(self, bug: Bug) -> bool:
        """Keep the shortest way to each kind of bug, and tell whether this is it."""
        self.meets_a_limit |= bug.what in LIMITS.values()
        kind = (re.sub(r"\d+", "", bug.what)[:60], bug.where)
        self.bugs[kind] = min(self.bugs.get(kind, bug), bug, key=Bug.size)
        return self.bugs[kind] is bug

    def _absorb_step(self, route: Route, index: int) -> None:
        step, start = route.steps[index], route.until(index)
        self._last_find = self._last_find if step.goals <= self.best.keys() else self.runs
        for goal in step.goals:
            self.best[goal] = min(self.best.get(goal, start), start, key=_cost)
        for site, cases in step.cases.items():
            self._steering.cases[site] |= cases
        if following := step.next_prompt:
            ways = self.routes_to_prompts
            ways[following] = min(ways.get(following, start), start, key=_cost)
        if not index:
            return
        facts = self.knowledge[step.prompt]
        facts.tried[step.text] += 1
        facts.ended[step.text] += following is None
        facts.ignored[step.text] += step.reply == route.steps[index - 1].reply
        is_command = step.label is not None or (step.text in facts.hints and step.text.isalpha())
        if is_command and following == step.prompt:
            facts.shows_state[step.text] = None

    def _is_settled(self) -> bool:
        patience = _PATIENCE_WITH_GOALS if self._steering.untaken() else _PATIENCE
        is_idle = self.runs - self._last_find > max(patience, self.runs // 3)
        return is_idle and not self._steering.open_boundaries()

    def _round(self, size: int, until: float) -> bool:
        """Play and absorb one batch of plans. Return False if the time cut it short."""
        plans, self._shortcuts = self._shortcuts, []
        plans += self._steering.onto_boundaries(size // 4, partial(self.play, until=until))
        if self._steering.untaken():
            plans += islice(self._steering.plans(), size // 3)
        plans += islice(self._wanderings(), max(size - len(plans), 0))
        done = self.play(plans := plans[: self.budget - self.runs], until)
        if not self._learns_an_order(done):  # which the round's other runs did not keep to
            for result in done:
                self.absorb(result)
        return len(done) == len(plans)

    def _learns_an_order(self, done: Sequence[RunResult]) -> bool:
        """Take in the lines that were first seen to be in order, and tell whether there are any."""
        facts = ((self.knowledge[p], each) for r in done for p, each in r.findings.items())
        new = [(a, b) for a, b in facts if b.seen(Use.DESCENDS) and not a.seen(Use.DESCENDS)]
        for known, finding in new:
            known.learn(finding)
        return bool(new)

    def _wanderings(self) -> Iterator[Plan]:
        """Yield plans from the start, from any prompt, or from a rare goal."""
        random = self._random
        goals = sorted(self.best, key=lambda goal: (self._visits[goal], repr(goal)))
        rare = [self.best[goal] for goal in goals[:40] if len(self.best[goal]) < 80]
        ways = list(self.routes_to_prompts.values())
        while True:
            length = random.choice((_USUAL_LENGTH // 3, _USUAL_LENGTH, 2 * _USUAL_LENGTH))
            length = min(length, 8 + 3 * self.runs)  # so that a slow sample shows something soon
            if not (starts := random.choice(([], rare, rare, ways))):
                yield Plan((), self._new_seed(), length)
                continue
            route = random.choice(starts)
            moves = route.moves
            if route.steps[-1].next_prompt is None or random.random() < 0.2:
                moves = moves[: -random.randint(1, 3)]
            yield Plan(moves, route.seed, length)

    def _new_seed(self) -> int | None:
        """Choose a seed for the sample's random numbers, if the suite pins them."""
        usual = self.sample.suite.assignment.seed
        seed = self._random.randint(1, 20 + self.runs)
        return None if usual is None or seed == usual or self.runs < 4 else seed

    def _try_odd_inputs(self, until: float) -> None:
        """Try odd inputs, once the usual answers are known, and keep those handled."""
        if len(self._steering.cases) == len(self.sample.survey.sites):
            return  # no message is left to find
        for prompt, way in list(self.routes_to_prompts.items()):
            if not (texts := self.knowledge[prompt].odd_inputs()):
                continue
            moves = [(*way.moves, Move(prompt, text)) for text in texts]
            done = self.play(
                [Plan(each, way.seed, fuel=_FUEL_WHEN_ODD * len(way)) for each in moves], until
            )
            if len(done) == len(moves) and done[0].route.moves == moves[0]:
                others = [step for each in done[1:] for step in each.route.steps[len(way) :]]
                others += (step for r in self.routes for step in r.steps if step.prompt == prompt)
                usual = {goal for step in others for goal in step.goals}
                if _is_handled(done[0].route.steps[-1], usual, self.sample.survey):
                    self.knowledge[prompt].allowed[texts[0]] = None
                    self.absorb(done[0])


# Steering to what chance seldom reaches: a boundary, a far state, the win of a game.

_MORE, _FURTHER = 6, 30  # inputs after a plan's moves
_MOST_ATTEMPTS = 10  # at one boundary
_MOST_NUMBERS_BACK = 8
_SEEKING = range(16, 80)  # runs; only so many rounds seek states, since that can take long
_BOUNDARY = (Relation.EQUAL, Relation.JUST_BELOW, Relation.JUST_ABOVE)
_WORD = re.compile(r"[^\W_]+")


class Steering:
    """Keeps how near each run came to turning each test, and plans runs that come nearer."""

    def __init__(self, survey: Survey, random: Random) -> None:
        self._sites, self._random = survey.sites, random
        self.cases: Counter[int] = Counter()  # as in a step, but of all that are fit for a case
        self._passed: set[int] = set()  # the sites that have come after an input
        # For each test, the least gap in each run, and the way there.
        self._passings = defaultdict[int, list[tuple[float, Route]]](list)
        self._runs: list[Route] = []
        self._attempts: Counter[int] = Counter()
        self._planned: set[Plan] = set()

    def note(self, run: Route) -> None:
        """Take in a run, with any step that crashed."""
        self._runs.append(run)
        for site in sorted({site for step in run.steps[1:] for site in step.gaps}):
            gaps = ((abs(s.gaps[site]), n) for n, s in enumerate(run.steps) if n and site in s.gaps)
            gap, index = min(gaps)
            self._passings[site].append((gap, run.until(index)))
        self._passed.update(site for step in run.steps[1:] for site in step.cases)

    def untaken(self) -> list[int]:
        """Return the tests that have had only one outcome."""
        passed = sorted(n for n in self._passed if self._sites[n].role is Role.TEST)
        return [n for n in passed if not all(self.cases[n] & c for c in WHEN.values())]

    def open_boundaries(self) -> list[int]:
        """Return the tests of numbers with a boundary still to try for, the least tried first."""

        def is_open(number: int) -> bool:
            site, cases = self._sites[number], self.cases[number]
            wanted = _BOUNDARY if site.is_ordering else _BOUNDARY[:1]
            is_met = all(cases & (case_bit(True, r) | case_bit(False, r)) for r in wanted)
            return not (is_met or site.counts or "'" in site.code)

        sites = sorted(filter(is_open, self._passings), key=lambda n: (self._attempts[n], n))
        return [site for site in sites if self._attempts[site] < _MOST_ATTEMPTS]

    def onto_boundaries(
        self, most: int, play: Callable[[list[Plan]], list[RunResult]]
    ) -> list[Plan]:
        """Return plans that should bring so many tests to their boundaries.

        A trial with one typed number raised shows how the gap follows that number.
        """
        random, plans, changes, trials = self._random, list[Plan](), [], []
        for site in self.open_boundaries()[:most]:
            self._attempts[site] += 1
            gap, way = min(random.choices(self._passings[site], k=4), key=lambda e: len(e[1]))
            if numbers := way.numbers[-_MOST_NUMBERS_BACK:]:
                number = random.choice((numbers[-1], *numbers))
                rise = random.choice((1, min(ceil(gap) + 1, MODERATE)))
                changes.append((site, way, number, rise))
                trials.append(way.with_numbers({number: format_number(float(number.text) + rise)}))
        for (site, way, number, rise), result in zip(changes, play(trials), strict=False):
            if len(run := result.with_crash) == len(way) and site in run.steps[-1].gaps:
                gap = way.steps[-1].gaps[site]
                plans += _solved(way, number, gap, (run.steps[-1].gaps[site] - gap) / rise)
        plans = [plan for plan in plans if plan not in self._planned]
        self._planned.update(plans)
        return plans

    def plans(self) -> Iterator[Plan]:
        """Yield plans that seek states, go on from near an untaken branch, or type a secret."""
        random, sites = self._random, [n for n in self.untaken() if n in self._passings]
        if len(self._runs) in _SEEKING:
            yield Plan((), random.choice(self._runs).seed, _FURTHER, seeks_states=True)
        while True:
            run = random.choice(self._runs)
            if sites and random.random() < 0.5:
                passings = reversed(self._passings[random.choice(sites)])
                _, way = min(passings, key=lambda each: (each[0], len(each[1])))
                yield Plan(way.moves[: len(way) - random.randint(1, 3)], way.seed, _FURTHER)
            else:
                yield with_secret(run, random) or Plan(run.moves[:-1], run.seed, _FURTHER)


def _solved(way: Route, number: TypedNumber, gap: float, slope: float) -> Iterator[Plan]:
    """Yield the way with the number that should close the gap, and with those beside it."""
    if not slope or not 0 < (exact := round(float(number.text) - gap / slope, 6)) < 10 * MODERATE:
        return
    # A part of a quarter tends to end in 5, which right programs may round either way.
    grain = 0.25 if "." in number.text and abs(slope) == 1 else 1
    for each in (floor(exact), ceil(exact)) if exact % grain else (exact, exact - 1, exact + 1):
        if each > 0:
            yield replace(way.with_numbers({number: format_number(each)}), more=_MORE)


def with_secret(run: Route, random: Random) -> Plan | None:
    """Plan the run again with what it revealed on leaving a prompt, such as the lost word."""
    steps = run.steps
    exits = [n for n, s in enumerate(steps) if n and s.next_prompt != s.prompt and s.label is None]
    if not exits:
        return None
    last = steps[random.choice((exits[0], exits[-1]))]
    first = next(n for n, step in enumerate(steps) if n and step.prompt == last.prompt)
    shown = {word for step in steps[:first] for word in _WORD.findall(decode(step.reply))}
    words = (word for word in _WORD.findall(decode(last.reply)) if word not in shown)
    if not (secrets := [word for word in words if word.isdecimal() == last.text.isdecimal()]):
        return None
    secret = random.choice((secrets[-1], random.choice(secrets)))
    is_spelt = secret.isalpha() and (len(last.text) == 1 or random.random() < 0.5)
    texts = dict.fromkeys(secret.lower()) if is_spelt else [secret]
    typed = (Move(last.prompt, text) for text in texts)
    return Plan((*run.moves[: first - 1], *typed), run.seed, _MORE)


# The shares of the time by which a stage is over.
_SHORTENING, _VALUES, _TWINS, _MUTANTS = 0.55, 0.65, 0.7, 0.85
_CASE_COST = 11  # in inputs: what one more case costs its reader
_MOST_ROUTES, _MOST_FOR_MUTANTS = 50, 20
_EXAMPLES, _FEWEST_TWINS, _MOST_TWINS = 8, 3, 24
_MOST_TOURS, _TOUR_LENGTH, _FEWEST_KINDS = 6, 30, 5
_MOST_PASSES = 14  # of shortening
_SEEDS, _MOST_DRAWS, _BEFORE_DRAWS = 16, 3, 10  # in one batch; whose ends are sought; inputs
_WIDEST = 128  # values; the ends of a wider range are not waited for
_SEEDS_PER_VALUE = 4  # which miss an end once in 55 times
_FUEL = 20_000  # sites that a mutant may pass for each input, or the sample 50 times over
_MOST_CASES_TRIED, _MOST_OTHERS_TRIED, _LONGEST_OTHER = 6, 12, 40


def choose(search: Search, *, has_twins: bool) -> list[Route]:
    """Return the routes to make cases of."""
    _shorten(search)
    search.routes = list(map(search.fair, search.routes))
    routes = list(map(search.fair, covering_routes(search)))
    if search.timer.is_interrupted or not routes:
        return routes
    # A few long and varied sessions are for the bugs that no probe points to.
    long = (route.until(_TOUR_LENGTH) for route in search.routes if len(route) > _TOUR_LENGTH)
    varied = (route for route in long if len({step.goals for step in route.steps}) > _FEWEST_KINDS)
    tours = nlargest(min(_MOST_TOURS, _MOST_ROUTES - len(routes)), varied, lambda r: len(r.goals))
    examples = _variations(search, routes * _EXAMPLES, _EXAMPLES, _VALUES)
    routes += examples + _orderings(search, routes + examples) + tours
    routes += [] if search.sample.suite.assignment.seed is None else ends_of_draws(search)
    # Each goes on to look at the program's state and to leave, if it can.
    done = search.play([Plan(route.moves, route.seed, finishes=True) for route in routes], None)
    chosen: dict[object, Route] = {}
    for route, result in zip(routes, done, strict=True):
        run = search.fair(result.route)
        is_whole = run.moves[: len(route.moves)] == route.moves and not result.dropped
        finished = replace(run if is_whole else route, point=len(route) - 1)
        chosen.setdefault(finished.key, finished)
    routes = list(chosen.values())
    twins = _variations(search, routes, _MOST_TWINS, _TWINS) if has_twins else []
    return [replace(each, is_twin=True) for each in twins] + _catching(search, routes) + routes


def shortened(route: Route) -> Iterator[tuple[Move, ...]]:
    """Yield the route's moves with round trips left out, the most first."""
    # First go all those that came back to the very same reply.
    index, direct, lasts = 0, [], {step.reply: n for n, step in enumerate(route.steps[:-1])}
    while route.moves[index:]:
        index = lasts[route.steps[index].reply] + 1
        direct.append(route.moves[index - 1])
    if len(direct) < len(moves := route.moves):
        yield tuple(direct)
    hub = mode(move.prompt for move in moves) if moves else None
    stops = [index for index, move in enumerate(moves) if move.prompt == hub]
    for trips in chunks(len(stops) - 1, len(stops) - 1):
        yield (*moves[: stops[trips.start]], *moves[stops[trips.stop] :])


def _shorten(search: Search) -> None:
    """Leave round trips out of the routes that would be chosen. Any run may shorten any route."""
    tried: set[tuple[int | None, tuple[Move, ...]]] = set()
    for _ in range(_MOST_PASSES):
        plans = []
        for route in reversed(covering_routes(search)):
            fresh = (moves for moves in shortened(route) if (route.seed, moves) not in tried)
            if moves := next(fresh, None):
                tried.add((route.seed, moves))
                plans.append(Plan(moves, route.seed))
        search.timer.show_status(f"Shortening {len(plans)} cases")
        done = search.play(plans, _SHORTENING)
        for result in done:
            search.absorb(result)
        if not done or len(done) < len(plans):
            break


def covering_routes(search: Search, most: int = _MOST_ROUTES) -> list[Route]:
    """Return short routes that between them reach every goal, or the weightiest that fit."""
    shortest = {route.key: route for route in search.best.values()}
    offers = [(shortest[key], shortest[key].goals) for key in sorted(shortest)]

    def weight(route: Route, new: frozenset[Goal]) -> list[float]:
        return [sum(g.kind is kind for g in new) / (len(route) + _CASE_COST) for kind in GoalKind]

    routes = [route for route, _ in islice(cover(offers, weight), most)]
    starts = starts_of(route.until(len(route) - 2) for route in routes)
    return sorted((route for route in routes if route.key not in starts), key=lambda r: r.key)


def _path(step: Step) -> tuple[str, str | None, frozenset[object]]:
    """Return the way that a step took, whatever its values. With no probes, its words tell."""
    kind = GoalKind.BRANCH if step.cases else GoalKind.MESSAGE
    return step.prompt, step.label, frozenset(goal for goal in step.goals if goal.kind is kind)


def _variations(search: Search, routes: Sequence[Route], most: int, until: float) -> list[Route]:
    """Return runs on the routes' paths with other values, for so many of the routes."""
    texts = defaultdict[object, set[str]](set)
    for step in (step for route in search.routes for step in route.steps[1:]):
        texts[_path(step)].add(step.text)
    random, known, found = Random(0), starts_of(routes), list[Route]()
    for route in random.sample(routes, len(routes)):
        plans = [_varied(route, texts, random, share) for share in (1, 1, 0.6)]
        plans = [plan for plan in dict.fromkeys(plans) if plan != Plan(route.moves, route.seed)]
        # However late it is, a few are needed.
        runs = search.routes_of(plans, until if found[_FEWEST_TWINS - 1 :] else None)
        fair = (run for run in runs if route.has_long_number or not run.has_long_number)
        if runs := [run for run in fair if run.key not in known]:
            path = list(map(_path, route.steps))
            twin = max(runs, key=lambda run: sum(map(eq, path, map(_path, run.steps))))
            known.add(twin.key)
            found.append(twin)
        if len(found) == most:
            break
    return found


def _varied(route: Route, texts: dict[object, set[str]], random: Random, share: float) -> Plan:
    """Swap a share of the inputs for ones that have gone the same way. Equal ones stay equal."""
    fitting, new = dict[str, set[str]](), dict[str, str]()
    for step in (steps := route.steps[1:]):
        if step.label is None:
            fitting[step.text] = fitting.get(step.text, texts[_path(step)]) & texts[_path(step)]
    for old, others in fitting.items():
        free = sorted(others - {old, *new.values()})
        new[old] = random.choice(free) if free and random.random() < share else old
    moves = tuple(Move(s.prompt, new[s.text] if s.label is None else s.text) for s in steps)
    # With nothing else to change, the dice may fall otherwise.
    is_reseeded = moves == route.moves and route.seed is not None
    return Plan(moves, random.randint(1, 999) if is_reseeded else route.seed)


def _orderings(search: Search, chosen: Sequence[Route]) -> list[Route]:
    """Return every order of a few numbers, with ties, if the sample sorts or picks from them."""
    few = (route for route in chosen if 2 <= len(route.numbers) <= 4)
    distinct = (r for r in few if len({number.text for number in r.numbers}) == len(r.numbers))
    if not (route := max(distinct, key=lambda each: len(each.numbers), default=None)):
        return []
    values, reply = [number.text for number in route.numbers], route.steps[-1].reply
    # Of the ties, those with one or two different values are enough.
    pairs = product(sorted(values, key=float)[:2], repeat=len(values))
    orders = [values[1:] + values[:1], *permutations(values), *pairs]
    plans = [route.with_numbers(dict(zip(route.numbers, each, strict=True))) for each in orders]
    for other in search.routes_of(plans[:1], _VALUES):
        picks = not set(values).isdisjoint(numbers_in(decode(reply)))
        turns = any(goal.kind is GoalKind.BRANCH for goal in route.goals ^ other.goals)
        if other.steps[-1].reply == reply and (picks or turns):
            return search.routes_of(plans[1:], _VALUES)
    return []


def ends_of_draws(search: Search) -> list[Route]:
    """Return routes with the least and the greatest value of the sample's first random draws.

    One route is played with many seeds, so a number that differs between the runs is drawn.
    """

    def width(route: Route) -> tuple[int, int]:
        # Small inputs give narrow ranges, whose ends take few seeds.
        return sum(g.kind is GoalKind.BRANCH for g in route.goals), -len("".join(route.key[1]))

    moves = max((route.until(_BEFORE_DRAWS) for route in search.routes), key=width).moves
    seen = defaultdict[tuple[int, str], dict[float, int | None]](dict)  # a seed for each value
    first, needed = 1, _SEEDS
    while first <= needed:
        for route in search.routes_of([Plan(moves, first + n) for n in range(_SEEDS)], _VALUES):
            for place, number in _numbers_shown(route):
                seen[place].setdefault(number, route.seed)
        if not (draws := [place for place in seen if len(seen[place]) > 1][:_MOST_DRAWS]):
            return []
        moves, first = moves[: max(step for step, _ in draws)], first + _SEEDS
        values = int(max(seen[draws[0]]) - min(seen[draws[0]])) + 1
        needed = values * _SEEDS_PER_VALUE if values <= _WIDEST else 0
    seeds = {seen[place][end(seen[place])]: None for place in draws for end in (min, max)}
    # The number must also show, as a secret does when it is guessed.
    tries = (search.routes_of([Plan(moves, seed, _BEFORE_DRAWS)] * 4, _TWINS) for seed in seeds)
    return [max(routes, key=lambda route: len(route.goals)) for routes in tries if routes]


def _numbers_shown(route: Route) -> Iterator[tuple[tuple[int, str], float]]:
    """Yield the numbers in each test and line where it first comes, with its step and place."""
    firsts: dict[str, tuple[int, float]] = {}
    for index, step in enumerate(route.steps):
        for site, gap in step.gaps.items():
            firsts.setdefault(str(site), (index, gap))
        for line in lines_of(decode(step.reply)):
            for place, text in enumerate(numbers_in(line)):
                firsts.setdefault(f"{without_numbers(line)} {place}", (index, float(text)))
    return (((index, place), number) for place, (index, number) in firsts.items())


def _catching(search: Search, chosen: Sequence[Route]) -> list[Route]:
    """Play each mutant on the chosen routes, then on others, and return the others that it took."""
    starts = (route.until(_LONGEST_OTHER) for route in search.routes)
    others = [route for route in starts if not route.has_long_number]
    for routes, most in ((chosen, _MOST_CASES_TRIED), (others, _MOST_OTHERS_TRIED)):
        alive = [each for each in search.sample.survey.mutants if not search.catchers.get(each)]
        search.timer.show_status(f"Trying {len(alive)} mutants")
        tasks = (partial(_catcher, each, _likeliest(each, routes, most)) for each in alive)
        search.catchers |= zip(alive, search.map(tasks, _MUTANTS), strict=False)
    known = starts_of(chosen)
    needed = {r.key: r for r in search.catchers.values() if r and r.key not in known}
    return list(needed.values())[:_MOST_FOR_MUTANTS]


def _likeliest(mutant: Mutant, routes: Sequence[Route], most: int) -> list[Route]:
    """Return the routes on which the mutant most often goes another way, as that may then show."""
    site, cases = mutant
    strays = [(sum(bool(s.cases.get(site, 0) & cases) for s in r.steps), r) for r in routes]
    return [route for n, route in nlargest(most, strays, lambda e: (e[0], len(e[1]))) if n]


def _catcher(mutant: Mutant, routes: list[Route], sample: Sample, host: Host) -> Route | None:
    """Return the first route that the mutant fails, up to the step at which it does."""
    for route in routes:
        program = with_setting(sample.program, *mutant, _FUEL * (len(route) + 50))
        play = play_with_files(host, program, route.script)
        if (length := agreement(route, play.recording)[0]) < len(route):
            return route.until(length)
        right = play_with_files(host, sample.program, route.script).written
        differing = {name for name, _ in right.items() ^ play.written.items()} - {*play.unfinished}
        if any(b"\0" not in right.get(name, b"") for name in differing):  # as a case would check
            return route
    return None
