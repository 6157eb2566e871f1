"""`explore`: the stages that lead from a sample to a file of cases."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, groupby
from math import inf
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from letterproof.authoring.chance import for_recording
from letterproof.authoring.explore.learner import Learner, Reply, Word
from letterproof.authoring.explore.prompts import NUMBER, format_number, lines_of, own_words
from letterproof.authoring.explore.runs import (
    END,
    Bug,
    Goal,
    GoalKind,
    Move,
    Plan,
    Recorded,
    Route,
    Sample,
    Step,
    Timer,
    branches_in,
    with_keys,
    with_probes,
)
from letterproof.authoring.explore.search import Search, choose, covering_routes
from letterproof.authoring.explore.walk import LIMITS, UNSTEADY, fault_in, record_routes
from letterproof.authoring.recorder import (
    LineTypist,
    Recorder,
    ScreenPlay,
    require_fair,
    schema_line,
    watch_on_screen,
)
from letterproof.channels.base import Unrecordable
from letterproof.channels.pipe import PIPE
from letterproof.channels.play import play
from letterproof.channels.screen import SCREEN
from letterproof.classroom import graders
from letterproof.courses.layouts import find_class
from letterproof.executor import ProcessPool, all_cores
from letterproof.explain.shrinking import cover
from letterproof.model.assignment import Suite
from letterproof.model.errors import InputError
from letterproof.model.files import MB, read_text, shown, write_whole
from letterproof.model.results import Cause, Result
from letterproof.model.text import counted, decode, encode, shorten, spell_raw_bytes
from letterproof.model.transcript import LONGEST_TERMINAL_LINE, End, Ending, Script, Transcript
from letterproof.notation import quoted
from letterproof.runner.cases import play_case, require_one_program
from letterproof.sandbox.host import Host
from letterproof.score.verdict import has_keys, spelled
from letterproof.submission.checking import Job
from letterproof.submission.intake import read_handin
from letterproof.submission.own_program import OwnProgram, view_for
from letterproof.submission.preflight import trivial_programs
from letterproof.suite.discovery import is_transcript_name, load_suite, require_writable
from letterproof.suite.transcripts import file_yaml

_POOL = 360  # runs
_CONSTANT = re.compile(r"\b\d{1,9}(?:\.\d\d?)?\b")


class ClassTrial:
    """A class's submissions, and what playing them in the sandbox has shown."""

    def __init__(self, suite: Suite, source: Path, path: Path) -> None:
        """List the class, and raise an error if this machine cannot grade it."""
        require_one_program(suite)
        roster = find_class(source, suite.assignment, [suite.folder])
        names = {name for handin in roster.handins for name in handin.entries}
        languages = trivial_programs(suite.assignment, names)
        plan = graders.Plan(suite, (source.absolute(),), languages, sandbox=True)
        self._machine, self._suite = graders.ThisMachine(plan), suite
        self._file = os.path.relpath(path, suite.folder)  # by which a group holds the new cases
        self._machine.require_working_tools()
        self._jobs = {
            handin.key: Job(read_handin(handin, suite.assignment), {}, explain=False)
            for handin in roster.handins
        }
        self.students = {handin.key: handin.student for handin in roster.handins}
        self.before: dict[str, Result] = {}  # with the cases that the class had no part in
        self.after: dict[str, Result] = {}
        self.voters: list[str] = []  # the otherwise right programs
        self.disputes: list[tuple[Transcript, Cause, int]] = []  # with how many agree
        self.played = self.added = 0

    def undisputed(self, search: Search, kept: Recorded, suite: Sequence[Transcript]) -> Recorded:
        """Grade the class on the whole suite, and return the new cases that it does not dispute."""
        self.before = self.graded(search, suite, self.students)
        judged = {k: r for k, r in self.before.items() if r.cases and r.score is not None}
        # Where the sample is wrong, the right programs all fail the same cases in the same way.
        faults = self._faults(suite, judged)
        wrong = {key for each in faults.values() for key, cause in each if not cause.formatting}
        self.voters = [key for key in judged if key not in wrong]
        disputed = {case.script.digest: cause for case, cause, _ in self.disputes}
        if agreed := [(route, case) for route, case in kept if case.script.digest not in disputed]:
            return agreed
        cause = disputed[kept[0][1].script.digest]
        raise InputError(
            "most of the class disagrees with the sample in every case: it prints"
            f" {quoted(cause.actual)} for {quoted(cause.expected)}",
            "Nothing was written. Mend the sample, or if it is right, leave out --class.",
        )

    def variations(self, search: Search, kept: Recorded) -> list[Route]:
        """Return the cases' routes with other numbers: the class's constants, or a route's own.

        Each lies between those that the cases type there, since a right program may refuse others.
        """
        sources = (f for key in self.voters for f in self._jobs[key].submission.files.values())
        constants = sorted({each for f in sources for each in _CONSTANT.findall(decode(f.content))})
        random, typed = Random(0), defaultdict(list)
        suite = [route for route, _ in kept if route.numbers and self.voters]
        for number in (number for route in suite for number in route.numbers):
            typed[number.field].append(float(number.text))
        origins: dict[Plan, Route] = {}
        for route in random.choices(suite, k=min(search.budget, _POOL)) if suite else ():
            changes = {}
            for number in random.choices(route.numbers, k=random.randint(1, 3)):
                offered = random.choice((constants, [each.text for each in route.numbers]))
                alike = (float(text) for text in offered if ("." in text) <= ("." in number.text))
                low, high = min(typed[number.field]), max(typed[number.field])
                near = [n + gap for n in alike for gap in (0, 0, -1, 1) if low <= n + gap <= high]
                changes[number] = format_number(random.choice(near)) if near else number.text
            origins[route.with_numbers(changes)] = route
        search.timer.show_status("Making inputs for the class")
        runs = (result.route for result in search.play(list(origins), inf))
        return [
            run
            for (plan, origin), run in zip(origins.items(), runs, strict=False)
            if run.moves == plan.moves and not run.has_long_number
            if run.steps[-1].next_prompt == origin.steps[-1].next_prompt  # so no more need be typed
        ]

    def exposing(self, search: Search, pool: Recorded) -> Recorded:
        """Return the fewest cases that expose every wrong program which any in the pool does."""
        cases = [replace(case, name=f"Pool {number}") for number, (_, case) in enumerate(pool)]
        faults = self._faults(cases, self.graded(search, cases, self.voters if cases else ()))
        offers = []
        for number, case in enumerate(cases):
            # A slip of formatting is news only of a program that has passed so far.
            news = [(k, c.formatting) for k, c in faults[case.name]]
            news = [(k, is_slip) for k, is_slip in news if not is_slip or self.before[k].passed]
            # An input on which most go wrong is not fair, even if each does so in its own way.
            if len(news) <= max(1, len(self.voters) / 2):
                offers.append((number, frozenset(news)))
        chosen = [*cover(offers, lambda n, new: (len(new), -len(repr(cases[n].script.inputs))))]
        self.played, self.added = len(pool), len(chosen)
        return [pool[number] for number, _ in chosen]

    def graded(
        self, search: Search, cases: Sequence[Transcript], keys: Collection[str]
    ) -> dict[str, Result]:
        """Check these submissions as `grade` would, and keep what was run."""
        filed = tuple(replace(case, file=case.file or self._file) for case in cases)
        suite, results = replace(self._suite, transcripts=filed), dict[str, Result]()
        jobs = [(key, self._jobs[key]) for key in keys]
        for key, checked in self._machine.check(suite, jobs):
            self._jobs[key] = replace(self._jobs[key], stored=checked.to_store)
            results[key] = checked.result
            search.timer.show_status(f"Playing {len(cases)} cases: {len(results)} of {len(jobs)}")
            if search.timer.is_interrupted:
                raise KeyboardInterrupt
        return dict(sorted(results.items()))

    def _faults(
        self, cases: Sequence[Transcript], results: dict[str, Result]
    ) -> dict[str, list[tuple[str, Cause]]]:
        """Return who fails each case and how, unless most do so alike. That is a dispute."""
        faults = defaultdict[str, list[tuple[str, Cause]]](list)
        for key, result in results.items():
            for failed in (each for each in result.cases if each.failed and each.causes):
                cause = min(failed.causes, key=lambda cause: cause.formatting)
                # One cause holds every wrong number in one place, but only equal numbers agree.
                answer = (*cause.key, cause.actual, *NUMBER.findall(failed.actual or ""))
                faults[failed.name].append((key, replace(cause, key=answer)))
        for case in cases:
            for cause, agreeing in Counter(c for _, c in faults[case.name]).most_common(1):
                if agreeing > max(1, len(results) / 2) and not cause.formatting:
                    self.disputes.append((case, cause, agreeing))
                    del faults[case.name]
        return faults


