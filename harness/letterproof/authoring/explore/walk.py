"""One run of the sample, in a worker: typing, watching the probes, and noting what is learned."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite
from random import Random

from letterproof.authoring.explore.following import Follower
from letterproof.authoring.explore.learner import nearest
from letterproof.authoring.explore.prompts import (
    NUMBER,
    Knowledge,
    PromptFacts,
    Question,
    is_number,
    lines_of,
    numbers_in,
    own_words,
    prompt_in,
)
from letterproof.authoring.explore.runs import (
    END,
    KEY,
    Bug,
    Goal,
    GoalKind,
    Move,
    Plan,
    Recorded,
    Route,
    Sample,
    Step,
)
from letterproof.authoring.recorder import Recorder, watch_on_screen
from letterproof.channels.cells import Prompt as ScreenPrompt
from letterproof.channels.cells import ScreenRecording
from letterproof.channels.play import play
from letterproof.channels.screen import SCREEN
from letterproof.languages.events import (
    LOG,
    MOST_LOGGED,
    Operand,
    Passed,
    Relation,
    Role,
    Survey,
    case_bit,
    read_log,
    with_setting,
)
from letterproof.model.text import decode, encode, without_numbers
from letterproof.model.transcript import Ending, Input, Recording, Script
from letterproof.runner.transcribing import printed_error
from letterproof.sandbox.host import Host
from letterproof.score.verdict import signal_name

_LINE, _USUAL_LINES = "line", ("1", "2", "Ada")  # where a sample that reads keys asks for a line
_MOST_NEW_KEYS, _MOST_KEYS = 12, 40  # in one run
_LONE_CHARACTER = re.compile(r"(?<![\w'])[A-Za-z](?![\w'])|(?<![\w.])\d(?=[.)\]] ?[A-Za-z])")
# A question, and the keys that were typed after it.
_ENTRY = re.compile(r"(?m)(?<=[a-z][?:>])(?: \w{0,20})? *\s*\Z")
_PHRASE = re.compile(r"[^\W\d_]{2,}(?: [^\W\d_]+)*")
_LONGEST_RUN, _LONGEST_FINISH = 600, 12  # inputs
_MOST_LOOKS = 3
_MOST_SKIPPED = 8
_ENDS_SOON = 0.3
_MOST_LINES = 60
_MOST_ATTEMPTS = 3  # at one plan, while they show that an input had the wrong form
_DECIMAL = re.compile(rb"\d+\.\d+(?:[eE][-+]?\d+)?")
_LONGEST_REPLY = 20_000  # bytes; nobody would read a case with more
_LONGEST_LOG = 100_000  # bytes of one step; a loop that reads in vain writes far more
UNSTEADY = 'It answers in two ways: a variable it has not set, or a missing "seed:" or "clock:"'
LIMITS = {
    Ending.CPU_LIMIT: "It loops, or computes for too long",
    Ending.WALL_LIMIT: "It sleeps past the time limit",
    Ending.OUTPUT_LIMIT: "It prints without end",
    Ending.FILE_LIMIT: "It writes too much to files",
    Ending.MEMORY_LIMIT: "It uses too much memory",
}


class Pathfinder:
    """Leads one run to the nearest state with an untried input. A state is a reply."""

    def __init__(self) -> None:
        self.is_finding = False  # the run is in a new state, and so should go on
        self._here = b""
        self._moves = defaultdict[bytes, dict[str, bytes]](dict)  # where each input has led

    def follow(self, step: Step) -> None:
        """Note the state that the latest step has led to."""
        self._moves[self._here][step.text.lower()] = step.reply
        self._here, self.is_finding = step.reply, step.reply not in self._moves

    def weighed(self, weights: dict[str, float], ends: Callable[[str], bool]) -> dict[str, float]:
        """Return the answers' weights, lowered for those that lead away from anything new."""
        # There is no end of unlikely inputs, so a run does not stay to try them all.
        live = {text: weight for text, weight in weights.items() if not ends(text)}
        likely = [text.lower() for text, weight in live.items() if weight >= max(live.values()) / 4]

        def untried(state: bytes) -> list[str]:
            return [text for text in likely if text not in self._moves[state]]

        _, way = nearest(self._here, self._moves, untried)
        wanted = way[:1] or untried(self._here) or likely
        return {t: w * (1 if t.lower() in wanted else 0.02) for t, w in weights.items()}


