"""Explaining a program's failures, by playing each of its mistakes again."""

import re
import textwrap
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, TypeVar

from letterproof.channels.calls import CallStep, outcome_at
from letterproof.channels.pipe import PipeStep
from letterproof.channels.play import play
from letterproof.channels.terminal import TERMINAL
from letterproof.explain.hints import ENDLESS, is_prose, line_of, with_hints
from letterproof.explain.suspect import Suspects, suspects
from letterproof.languages.c.crashes import for_crashes, site_in
from letterproof.languages.events import MOST_SITES, TIMES, TRACING
from letterproof.languages.language import Language, language_of, languages, uncaught_in
from letterproof.languages.rules import mixed_reads
from letterproof.languages.source import read_all
from letterproof.languages.subject import Place, Prepared, Subject, advice_for
from letterproof.model.assignment import LARGEST_SEED, Sleep, Suite
from letterproof.model.errors import HarnessError
from letterproof.model.files import Files
from letterproof.model.results import UNINITIALISED, CaseResult, Evidence, Hint, Verdict, by_mistake
from letterproof.model.text import NUMBER_OR_WORD, decode, escape_controls, shorten
from letterproof.model.transcript import Ending, Input, Key, Recording, Transcript
from letterproof.patch.search import STUCK, changes_for, literals_in
from letterproof.patch.slips import Messages
from letterproof.runner.printing import Printing, trace, traced_build
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.score.discrepancies import Play
from letterproof.score.verdict import has_keys, judge, match_so_far, script_until

_AROUND = 2  # lines on each side
_LONGEST_LINE = 200
_Made = TypeVar("_Made")


@dataclass(frozen=True)
class Failure:
    """One case of one program. Only the search for lucky passes sees one that has not failed."""

    subject: Subject
    program: Program
    transcript: Transcript
    case: CaseResult
    made: dict[object, Any] = field(default_factory=dict)  # for all failures of the program

    @property
    def language(self) -> Language | None:
        """The program's language, or None where there is no source to point at."""
        return languages().get(self.subject.prepared.language)

    def shared(self, make: Callable[..., _Made], *arguments: object, **options: object) -> _Made:
        """Make something costly from the subject, such as a rebuild, once for all its failures."""
        if (key := (make, *arguments, *options.items())) not in self.made:
            self.made[key] = make(self.subject, *arguments, **options)
        value: _Made = self.made[key]
        return value

    def replay(self, program: Program, **changes: Any) -> Recording:
        """Play the case as far as the step that failed, with any changes to its script."""
        script = script_until(self.transcript, self.case.exchange)
        return play(self.subject.host, program, replace(script, **changes))

    def judged(self, recording: Recording) -> CaseResult:
        """Return what the case's result would be for another run."""
        leniency = self.subject.assignment.leniency
        uncaught = uncaught_in(recording, self.program)
        return judge(self.transcript, recording, self.program.limits, leniency, uncaught)


def with_code(hint: Hint, own: Files) -> Hint:
    """Add to a hint the code around its line, if that is in the student's own files."""
    if not hint.line or hint.code or hint.file not in own:
        return hint
    lines = re.split(r"\r\n|\r|\n", decode(own[hint.file].content).removeprefix("\ufeff"))
    first = max(hint.line - _AROUND, 1)
    near = (line[: 2 * _LONGEST_LINE] for line in lines[first - 1 : hint.line + _AROUND])
    texts = textwrap.dedent("\n".join(line.expandtabs(4).rstrip() for line in near)).split("\n")
    code = [(number, shorten(text, _LONGEST_LINE)) for number, text in enumerate(texts, first)]
    written = [index for index, (_, text) in enumerate(code) if text]
    return replace(hint, code=tuple(code[written[0] : written[-1] + 1])) if written else hint


def _hint(kind: str, text: str, place: Place) -> Hint:
    return Hint(kind, escape_controls(text.strip()), place.file, place.line)


# Habits: how a program reads and writes, draws random numbers or calls the shell