# The shares of the time by which a stage is over.
_SEARCH, _KEY_SEARCH, _STATES = 0.45, 0.65, 0.85
_FIRST_LOOK = 12  # runs
_MOST_MACHINE_INPUTS = 12
_MOST_KEYED = 12  # cases of a sample that reads keys
_MOST_POLLING = 3  # and of one that polls, which takes over a second a key to record
_MOST_OTHERS = 200  # cases of the suite that are played to see what they reach
_FIRST_LINES = (b"1",) * 3
_LONGEST_COMMAND = 6  # values
_NOTHING = Transcript("No input", (PIPE.step_kind(None),), channel=PIPE.name)
_PIN_IT = (
    'Nothing was written. In assignment.yaml, set "seed: 1" if it draws random numbers, and'
    ' "clock:" if it shows the time.'
)


def after_inputs(typed: Sequence[str]) -> str:
    """Return words such as `after "1", "2"`, to end a sentence with."""
    repeats = [(quoted(shorten(text, 80)), len(list(same))) for text, same in groupby(typed)]
    listed = [text if n == 1 else f"{text} ({n} times)" for text, n in repeats]
    return f"after {shorten(', '.join(listed), 400)}" if typed else "before any input"


def _toured(own: OwnProgram, search: Search, inputs: Word, until: float) -> list[Route]:
    """Learn the states and tour them, unless the budget, the time or a limit ends that."""
    limits = own.program.limits  # some of the learner's runs are far longer than a case
    higher = replace(limits, cpu=limits.cpu * 5, output=limits.output * 10)
    answered: dict[str, Any] = {}  # for each input, its reply and the same after it

    def player(word: Word) -> list[Reply] | None:
        search.timer.show_status(f"Finding states: {len(learner.runs):,} runs")
        if search.timer.is_past(until):
            return None
        script = Script(tuple(map(encode, word)))
        recording = play(own.host, replace(own.program, limits=higher), script)
        if recording.ending in LIMITS:  # other runs would reach it too
            return None
        replies = [Reply(text, Ending.WAITING) for text in recording.replies[:-1]]
        replies.append(Reply(recording.replies[-1], recording.ending))
        if fault := fault_in(recording):  # output just before a crash is not to be relied on
            replies[fault[0] :] = [Reply(b"", Ending.SIGNALLED)]
        tree = answered
        for length, (typed, reply) in enumerate(zip(("", *word), replies, strict=False)):
            first, tree = tree.setdefault(typed, (reply, {}))
            if first != reply:
                where = after_inputs(word[:length])
                raise InputError(f"the sample does not answer the same way twice {where}", _PIN_IT)
        return replies

    learner = Learner(player, inputs, search.budget)
    search.states = machine = learner.learn()
    if not machine:
        return []
    search.runs += len(learner.runs)
    for state, typed in () if search.bugs else machine.moves(Ending.SIGNALLED):
        search.note_bug(Bug("It crashes", "", (*machine.routes[state], typed)))
    plans = [Plan(tuple(Move(None, text) for text in word)) for word in machine.tours()]
    return search.routes_of(plans, None)