class InputChooser:
    """Chooses each input while the program runs: by the plan, and then by chance."""

    def __init__(self, plan: Plan) -> None:
        self.random = Random(plan.input_seed)
        self.pathfinder = Pathfinder() if plan.seeks_states else None
        self._plan = plan
        self._moves = list(plan.moves)
        self._more = plan.more
        self._finishing = _LONGEST_FINISH if plan.finishes else 0
        self._typed: Counter[tuple[str, str]] = Counter()
        self._looked: set[tuple[str, str]] = set()

    def next_input(self, question: Question, last: str | None) -> str | None:
        """Return the answer to the question, or `last` once the run is long enough."""
        if self._typed.total() >= _LONGEST_RUN:
            return None
        text = self._planned(question)
        # All that shows may come after the end of the input, so that is often soon.
        if text is None and last and (not self._more or self.random.random() < _ENDS_SOON):
            return last
        if text is None and self._more > 0:
            is_finding = self.pathfinder and self.pathfinder.is_finding
            self._more = self._plan.more if is_finding else self._more - 1
            text = self._any(question)
        elif text is None and self._finishing > 0:
            self._finishing -= 1
            text = self._towards_the_end(question)
        if text is not None:
            self._typed[question.prompt.key, text] += 1
        return text

    def _planned(self, question: Question) -> str | None:
        """Return the plan's next input for this prompt. With none near, the plan is over."""
        for index, move in enumerate(self._moves[:_MOST_SKIPPED]):
            if move.prompt in (None, question.prompt.key):
                del self._moves[: index + 1]
                return move.text
        self._moves.clear()
        return None

    def _any(self, question: Question) -> str:
        """Return a random answer, by preference an untried one that does not end the program."""
        facts, key = question.facts, question.prompt.key
        weights, offered = question.answers(), question.offered
        weights = self.pathfinder.weighed(weights, facts.ends) if self.pathfinder else weights
        for text in weights:
            is_known = question.is_closed or text in (*facts.hints, *question.tries, *offered)
            if is_known and not facts.tried[text] and not self._typed[key, text]:
                weights[text] = max(weights[text], 0.5) * 6
            elif facts.failed[text] * 2 > facts.tried[text]:
                weights[text] *= 0.01
            elif facts.ends(text):
                weights[text] *= 0.15 if self._more < 6 else 0.03
            elif question.is_closed:
                # Each run has its favourites, so that some fill a list and others empty it.
                taste = Random(f"{self._plan.input_seed} {key} {text}")
                weights[text] *= taste.choice((0.3, 1, 1, 3))
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _towards_the_end(self, question: Question) -> str | None:
        """Return a command that shows the program's state, or one that leaves."""
        facts, key = question.facts, question.prompt.key
        looks = [text for text in facts.shows_state if (key, text) not in self._looked]
        if looks and len(self._looked) < _MOST_LOOKS:
            self._looked.add((key, looks[0]))
            return looks[0]
        offered = (*question.options, *facts.hints)
        exits = [t for t in offered if facts.ends(t) and not facts.failed[t]]
        is_back = any(prompt == key for prompt, _ in self._typed)
        if exits and (question.is_closed or is_back):
            return exits[0]
        return None if self._looked else self._any(question)


def _goals_of_probes(passed: list[Passed], survey: Survey) -> Iterator[Goal]:
    """Yield the branches, repeats and boundaries that the probes of one step show."""
    for (site, outcome), count in Counter((e.site, e.outcome) for e in passed).items():
        yield Goal(GoalKind.BRANCH, site, outcome)
        if survey.sites[site].role is Role.TEST:
            counts = range(2, min(count, MOST_LOGGED) + 1)
            yield from (Goal(GoalKind.REPEAT, site, 2 * n + outcome) for n in counts)
    for each in passed:
        if survey.sites[each.site].is_ordering and each.relation != Relation.NONE:
            is_far = each.relation in (Relation.BELOW, Relation.ABOVE)
            yield Goal(GoalKind.REPEAT if is_far else GoalKind.EDGE, each.site, -each.relation)