_NOT_FOUND = re.compile(
    r"(?i)\bsh: (?:line )?(?:\d+: )?(pause|cls|color|title|chcp|mode): (?:command )?not found"
)
_LATE_PROMPT = Hint(
    "buffered-prompt",
    "The prompt shows only after the program has read its input, so it is stuck in a buffer"
    " (flush the output before reading) or is printed too late.",
)
_UNREAD_REST = (
    "The program left the rest of the line unread (perhaps just the Enter), and then took it for"
    " the next input."
)
_OTHER_SEEDS = 6
_LONGEST_READ = 20_000
_OTHER_DRAWS = (
    "The wording is right, but this part depends on random numbers. Unless you work it out wrongly"
    " from them, yours are not the sample's. Draw them in the order and by the formula that the"
    " assignment gives, with no extra draws."
)
_RESEEDS = (
    "The program gives its generator the same seed again, so its random numbers repeat. Seed one"
    " generator, once, at the start."
)

_Position = tuple[int, int, int]  # a reply, a line, and a word or number in that line
_Words = Mapping[_Position, str]


def input_habit(failure: Failure) -> Hint | None:
    """Explain wrong output by the way that the program reads lines from a terminal."""
    transcript, index, sources = failure.transcript, failure.case.exchange, failure.subject.own
    expected, inputs = transcript.exchanges[index].output, transcript.script.inputs
    if failure.case.verdict is not Verdict.WRONG_OUTPUT or not isinstance(expected, bytes):
        return None
    if transcript.channel != TERMINAL.name or has_keys(inputs):
        return None

    def replay(*typed: Input) -> Recording:
        return failure.replay(failure.program, inputs=typed)

    played = replay(*inputs[:index])
    if len(played.replies) != index + 1:
        return None
    actual, line = played.replies[index], inputs[index - 1] if index else None
    if played.ending is Ending.WAITING and expected.startswith(actual):
        if not (missing := expected.removeprefix(actual)).strip():
            return None
        if index and not actual:
            return _waits_for_more(sources)
        # An answer that is late comes out whole in the end, even from a full buffer.
        if not b"".join(replay(*inputs, Key.END_OF_INPUT).replies[index:]).startswith(expected):
            return None
        return _waits_for_more(sources) if index and b"\n" in missing else _LATE_PROMPT
    # It ran on past its prompt, with a line or another prompt of its own.
    prompt = played.replies[index - 1].rpartition(b"\n")[2] if index else b""
    prompts_again = prompt and actual.count(prompt) > expected.count(prompt)
    extra = actual.removeprefix(expected) if actual.startswith(expected) else b""
    goes_on = prompts_again or (extra.strip() and (b"\n" in extra or extra.endswith(b" ")))
    if not goes_on or not isinstance(line, bytes):
        return None

    def reply_with(more: bytes) -> bytes:
        return replay(*inputs[: index - 1], line + more).replies[-1]

    # A space after the line is taken for one more input, or the next line is answered at once.
    noticed = prompts_again and reply_with(b" ").count(prompt) > actual.count(prompt)
    following, mixed = (*inputs, None)[index], mixed_reads(sources)
    if not noticed and extra and isinstance(following, bytes) and (expected.strip() or mixed):
        reply = reply_with(following)
        noticed = reply.startswith(expected) and not reply.startswith(actual)
        # What it took may never be printed. But it must stop at a word, as the source says.
        if not noticed and mixed and expected.strip():
            noticed = reply_with(b" " + following).startswith(expected)
    if not noticed or replay(*inputs[:index]) != played:
        return None
    place, cause = mixed or (Place(""), "")
    return _hint("unread-rest", f"{_UNREAD_REST} {cause}", place)


def _waits_for_more(sources: Files) -> Hint:
    language = language_of(sources)
    waits = "The program waits for more input before it answers"
    if not language or not (found := language.greedy_read(sources)):
        return Hint("waits-for-more", f"{waits} this line.")
    place, cause = found
    return _hint("waits-for-more", f"{waits}: {cause}.", place)