@dataclass(frozen=True)
class ExploreOptions:
    """What the user asked of `explore`, and what the suite already holds."""

    tries: Sequence[str]
    budget: int
    is_timed: bool  # the user gave the seconds
    hidden: int | None  # percent, or None for just the twins
    recorded: Sequence[Transcript]  # the cases that the suite has already
    taken: Collection[str]  # names
    trial: ClassTrial | None


@dataclass(frozen=True)
class Exploration:
    """The cases that were found, and what the summary says of them."""

    cases: list[Transcript]
    search: Search
    routes: list[Route]
    warnings: list[str]
    suite: list[Transcript]  # these cases and the suite's others
    reached: frozenset[Goal]  # by all of those


def lines_to_try(texts: Sequence[str]) -> list[str]:
    """Return each text once. Raise InputError for one that cannot be typed as a line."""
    for text in texts:
        named = f'--try "{shorten(text, 30)}"'.replace("\n", "\\n")
        if "\n" in text:
            raise InputError(f"{named} holds a newline", "Give each line its own --try.")
        if (length := len(encode(text))) > LONGEST_TERMINAL_LINE:
            remedy = f"Shorten it. A terminal line takes {LONGEST_TERMINAL_LINE:,}."
            raise InputError(f"{named} is {length:,} bytes", remedy)
    return list(dict.fromkeys(texts))