@dataclass(frozen=True)
class RunResult:
    """All that one run shows."""

    route: Route  # as far as it is fit for a case
    findings: dict[str, PromptFacts]
    bug: Bug | None = None
    dropped: tuple[Step, ...] = ()  # the step after the route, if any, which is not

    @property
    def with_crash(self) -> Route:
        """The route and any step that met a bug, whose tests still show the way around it."""
        return Route(self.route.seed, self.route.steps + (self.dropped if self.bug else ()))


def walk(plan: Plan, knowledge: Knowledge, sample: Sample, host: Host) -> RunResult:
    """Play the plan on the sample, and return what it shows. The knowledge is the worker's copy."""
    if sample.keys:
        return _walk_with_keys(plan, knowledge, sample, host)
    program = with_setting(sample.program, fuel=plan.fuel) if plan.fuel else sample.program
    for _ in range(_MOST_ATTEMPTS):
        walker = _Walker(plan, knowledge, sample, host)
        result = walker.ended(play(host, program, Script(seed=plan.seed), typist=walker.on_reply))
        # Only a wrong form that was the run's own choice, and not the plan's, can be mended.
        if min(walker.follower.mistyped, default=0) <= len(plan.moves):
            break
    return result


def before_rounding_shows(route: Route, sample: Sample, host: Host) -> Route:
    """Return the route up to the first reply that a rival of the sample prints otherwise."""
    for rival in sample.rivals:
        replies = play(host, rival, route.script).replies if route.moves else ()
        pairs = enumerate(zip(route.steps[1:], replies[1:], strict=False))
        differing = (n for n, (step, got) in pairs if _blurred(step.reply) != _blurred(got))
        route = route.until(next(differing, len(route)))
    return route


def _blurred(reply: bytes) -> list[bytes]:
    """Leave out the far digits, where a number that is printed in full shows the nudge itself."""
    return _DECIMAL.sub(lambda number: b"%.9g" % float(number[0]), reply).split()


def fault_in(recording: Recording) -> tuple[int, str] | None:
    """Return the index of the first reply that no case may expect, and why."""
    last = len(recording.replies) - 1
    if error := printed_error(recording):
        return error.reply, str(error).replace("The program", "It", 1)
    if recording.ending is Ending.SIGNALLED:
        return last, f"It crashes or has undefined behaviour ({signal_name(recording)})"
    return (last, LIMITS[recording.ending]) if recording.ending in LIMITS else None


def agreement(route: Route, recording: Recording) -> tuple[int, str]:
    """Return how many of the route's steps the recording bears out, and why no more."""
    most, why = fault_in(recording) or (len(route), UNSTEADY)
    for number, step in enumerate(route.steps[:most]):
        ends = number == len(recording.replies) - 1 and recording.ending is not Ending.WAITING
        if recording.replies[number] != step.reply or ends != (step.next_prompt is None):
            return number, UNSTEADY
    return min(most, len(route)), why