def other_draws(failure: Failure) -> Hint | None:
    """Replay with other seeds, to see whether the first difference is a matter of chance."""
    case, transcript, program = failure.case, failure.transcript, failure.program
    assignment = failure.subject.assignment
    seed = assignment.seed if transcript.seed is None else transcript.seed
    if seed is None or case.verdict is not Verdict.WRONG_OUTPUT:
        return None
    wanted = transcript.exchanges[case.exchange].output
    if not isinstance(wanted, bytes) or "seed" not in (played := failure.replay(program)).notes:
        return None
    seeds = [(seed + more + 1) % LARGEST_SEED for more in range(_OTHER_SEEDS)]
    plays = (failure.replay(program, seed=each) for each in seeds)
    own, *others = (_words(each.replies) for each in (played, *plays))
    # The earlier steps matched, though they may be patterns.
    expected = {place: word for place, word in own.items() if place[0] < case.exchange}
    expected |= _words([b""] * case.exchange + [wanted])
    text = _RESEEDS if "repeated" in played.notes and assignment.pinning.runs else _OTHER_DRAWS
    is_decision = case.causes[0].kind == "other-message"
    return Hint("dice", text) if _is_by_chance(expected, own, others, is_decision) else None


def _words(replies: Sequence[bytes]) -> _Words:
    return {
        (reply, line, place): word
        for reply, text in enumerate(replies)
        for line, row in enumerate(decode(text[:_LONGEST_READ]).split("\n"))
        for place, word in enumerate(NUMBER_OR_WORD.findall(row))
    }


def _is_by_chance(expected: _Words, own: _Words, others: Sequence[_Words], decides: bool) -> bool:
    varying = {place for place in expected if any(o.get(place) != own.get(place) for o in others)}
    wrong = sorted(place for place in expected if own.get(place) != expected[place])
    if not wrong or wrong[0] not in varying:
        return False
    # With a secret that is never printed, another secret and a wrong condition look the same.
    if decides and not any(expected[place][-1].isdigit() for place in varying.difference(wrong)):
        return True
    first = wrong[0]
    # Where more dice were right than wrong, the fault is in what was done with them.
    # But a die or two were right by luck, if they do not settle the word that is wrong.
    right = [place for place in varying if place < first]
    outcomes = {(tuple(map(run.get, right)), run.get(first)) for run in (own, *others)}
    is_luck = len(right) <= 2 and len({before for before, _ in outcomes}) < len(outcomes)
    if len(right) >= len(varying.intersection(wrong)) and not is_luck:
        return False
    if any(place[:2] == first[:2] and place not in varying for place in wrong):
        return False
    wanted, seen = expected[first], {run.get(first, "") for run in (own, *others)}
    if wanted.lower() in map(str.lower, seen):
        return wanted in seen
    # One of many, such as a number or a card; and not the same number to more places.
    return len(seen) > 2 and _form(wanted) == _form(own.get(first, "?"))


def _form(word: str) -> tuple[bool, int]:
    """Whether it is a number, and how many decimals show; a dozen or more count as all."""
    return word[-1].isdigit(), min(len(word.partition(".")[2]), 12)


def wrong_stream(failure: Failure) -> Hint | None:
    """Explain a line that went to standard output in place of standard error, or the reverse."""
    step, case = failure.transcript.exchanges[0], failure.case
    if not isinstance(step, PipeStep) or not isinstance(step.output, bytes) or not case.difference:
        return None
    (wanted, printed), written = case.difference.rows, case.stderr.split("\n")
    output, errors = (decode(text or b"").split("\n") for text in (step.output, step.stderr))
    text = "This line belongs on standard {}, but you printed it on standard {}."
    if printed.strip() and printed in errors and printed not in (*output, *written):
        return Hint("wrong-stream", text.format("error", "output"))
    if wanted.strip() and wanted in written and wanted not in errors:
        return Hint("wrong-stream", text.format("output", "error"))
    return None


def windows_command(failure: Failure) -> Hint | None:
    """Explain a call of a command that only Windows has, such as system("pause")."""
    difference = failure.case.difference
    if not difference or not (complaint := _NOT_FOUND.search(difference.actual)):
        return None
    return Hint("windows-only", f'system("{complaint[1]}") works only on Windows, so remove it.')


# Lines: of a call that went wrong, of a wrong character, or of a loop that never ends