def explore(own: OwnProgram, options: ExploreOptions, timer: Timer) -> Exploration:
    """Search the sample for cases, choose among them and record them."""
    own = for_recording(own)
    look = _first_look(own)
    timer.show_status("Preparing the sample")
    sample = (with_keys if _is_led_by_keys(look) else with_probes)(own, tuple(options.tries))
    timer.restart()
    open_host = partial(Host, view_for(own.suite) if own.prepared.sources else None, own.host.name)
    with ProcessPool(all_cores(), sample, open_host=open_host) as pool, timer.taking_ctrl_c():
        search = Search(sample, pool, timer, options.budget)
        search.start_from(options.recorded, _SEARCH / 2)
        if sample.keys:
            search.wander(_KEY_SEARCH, search.budget)
            most = _MOST_POLLING if look.recording.guessed else _MOST_KEYED
            chosen = [route for route in covering_routes(search, most) if route.moves]
        else:
            chosen = _explore_lines(own, search, options)
        kept = _record(own, search, look, chosen)
        if not any(route.moves for route, _ in kept):
            raise _nothing_typed(search)
        if trial := options.trial:
            with suppress(KeyboardInterrupt):
                kept = trial.undisputed(search, kept, _whole_suite(kept, options))
                variations = trial.variations(search, kept)
                offered = _record(own, search, look, variations) if variations else []
                kept += trial.exposing(search, offered)
                trial.after = trial.graded(search, _whole_suite(kept, options), trial.students)
        # No route stands for a hidden case or one with arguments, nor for the end of a pipe.
        others = [*options.recorded, *(case for _, case in kept if case.channel == PIPE.name)]
        scripts = [case.script for case in others if case.graded and sample.survey.sites]
        reached = search.map([partial(branches_in, each) for each in scripts[-_MOST_OTHERS:]])
    suite, routes = _whole_suite(kept, options), [route for route, _ in kept]
    for case in (cases := suite[len(options.recorded) :]):
        require_fair(own, case)
    goals = frozenset().union(*reached, *(route.goals for route in routes))
    return Exploration(cases, search, routes, sorted(search.warnings), suite, goals)


def _first_look(own: OwnProgram) -> ScreenPlay:
    """Play a few lines on a screen. A loop is soon stopped, and left for the search to report."""
    limits = own.program.limits
    brief = replace(limits, output=min(limits.output, 100_000), wall=min(limits.wall, 3))
    hurried = replace(own, program=replace(own.program, limits=brief))
    return watch_on_screen(hurried, Script(), LineTypist(_FIRST_LINES))


def _is_led_by_keys(look: ScreenPlay) -> bool:
    """Tell whether the program mostly reads keys, and does not only pause for one."""
    if look.recording.draws:
        keys = sum(prompt.reads_keys for prompt in look.prompts)
        return look.recording.ticks or 2 * keys > len(look.prompts)
    return has_keys(look.inputs_for(look.channel)[:1])


def _explore_lines(own: OwnProgram, search: Search, options: ExploreOptions) -> list[Route]:
    """Return the routes to make cases of, for a sample that reads lines."""
    sample, timer = search.sample, search.timer
    if not search.routes_to_prompts:
        raise _nothing_typed(search)
    search.wander(_SEARCH, _FIRST_LOOK)
    if _never_stops(search):
        longest = max(search.routes, key=len).script
        search.ends_input = any(search.map([partial(_piped, longest)]))
    # With nothing but a command, the inputs that the user gave may be all that there are.
    if is_given := bool(sample.tries) and not sample.survey.sites and _is_machine(search):
        of_other_inputs, search.bugs = search.bugs, {}
        toured = _toured(own, search, sample.tries, _STATES if options.is_timed else inf)
        if search.states:
            return toured
        search.bugs = of_other_inputs
        if not options.is_timed:
            timer.restart()
    search.run(_SEARCH)
    cases = choose(search, has_twins=options.hidden != 0)
    inputs = () if is_given or search.ends_input else _machine_inputs(search, cases)
    return _toured(own, search, inputs, _STATES) + cases if inputs else cases