class _Walker:
    """Answers each prompt of one run of a sample that reads lines, and notes its steps."""

    def __init__(self, plan: Plan, knowledge: Knowledge, sample: Sample, host: Host) -> None:
        self._plan, self._knowledge = plan, knowledge
        self._sample, self._survey, self._host = sample, sample.survey, host
        self._chooser = InputChooser(plan)
        self.follower = Follower(sample.survey, knowledge)
        self._steps: list[Step] = []
        self._places: list[str] = []  # the last that each step passed
        self._log_read = 0
        self._read: int | None = None

    def on_reply(self, reply: bytes) -> Input | None:
        question = self._note(reply, waits=True)
        last = END if self._plan.ends_input and self._steps[-1].text not in ("", END) else None
        if reply[_LONGEST_REPLY:] or (text := self._chooser.next_input(question, last)) is None:
            return None
        is_given = Move(None, text) in self._plan.moves or text == END or self._plan.fuel > 0
        self.follower.typed(question, text, is_given=is_given)
        return Move(None, text).input

    def ended(self, recording: Recording) -> RunResult:
        bug = None
        if len(self._steps) < len(recording.replies):
            self._note(recording.replies[-1][: _LONGEST_REPLY + 1], waits=False)
        fault = fault_in(recording)
        self.follower.ended(fault, has_exited=recording.ending is Ending.EXITED)
        mistyped = min(self.follower.mistyped, default=len(self._steps))
        kept = min(mistyped, len(self._steps) - (len(self._steps[-1].reply) > _LONGEST_REPLY))
        if fault and fault[0] < mistyped:
            kept, typed = min(kept, fault[0]), (s.text for s in self._steps[1 : fault[0] + 1])
            bug = Bug(fault[1], self._places[fault[0]], tuple(typed))
        route = Route(self._plan.seed, tuple(self._steps[:kept]))
        # A route with no decimal is seldom cut, and so is tried only if it is chosen.
        if any(_DECIMAL.search(b"%b %b" % (encode(s.text), s.reply)) for s in route.steps):
            route = before_rounding_shows(route, self._sample, self._host)
        return RunResult(route, self._knowledge, bug, tuple(self._steps[len(route) :][:1]))

    def _new_events(self) -> list[Passed | Operand]:
        more = b""
        with suppress(FileNotFoundError), (self._host.temporary.path / LOG).open("rb") as log:
            log.seek(self._log_read)
            self._log_read += len(more := log.read())
        latest = more[more.rfind(b"\n", 0, -_LONGEST_LOG) + 1 :]
        return [each for each in read_log(latest) if each.site < len(self._survey.sites)]

    def _note(self, reply: bytes, *, waits: bool) -> Question:
        """Make the step that this reply ends, and return the question that it asks."""
        events, text, sites = self._new_events(), decode(reply), self._survey.sites
        passed = [each for each in events if isinstance(each, Passed)]
        self._places.append(str(sites[passed[-1].site].place) if passed else "")
        reads = [each.site for each in passed if sites[each.site].role is Role.READ]
        self._read = reads[-1] if reads else None if text.strip() else self._read
        self.follower.follow(events, text, waits=waits)
        survey, history, tries = self._survey, self.follower.history, self._sample.tries
        prompt = prompt_in(text, self._read, survey.printed, history.words)
        question = Question(prompt, self._knowledge, history, survey, tries, self._chooser.random)
        if waits:
            question.learn()
        lines = lines_of(text)
        labels = question.prompt.options.values() if question.is_closed else ()
        for line in lines[-_MOST_LINES:]:
            if not any(label and label in line for label in labels):
                history.numbers += numbers_in(line)
        cases, gaps = dict[int, int](), dict[int, float]()
        for each in passed:
            cases[each.site] = cases.get(each.site, 0) | case_bit(each.outcome, each.relation)
            if each.relation != Relation.NONE and isfinite(gap := each.left - each.right):
                gaps[each.site] = min(gaps.get(each.site, gap), gap, key=abs)
        messages = (own_words(line, survey.printed, history.words) for line in lines[:_MOST_LINES])
        goals = {*_goals_of_probes(passed, survey), *(Goal(GoalKind.MESSAGE, m) for m in messages)}
        key, typed, line, label, strays = "", "", "", None, False
        if answers := self.follower.answers:
            asked, typed = answers[-1].question, answers[-1].text
            key, line = asked.prompt.key, asked.prompt.line
            label = asked.options.get(typed) if asked.is_closed else None
            # A list that grows offers ever new choices, so only the first ones count.
            is_option = label is not None and typed in (asked.facts.options or asked.options)
            if is_option or typed in (*asked.tries, *asked.offered):
                goals.add(Goal(GoalKind.CHOICE, key, typed))
            if (ends := asked.offered) and is_number(typed) and not answers[-1].is_given:
                strays = not int(ends[0]) <= float(typed) <= int(ends[-1])
            goals.update(Goal(GoalKind.TRAIT, key, trait) for trait in asked.traits(typed))
        following = question.prompt.key if waits else None
        step = Step(
            key, typed, line, label, reply, following, frozenset(goals), cases, gaps, strays
        )
        self._steps.append(step)
        if self._chooser.pathfinder:
            self._chooser.pathfinder.follow(step)
        return replace(question)  # with what it has just learned