_SHARE_WATCHED = 0.25  # of its limits, for a stuck program
_LATELY = 0.9  # of that time
_UNFIT = re.compile(r"argument|cannot be applied|incompatible|conver|match")  # of parameters
_MEANINGS = {
    "SIGSEGV": "the program used memory that is not its own, often through a bad pointer,"
    " an index out of range or endless recursion",
    "SIGFPE": "arithmetic failed, most often an integer division or % by zero",
    "SIGABRT": "the program was aborted, often by a failed assert, an uncaught exception,"
    " a bad free or writing past the end of an array",
    "SIGILL": "the program reached an invalid instruction, often because a function ended"
    " without returning its value",
    "SIGKILL": "the program was killed, by itself or because the machine ran out of memory",
}


def crash_site(failure: Failure) -> Hint | None:
    """Name the line and the cause of a crash, from a replay under a sanitizer."""
    if not (program := failure.shared(for_crashes)):
        return None
    site = site_in(failure.replay(program), failure.subject, failure.case.signal or "")
    return _hint("crash-site", site[1], site[0]) if site else None


def signal_hint(signal_name: str) -> Hint:
    """Return the hint for a crash of which only the signal is known: what that usually means."""
    meaning = _MEANINGS.get(signal_name, "the program got a signal that it did not handle")
    return Hint("crash-site", f"{signal_name} means that {meaning}.")


def printed_at(failure: Failure) -> Hint | None:
    """Name that line or, where output is missing, the last that ran before a read or the end."""
    subject, case = failure.subject, failure.case
    found = trace(subject, failure.transcript, case, lambda _: failure.shared(traced_build))
    if not found:
        return None
    what = "The text up to there" if found.ending else "The first wrong character"
    place, text, cause = found.printed, what + " was printed by {}.", case.causes[0]
    is_of_text = cause.formatting or (cause.kind in ("spelling", "wording") and not found.ending)
    if is_of_text and (literal := _literal(failure, found)) not in (None, place):
        place, text = literal, "That text is written on {}."
    elif found.ending and not cause.formatting and (last := _watched(failure)[0]):
        verb = "waited for input" if found.ending is Ending.WAITING else "ended"
        place, text = last, f"It got as far as {{}}, and then {verb}."
    return _hint("printed-at", text.format(line_of(place)), place) if place else None


def _literal(failure: Failure, found: Printing) -> Place | None:
    """Find the message that holds a slip, which a variable or a call may take far from its line."""
    literals = literals_in(failure.subject.assignment, failure.subject.prepared.sources)
    changes = changes_for(failure.case, literals, literals, Messages(()), lambda: found)
    if not changes or not is_prose(changes[0].original) or len(changes[0].sites) > 1:
        return None
    [site], is_slip = changes[0].sites, changes[0].is_slip or failure.case.causes[0].formatting
    return Place(site[0], literals[site].line) if is_slip else None


def stuck_at(failure: Failure) -> Hint | None:
    """Play the case for a moment, and name the loop that goes on, or else where it has got to."""
    if failure.case.verdict not in ENDLESS:
        return None
    # With no pauses, a loop of short ones shows itself, and one that does end is soon over.
    last, loop = _watched(failure, sleep=Sleep.SKIP)
    if loop:
        return _hint("stuck-at", f"It keeps going round the loop at {line_of(loop)}.", loop)
    is_asleep = failure.case.causes[0].actual == Ending.WALL_LIMIT.name.lower()
    last = last or (_watched(failure)[0] if is_asleep else None)
    text = f"Played again for a moment, it was still {'waiting' if is_asleep else 'running'}"
    return _hint("stuck-at", f"{text} at {line_of(last)}.", last) if last else None