def _is_machine(search: Search) -> bool:
    """Tell whether the same inputs suit every prompt, and none of them leads to a limit."""
    offered = {option for facts in search.knowledge.values() for option in facts.options}
    prompts = len(search.routes_to_prompts)
    goes_round = any(len(route) > prompts + 1 for route in search.routes)
    suits = len(search.sample.tries) > 1 and offered <= set(search.sample.tries) and goes_round
    return (prompts == 1 or suits) and not search.meets_a_limit


def _machine_inputs(search: Search, cases: Sequence[Route]) -> Word:
    """Return the inputs that the sample's one prompt tells apart, if they are few."""
    telling = (search.fair(r) for goal, r in search.best.items() if goal.kind <= GoalKind.MESSAGE)
    inputs = sorted({*search.sample.tries, *(r.steps[-1].text for r in telling if r.moves)})
    is_random = any(route.seed is not None and route.point for route in cases)
    asks_again = len(search.routes_to_prompts) == 1 and any(len(r) > 2 for r in search.routes)
    is_fit = len(inputs) <= _MOST_MACHINE_INPUTS and not is_random and not search.meets_a_limit
    return tuple(inputs) if is_fit and asks_again else ()


def _nothing_typed(search: Search) -> InputError:
    """Return the reason why no case types anything."""
    remedy = 'Nothing was written. If it needs a data file, list that under "provide".'
    if search.bugs:
        bug = min(search.bugs.values(), key=Bug.size)
        remedy = _PIN_IT if bug.what == UNSTEADY else remedy
        return InputError(f"the sample fails {after_inputs(bug.inputs)}. {bug.what}", remedy)
    if not search.routes_to_prompts:
        printed = quoted(shorten("".join(decode(r.steps[0].reply) for r in search.routes[:1]), 80))
        return InputError(f"the sample ends before it reads, having printed {printed}", remedy)
    flag = "--seconds" if search.timer.ran_out else "--budget"
    remedy = f"Nothing was written. Raise {flag}, and let it finish."
    return InputError("the search ended before any input was explored", remedy)


# Recording the chosen routes as named cases.


def _record(own: OwnProgram, search: Search, look: ScreenPlay, chosen: Sequence[Route]) -> Recorded:
    """Record and name the cases, for the channel that suits the sample."""
    search.timer.show_status(f"Recording {counted(len(chosen), 'case')}")
    if search.sample.keys:
        return _record_keys(own, search, chosen, look.channel)
    if look.recording.draws:
        return _on_screens(own, _record_lines(search, chosen))
    if _prints_no_prompts(search):
        return _on_pipes(search, _record_lines(search, _finished(search, chosen)))
    return _record_lines(search, chosen)


def _on_screens(own: OwnProgram, kept: Recorded) -> Recorded:
    """Record the cases of a line program that draws again as screens, if that can be done."""
    recorder = Recorder(own, checks_binary=False)
    plays = (recorder.play(replace(old.script, channel=SCREEN.name)) for _, old in kept)
    with suppress(Unrecordable):
        seen = zip(kept, recorder.cases(plays), strict=True)
        return [(route, replace(new, name=old.name)) for (route, old), new in seen]
    return kept


def _record_keys(own: OwnProgram, search: Search, chosen: Sequence[Route], io: str) -> Recorded:
    """Record the cases of a sample that reads keys, and keep those that it then passes."""
    recorder, kept = Recorder(own, checks_binary=False), []
    drafts = recorder.cases(recorder.play(replace(route.script, channel=io)) for route in chosen)
    search.warnings.update(recorder.warnings())
    for route, draft in zip(chosen, drafts, strict=True):
        if play_case(own.runner, own.program, draft).case.failed:
            search.note_bug(Bug(UNSTEADY, "", route.key[1]))
        else:
            name = f"Press {shorten(' '.join(spelled(draft.script.inputs)), 60)}"
            kept.append((route, replace(draft, name=name)))
    return kept