def _walk_with_keys(plan: Plan, knowledge: Knowledge, sample: Sample, host: Host) -> RunResult:
    """Play the plan on a screen, whose words and rows are the goals."""
    random, facts = Random(plan.input_seed), knowledge[KEY]
    length = min(len(plan.moves) + min(plan.more, _MOST_NEW_KEYS), _MOST_KEYS)
    moves: list[Move] = []
    entries: set[str] = set()

    def weight(key: str) -> float:
        # A key that mostly changes the screen is pressed more than one that ends the program.
        tried, ended = facts.tried[key], facts.ended[key]
        return (tried - facts.ignored[key] - ended + 1) / (tried + 4 * ended + 1)

    def person(prompt: ScreenPrompt) -> Input | None:
        if len(moves) >= length:
            return None
        if len(moves) < len(plan.moves):
            moves.append(plan.moves[len(moves)])
        elif prompt.reads_keys and moves and moves[-1].text in entries:
            moves.append(Move(KEY, "<enter>"))
        elif prompt.reads_keys and _asks_for_entry(prompt) and random.random() < 0.7:
            # It may put a line together from keys, such as a place on the board that it shows.
            shown = (each.findall(decode(prompt)) or ["1"] for each in (_LONE_CHARACTER, NUMBER))
            letter, number = map(random.choice, shown)
            entries.add(text := random.choice((letter + number, number, *_USUAL_LINES)))
            moves.append(Move(KEY, text))
        elif prompt.reads_keys:
            keys = list(dict.fromkeys([*sample.keys, *_LONE_CHARACTER.findall(decode(prompt))]))
            moves.append(Move(KEY, random.choices(keys, list(map(weight, keys)))[0]))
        else:
            moves.append(Move(_LINE, random.choice((*_USUAL_LINES, *sample.tries))))
        return moves[-1].input

    recording = watch_on_screen(sample.on(host), Script(seed=plan.seed), person).recording
    if recording.ticks:
        SCREEN.require_recordable(recording)
    steps = _screen_steps(recording, moves)
    if not (fault := fault_in(recording)):
        return RunResult(Route(plan.seed, steps), {})
    bug = Bug(fault[1], "", tuple(step.text for step in steps[1:]))
    return RunResult(Route(plan.seed, steps[:-1]), {}, bug, steps[-1:])


def _asks_for_entry(prompt: ScreenPrompt) -> bool:
    """Tell a question from a status line such as "Steps: 3", which the cursor has left."""
    return bool(_ENTRY.search(decode(prompt))) and prompt.cursor[0] > prompt.rstrip().count(b"\n")


def _screen_steps(recording: ScreenRecording, moves: Sequence[Move]) -> tuple[Step, ...]:
    steps: list[Step] = []
    pictures = zip((Move(None, ""), *moves), recording.replies, recording.colours, strict=False)
    for number, (move, rows, colours) in enumerate(pictures, 1):
        picture, text = rows + colours, move.text
        ends = number == len(recording.replies) and recording.ending is Ending.EXITED
        own = _ENTRY.sub("", decode(rows))
        shapes = (*map(without_numbers, own.split("\n")), *decode(colours).split("\n"))
        goals = {Goal(GoalKind.MESSAGE, phrase) for phrase in _PHRASE.findall(own)}
        goals |= {Goal(GoalKind.TRAIT, shape) for shape in shapes}
        if steps and not (text.isalnum() and decode(rows).rstrip().endswith(text)):  # an echo
            effect = "ends" if ends else "keeps" if picture == steps[-1].reply else "changes"
            goals.add(Goal(GoalKind.MESSAGE, text, effect))
        prompt, following = move.prompt or _LINE, None if ends else KEY
        steps.append(Step(prompt, text, "", None, picture, following, frozenset(goals)))
    return tuple(steps)


def record_routes(
    routes: Sequence[Route], sample: Sample, host: Host
) -> tuple[Recorded, list[Bug], list[str]]:
    """Record each route from the real sample, as far as that does what the probed one did."""
    recorder, bugs, kept, plays = Recorder(sample.on(host), checks_binary=False), [], [], []
    for route in routes:
        route = before_rounding_shows(route, sample, host)
        while route.steps:
            others = [play(host, sample.zeroed, route.script)] if sample.zeroed else []
            played = recorder.play(route.script)
            length, why = min(agreement(route, each) for each in (played.recording, *others))
            if length == len(route):
                kept.append(route)
                plays.append(played)
                break
            bugs.append(Bug(why, "", route.key[1][:length]))
            route = route.until(length - 1)
    return list(zip(kept, recorder.cases(plays), strict=True)), bugs, recorder.warnings()