def _watched(failure: Failure, **determinism: object) -> tuple[Place | None, Place | None]:
    """Return the last statement of a replay that fails alike, and a loop that keeps going round."""
    if not (traced := failure.shared(traced_build)):
        return None, None
    program = traced.program.with_variables({TRACING: ""}).pinned(**determinism)
    if failure.case.verdict in ENDLESS:
        program = replace(program, limits=program.limits.briefer(_SHARE_WATCHED))
    again = failure.judged(failure.replay(program))
    table = failure.subject.host.temporary.read(TIMES, 8 * MOST_SITES) or b""
    if not _agree(failure.case, again) or len(table) != 8 * MOST_SITES:
        return None, None
    times = array("q", table)
    now, starts, rounds = max(times), times[::2], times[1::2]
    # A statement that runs for the first time is past any loop that has just gone round.
    going = [n for n in range(1, len(starts)) if times[0] and starts[n] < _LATELY * now < rounds[n]]
    last = times.index(now, 1) // 2  # slot 0 holds `now` too, if the kill came amid an update
    loop = max(going, key=starts.__getitem__, default=0)
    return traced.places.get(last), traced.places.get(loop)


def _agree(case: CaseResult, again: CaseResult) -> bool:
    """Return whether two runs printed the same, however often a loop went round in each."""
    if again.exchange != case.exchange or not again.difference or not case.difference:
        return False
    if case.verdict not in ENDLESS or again.verdict not in ENDLESS:
        return (again.verdict, again.difference) == (case.verdict, case.difference)
    first, second = case.difference.actual, again.difference.actual
    is_past_the_difference = len(second) > case.difference.offset
    return second.startswith(first) or (is_past_the_difference and first.startswith(second))


def wrong_call(failure: Failure) -> Hint | None:
    """Say where the function raised, or else where it is defined and what seems to be amiss."""
    index = failure.case.exchange
    step = failure.transcript.exchanges[index]
    if not isinstance(step, CallStep) or not failure.language:
        return None
    recording, own = failure.replay(failure.program), failure.subject.own
    if not (outcome := outcome_at(recording, index)):
        return None
    file, _, line = outcome.place.rpartition(":")
    file = next((name for name in own if f"/{name}".endswith(f"/{file}")), "")
    if file and line.isdecimal() and outcome.classes and not outcome.meets(step):
        kind, message = outcome.classes[0], shorten(outcome.text.partition("\n")[2], 200)
        advice = advice_for(f"{kind}: {message}", failure.language.facts.exception_advice)
        place, said = Place(file, int(line[:9])), f' ("{message}")' if message else ""
        text = f"It stopped at {line_of(place)} with {kind}{said}. {advice}"
        return _hint("exception", text, place)
    defined = {t.text: s.place(t.start) for s in read_all(own) for t in s.captured("defined")}
    name, is_refused = step.input.function, outcome.kind == "refused"
    if name not in defined:
        spellings = {each.lower().replace("_", ""): each for each in defined}
        near = get_close_matches(name.lower().replace("_", ""), spellings, 1, 0.7)
        if not is_refused or not near:
            return None
        found = spellings[near[0]]
        text = f"The assignment needs {name}, and {line_of(defined[found])} has {found}."
        return _hint("misspelt-name", f"{text} Check the spelling.", defined[found])
    where = f"{name} is at {line_of(defined[name])}."
    if is_refused and _UNFIT.search(outcome.text):
        text = f"{where} Its parameters must fit this call: {shorten(step.input.line, 200)}"
        return _hint("wrong-parameters", text, defined[name])
    is_none = outcome.kind == "nothing" or outcome.text == "None"
    printed = decode(recording.replies[index]).strip()
    if is_none and step.returns and not outcome.meets(step):
        if printed and not step.output:
            text = f'{where} It prints "{shorten(printed, 60)}", but it must return the value.'
            return _hint("prints-instead", text, defined[name])
        text = f"{where} It ends without returning a value. Check each way through it."
        return _hint("no-return", text, defined[name])
    return _hint("defined-at", where, defined[name])


def no_value(failure: Failure) -> Hint | None:
    """Explain a "None" that is in neither the source nor the input."""
    case, language = failure.case, failure.language
    if not language or not case.difference or case.typed is None:
        return None
    files = failure.subject.prepared.sources.items()
    given = (each.text for name, file in files for each in language.literals(name, file.content))
    wanted, printed = (NUMBER_OR_WORD.findall(row) for row in case.difference.rows)
    own = " ".join((*wanted, *case.typed, *case.args, *given)).lower()
    text = '"None" is printed for no value, as when a function ends without returning one.'
    return Hint("no-return", text) if "None" in printed and "none" not in own else None