def _record_lines(search: Search, routes: Sequence[Route]) -> Recorded:
    """Share the routes among the workers, and name the cases that they record."""
    size, kept = min(search.pool.size, len(routes)), Recorded()
    tasks = [partial(record_routes, routes[first::size]) for first in range(size)]
    for recorded, bugs, warnings in search.map(tasks):
        kept += recorded
        search.warnings.update(warnings)
        for bug in bugs:
            search.note_bug(bug)
    # A twin may have been cut back to a visible case, which then stays.
    kept.sort(key=lambda pair: (pair[0].key, not pair[0].is_twin))
    return _named([*{pair[0].key: pair for pair in kept}.values()], search.sample.survey.printed)


def _prints_no_prompts(search: Search) -> bool:
    """Tell whether the sample reads before it has printed anything."""
    return not any(route.steps[0].reply for route in search.routes)


def _never_stops(search: Search) -> bool:
    """Tell whether the sample has no prompts, and nothing but the end of its input has ended it."""
    lasts = (route.steps[-1] for route in search.routes)
    return _prints_no_prompts(search) and all(s.next_prompt or s.text == END for s in lasts)


def _finished(search: Search, cases: Sequence[Route]) -> list[Route]:
    """Make the cases go on to the sample's end, since a pipe cannot stop at a prompt."""
    # Where a word stops it, a right program need not look for the end of the input.
    search.ends_input &= _never_stops(search)
    plans = [Plan(tuple(m for m in r.moves if m.text != END), r.seed, finishes=True) for r in cases]
    done = zip(cases, search.play(plans, None), strict=True)
    return list({r.route.key: replace(old, steps=r.route.steps) for old, r in done}.values())


def _on_pipes(search: Search, kept: Recorded) -> Recorded:
    """Record the cases that end on pipes, and add an empty input if the sample handles that."""
    ending = [old for _, old in kept if old.end is End.EXITS]
    *done, empty = search.map([partial(_piped, c.script) for c in (*ending, _NOTHING)])
    new = {old.digest: replace(c, name=old.name) for old, c in zip(ending, done, strict=True) if c}
    cases = [(route, new.get(old.digest, old)) for route, old in kept]
    [goals] = search.map([partial(branches_in, _NOTHING.script)])
    has_own_answer = empty and empty.steps[0].output and goals - search.best.keys()
    if empty and (search.ends_input or has_own_answer):
        cases.append((search.routes[0].until(0), replace(empty, name=_NOTHING.name)))
    return cases


def _piped(lines: Script, sample: Sample, host: Host) -> Transcript | None:
    """Return a case that pipes in these lines, or None if it would not be fair."""
    typed = b"".join(line + b"\n" for line in lines.inputs if isinstance(line, bytes))
    script = Script((typed,) if typed else (), PIPE.name, seed=lines.seed)
    recorder = Recorder(sample.on(host), checks_binary=False)
    first = recorder.play(script)
    others = [play(host, each, script) for each in (sample.program, sample.zeroed) if each]
    if any(fault_in(r) or r.replies != first.recording.replies for r in (first.recording, *others)):
        return None
    if re.search(rb"\b(nan|inf)\b", first.recording.replies[0].lower()):  # the mean of nothing
        return None
    return recorder.cases([first])[0]


def _named(kept: Recorded, printed: Collection[str]) -> Recorded:
    """Name each case for what it types and what is rare in the answer: `Take out 9: Too much`."""
    lines = Counter(line for route, _ in kept for line in {*_said(route.steps)})
    words = Counter(own_words(line, printed, ()) for line in lines.elements())

    def outcome(steps: Sequence[Step]) -> str:
        said = (line for line in _said(steps) if lines[line] < max(3, 0.9 * len(kept)))
        # Among equals the last is taken, since a table's first lines never change.
        own = {line: own_words(line, printed, ()) for line in said}
        return min(reversed(own), key=lambda n: (not own[n], words[own[n]]), default="")

    named = []
    for route, case in kept:
        steps = _command(route)
        asked = re.split(r"[?:(\[]", steps[0].asked)[0].rpartition(". ")[2].strip(" >=$.")
        typed = [step.text or "nothing" for step in steps if not step.label and step.text != END]
        name = f"{shorten(steps[0].label or asked, 30)} {shorten(', '.join(typed), 36)}".strip()
        name += f": {shorten(line, 50)}" if (line := outcome(steps)) else ""
        name = "".join(filter(str.isprintable, spell_raw_bytes(name[:1].upper() + name[1:])))
        named.append((route, replace(case, name=name if steps[0].prompt else "The start")))
    return named