# Memory that the program never set

_ROUNDS = 4  # so that dice are not taken for it
_SHARE_OF_THE_LIMIT = 0.125
_LONGEST_PAUSE = 0.5
_SLIPS = ("whitespace", "final-newline", "letter-case")  # no leftover value makes one of these
_UNSET = (
    "The result depends on a variable, or memory from malloc or new, that is read before it is"
    " given a value, and so may differ on another machine."
)


def uninitialised(failure: Failure) -> Hint | None:
    """Explain an outcome that depends on memory that was never set, even if it is a pass."""
    case, language = failure.case, failure.language
    if not language or (case.failed and case.causes[0].kind in _SLIPS):
        return None
    # A pass earns a rebuild only if the compiler has a suspect.
    rebuilds = case.failed or failure.shared(language.unset_reads, rebuilds=False)
    fillings = failure.shared(language.fillings, rebuilds=True) if rebuilds else None
    fillings = fillings or failure.shared(language.fillings, rebuilds=False)
    if not fillings or not _matters(failure, *fillings):
        return None
    if not (suspects := failure.shared(language.unset_reads, rebuilds=True)):
        return Hint(UNINITIALISED, _UNSET)
    name, place = suspects[0].name, suspects[0].place
    where = f'"{name}" at {line_of(place)}' if name else line_of(place)
    return _hint(UNINITIALISED, f"{_UNSET} Look at {where}.", place)


def _matters(failure: Failure, with_zeros: Program, with_garbage: Program) -> bool:
    """Whether each filling has an outcome of its own, time after time."""
    subject, transcript = failure.subject, failure.transcript
    expectation = partial(match_so_far, transcript, subject.assignment.leniency)

    def played(program: Program) -> CaseResult:
        brief = replace(program.limits.briefer(_SHARE_OF_THE_LIMIT), wall=_LONGEST_PAUSE)
        program = replace(program, limits=brief)
        return failure.judged(play(subject.host, program, transcript.script, expectation))

    seen = set()
    for _ in range(_ROUNDS):
        if (zeros := played(with_zeros)).verdict is Verdict.TIMEOUT:
            return False
        seen.add(outcomes := (_outcome(zeros), _outcome(played(with_garbage))))
        if outcomes[0] == outcomes[1] or len(seen) > 1:
            return False
    return True


def _outcome(case: CaseResult) -> object:
    if case.verdict in STUCK:  # by whichever limit came first
        return case.exchange
    return case.verdict, case.exchange, case.difference if case.failed else None


# A habit is true of all cases with that mistake, and is shown first. A line is only that of the
# case that was played.
HABITS = input_habit, other_draws, windows_command, wrong_stream
LINES = wrong_call, no_value, printed_at, stuck_at, uninitialised


MOST_REPLAYS = 12  # of crashes; for the visible cases, and as many for the hidden
_MISTAKES_DIAGNOSED = 5  # likewise
_PASSES_TRIED, _MANY_INPUTS = 6, 30


@dataclass(frozen=True)
class Explainer:
    """Finds the hints for one program. No hidden case decides what is shown with a visible one."""

    runner: Runner
    suite: Suite
    builds: Mapping[bool, Prepared]  # that which played the visible cases, and the hidden
    _made: dict[int, dict[object, Any]] = field(default_factory=dict)  # for each build

    def explained(
        self, plays: Sequence[Play], evidence: Sequence[tuple[Evidence, Play]]
    ) -> tuple[list[CaseResult], list[Evidence]]:
        """Return the cases and the evidence with their hints."""
        transcripts = {play.case.name: play.transcript for play in plays}
        cases = self._with_crash_sites([play.case for play in plays], transcripts)
        shown = self._with_crash_sites([each.case for each, _ in evidence], transcripts)
        # The hints from reruns: by the name of a case, and by the cause of some evidence.
        habits, lines = (defaultdict[object, list[Hint]](list) for _ in range(2))
        isolated = {each.cause: play for each, play in evidence}
        suspected: Suspects = {}
        with suppress(HarnessError, OSError, RecursionError):
            suspected = suspects(self.runner, self.suite, self.builds[False], plays)
        for hidden in (False, True):
            mistakes = by_mistake(each for each, _ in evidence if each.case.hidden == hidden)
            mistakes.sort(key=lambda own: own[0].cause.formatting)  # those cost least
            for mistake in mistakes[:_MISTAKES_DIAGNOSED]:
                own, play = mistake[0], isolated[mistake[0].cause]
                causes = {each.cause for each, _ in evidence if each.mistake == own.mistake}
                case = replace(play.case, causes=(own.cause,))
                for finders, found in (HABITS, habits), (LINES, lines):
                    hints = (self._ask(find, case, play.transcript) for find in finders)
                    found[own.cause] += filter(None, hints)
                suspect = suspected.get((transcripts[own.case.name].digest, own.cause.key))
                # A crash, or a habit such as other random numbers, makes right lines look wrong.
                misleads = habits[own.cause] or case.verdict is Verdict.CRASH
                if suspect and not hidden and (suspect.edit or not misleads):
                    lines[own.cause].insert(0, suspect)
                lines[own.case.name] += lines[own.cause] if own.is_first else ()
                for case in cases:
                    if case.failed and case.hidden == hidden and causes & {*case.causes[:1]}:
                        habits[case.name] += habits[own.cause]
        # A few passes are tried for luck, chosen in a way that other cases seldom change.
        passed = [(transcripts[c.name].script, c) for c in cases if c.verdict is Verdict.PASS]
        passed.sort(key=lambda each: (len(each[0].inputs) > _MANY_INPUTS, each[0].digest))
        for _, case in passed[:_PASSES_TRIED] if self.builds[False].compilations else ():
            if luck := self._ask(uninitialised, case, transcripts[case.name]):
                lines[case.name].append(luck)
        cases = [self._finished(case, habits[case.name], lines[case.name]) for case in cases]
        told = [
            replace(each, case=self._finished(case, habits[each.cause], lines[each.cause]))
            for (each, _), case in zip(evidence, shown, strict=True)
        ]
        return cases, told

    def _ask(
        self, find: Callable[[Failure], Hint | None], case: CaseResult, transcript: Transcript
    ) -> Hint | None:
        """Rerun a failure, or recall that. A hint must not cost a student the verdict."""
        prepared = self.builds[case.hidden]
        program, made = prepared.program, self._made.setdefault(id(prepared), {})
        assert program

        def run(host: Host) -> Hint | None:
            subject = Subject(host, self.suite.assignment, prepared)
            return find(Failure(subject, program, transcript, case, made))

        played = self.runner.program_key(program), transcript.script.digest
        # Where a program crashes does not depend on what it should have printed.
        outcome = case.signal if find is crash_site else (case.verdict, case.difference)
        with suppress(HarnessError, OSError):
            return self.runner.remember((find.__name__, played, case.exchange, outcome), run)
        return None

    def _with_crash_sites(
        self, cases: Sequence[CaseResult], transcripts: Mapping[str, Transcript]
    ) -> list[CaseResult]:
        """Give each case that a signal ended its site or, past the budget, the signal's meaning."""
        found: dict[bool, dict[object, Hint | None]] = {False: {}, True: {}}
        told = list(cases)
        for index, case in enumerate(cases):
            if case.signal:
                sites, transcript = found[case.hidden], transcripts[case.name]
                run = script_until(transcript, case.exchange).digest, case.signal
                if run not in sites and len(sites) < MOST_REPLAYS:
                    sites[run] = self._ask(crash_site, case, transcript)
                told[index] = replace(case, hints=(sites.get(run) or signal_hint(case.signal),))
        return told

    def _finished(self, case: CaseResult, habits: list[Hint], lines: list[Hint]) -> CaseResult:
        case = with_hints(case, of_text=not habits)  # what it does to the text is no other mistake
        if not (hints := (*habits, *case.hints, *lines)):
            return case
        sources, provided = self.builds[case.hidden].sources, self.suite.assignment.provide
        own = {name: file for name, file in sources.items() if name not in provided}
        return replace(case, hints=tuple(with_code(hint, own) for hint in hints))