def _command(route: Route) -> Sequence[Step]:
    """Return the steps that the route is there for, from a menu's choice to the last value."""
    steps, point = route.steps, route.point % len(route)
    choices = [n for n, step in enumerate(steps) if step.label]
    if near := [n for n in choices if 0 <= point - n <= _LONGEST_COMMAND]:
        following = (n for n in choices if n > point)
        return steps[near[-1] : min(near[-1] + _LONGEST_COMMAND + 1, *following, len(steps))]
    is_one_command = len(steps) <= _LONGEST_COMMAND + 1 and steps[-1].next_prompt is None
    return steps[1:] if point and (is_one_command or steps[point].text == END) else [steps[point]]


def _said(steps: Sequence[Step]) -> Iterator[str]:
    """Yield the lines of the replies, without their questions."""
    for step in steps:
        text, waits = decode(step.reply), step.next_prompt is not None
        for line in lines_of(text.rpartition("\n")[0] if waits else text):
            if re.search(r"\w", line) and not (waits and "?" in line):
                yield " ".join(line.split()).strip("=-*# ").rstrip(".!: ")


def _whole_suite(kept: Recorded, options: ExploreOptions) -> list[Transcript]:
    """Add the cases to the others, under unique names. Hide the twins, or the share asked for."""
    twins = [route.is_twin for route, _ in kept]
    order = sorted(range(len(kept)), key=lambda n: crc32(repr(kept[n][0].key).encode()))
    order.sort(key=lambda n: (not twins[n], not n))
    size = sum(twins) if options.hidden is None else round(len(kept) * options.hidden / 100)
    hidden, used, cases = order[: min(size, len(kept) - 1)], set(options.taken), []
    # They come last and shuffled, so that no place in the list tells whose twin it is.
    for number in (*sorted(order[len(hidden) :]), *hidden):
        case = kept[number][1]
        # Students see the name of a hidden case, so it must not tell the inputs.
        name = f"Hidden case {hidden.index(number) + 1}" if number in hidden else case.name
        numbered = chain([name], (f"{name} ({n})" for n in count(2)))
        used.add(free := next(each for each in numbered if each not in used))
        cases.append(replace(case, name=free, hidden=number in hidden))
    return [*options.recorded, *cases]


# The file of cases.

_HEADER = "Written by letterproof explore, which replaces this file when it is run again."


def destination(suite: Suite, out: str | None) -> Path:
    """Return the path to write. Raise InputError if it is not ours to write."""
    path = suite.folder / "explored.yaml" if out is None else Path(out)
    if path.resolve().is_relative_to(suite.assignment.folder.resolve()):
        require_writable(suite)
    if not is_transcript_name(path.name):
        raise InputError(
            f"{shown(path)} would not be read as transcripts", "Use a name such as explored.yaml."
        )
    _require_ours(path)
    return path


def _require_ours(path: Path) -> None:
    if path.exists() and f"# {_HEADER}" not in read_text(path, 1024 * MB).splitlines()[:2]:
        raise InputError(
            f"{shown(path)} exists, and explore did not write it", "Name another file with --out."
        )


def other_cases(suite: Suite, path: Path) -> tuple[list[Transcript], set[str]]:
    """Return the suite's cases outside that file, and the names that new ones cannot have."""

    def others(of: Suite) -> list[Transcript]:
        return [c for c in of.transcripts if (of.folder / c.file).resolve() != path.resolve()]

    # SUITE may be one file or folder of a larger suite.
    whole = load_suite(suite.assignment.folder, may_be_empty=True)
    return others(suite), {case.name for case in others(whole)}


def save(path: Path, cases: Sequence[Transcript], tries: Sequence[str]) -> None:
    """Write the cases, under the header by which `explore` knows its own file."""
    _require_ours(path)  # again, since exploring takes a while
    inputs = f"\nInputs: {', '.join(map(quoted, tries))}" if tries else ""
    write_whole(path, schema_line(path) + file_yaml(cases, _HEADER + inputs))
