"""The search for edits to string literals that help: each is built and played on a copy."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice

from letterproof.channels.play import play
from letterproof.languages import names_in_play
from letterproof.languages.language import Language, language_of_file
from letterproof.languages.preparing import rebuild
from letterproof.languages.source import HOLE, Literal, Use, rewritten
from letterproof.languages.subject import Place, Prepared, Subject
from letterproof.model.assignment import Assignment, Suite
from letterproof.model.errors import HarnessError
from letterproof.model.files import Files
from letterproof.model.results import CaseResult, Cause, Edit, Fix, Verdict, grouped
from letterproof.model.text import NUMBER_OR_WORD, decode, encode, squeezed, without_numbers
from letterproof.model.transcript import Recording
from letterproof.patch import slips
from letterproof.patch.slips import Messages, Rewording
from letterproof.runner.cases import play_cases
from letterproof.runner.printing import Printing, printing_at
from letterproof.runner.runner import Runner
from letterproof.score.causes import compared, group_by_cause, mistakes_of

# The changes that might mend one case

Site = tuple[str, int]  # a file, and the number of a literal within it

_MOST_SOURCE = 300_000  # bytes, of all files together
_LONGEST_LITERAL = 5000
_MOST_LITERALS = 2000
_LIKELIEST = 5
# Added to a fit. It does not settle the matter: what is missing may belong to the line before.
_ON_THE_LINE = 8
_A_MESSAGE = re.compile(r"[^\W\d_]{3}")


@dataclass(frozen=True)
class Change:
    sites: tuple[Site, ...]  # of literals that all have the same text
    rewording: Rewording
    original: str  # that text, before any change
    is_slip: bool
    is_only_printed: bool  # as far as the source shows
    has_width: bool  # so some spaces in its output are not its own


def literals_in(assignment: Assignment, sources: Files) -> dict[Site, Literal]:
    """Return the student's own literals, less those that are plainly not printed."""
    own = {name: file for name, file in sources.items() if name not in assignment.provide}
    found: list[tuple[Site, Literal]] = []
    room, asked_for = _MOST_SOURCE, set(names_in_play(assignment, own))
    for name in sorted(own, key=lambda name: (name not in asked_for, name)):
        if (language := language_of_file(name)) and (room := room - len(own[name].content)) >= 0:
            found += _literals_of(language, name, own[name].content)
    return dict(found[:_MOST_LITERALS])


@lru_cache(maxsize=64)
def _literals_of(language: Language, name: str, content: bytes) -> list[tuple[Site, Literal]]:
    return [
        ((name, index), literal)
        for index, literal in enumerate(islice(language.literals(name, content), _MOST_LITERALS))
        if literal.use is not Use.NOT_PRINTED and len(literal.characters) <= _LONGEST_LITERAL
    ]


def changes_for(
    case: CaseResult,
    literals: Mapping[Site, Literal],
    originals: Mapping[Site, Literal],
    messages: Messages,
    trace: Callable[[], Printing | None] = lambda: None,
) -> list[Change]:
    """Return changes for a case that failed by its text. `trace` finds the printing line."""
    difference = case.difference
    is_about_text = case.verdict in (Verdict.WRONG_OUTPUT, Verdict.WRONG_FILE)
    if not is_about_text or not difference or difference.is_pattern:
        return []
    if difference.is_screen:  # which does not show the newline after its last row
        expected, actual = f"{difference.expected}\n", f"{difference.actual}\n"
        difference = replace(difference, expected=expected, actual=actual)
    sites = grouped(literals, lambda site: literals[site].text)
    changes, own = [], {literal.text for literal in originals.values()}
    for rewording in slips.rewordings(difference, list(sites)):
        same = tuple(sites[rewording.old])
        # A message is mostly wrong in every copy of it. A space or a line break is not.
        together = [same] if len(same) > 1 and _A_MESSAGE.search(rewording.old) else []
        for group in (*together, *((site,) for site in same)):
            first = {originals.get(site, literals[site]).text for site in group}
            slip = all(slips.is_small(rewording, text) for text in first)
            chosen = (slips.takes_other_branch(t, rewording.new, own, messages) for t in first)
            # One message in place of another is likelier a wrong decision than a wrong text.
            if slips.swaps_messages(rewording, messages) or (slip and any(chosen)):
                continue
            if not slip and _adds_a_value(case, rewording):
                continue
            is_printed = all(literals[site].use is Use.PRINTED for site in group)
            pads = any(each.has_width for each in literals[group[0]].characters)
            changes.append(Change(group, rewording, min(first), slip, is_printed, pads))
    # Tracing costs a build, so it is kept for when the output leaves the likeliest in doubt.
    best = max(((each.is_slip, each.rewording.fit - _ON_THE_LINE) for each in changes), default=())
    found = trace() if sum((c.is_slip, c.rewording.fit) >= best for c in changes) > 1 else None
    place = (traced := found and found.printed) or _last_message(case, literals, sites)
    file, line = (os.path.normpath(place.file), place.line) if place else ("", 0)

    def likelihood(change: Change) -> tuple[object, ...]:
        gap = min(abs(literals[s].line - line) + 1000 * (s[0] != file) for s in change.sites)
        fit = change.rewording.fit + (_ON_THE_LINE if traced and not gap else 0)
        return change.is_slip, fit, -gap, len(change.sites)

    return sorted(changes, key=likelihood, reverse=True)[:_LIKELIEST]


def _adds_a_value(case: CaseResult, rewording: Rewording) -> bool:
    """Whether it writes in what may be an answer: a number, or a word that was typed."""
    if case.typed == () and not case.args:
        return False
    given = " ".join([*(case.typed or ()), *case.args])
    texts = rewording.old_output, rewording.new_output, given
    old, new, typed = (set(NUMBER_OR_WORD.findall(text)) for text in texts)
    return any(value[-1].isdigit() or value in typed for value in new - old)


def _last_message(
    case: CaseResult, literals: Mapping[Site, Literal], sites: Mapping[str, Sequence[Site]]
) -> Place | None:
    """Guess where the difference was printed, from the last message before it."""
    assert case.difference
    printed = "".join(turn.text for turn in case.dialogue if turn.kind == "output")
    printed += case.difference.actual[: case.difference.offset]
    pieces = ((max(text.split(HOLE), key=len), group) for text, group in sites.items())
    seen = [
        (printed.rfind(piece) + len(piece), Place(site[0], literals[site].line))
        for piece, (site, *copies) in pieces
        if not copies and _A_MESSAGE.search(piece) and piece in printed
    ]
    return max(seen)[1] if seen else None


def edited(sources: Files, literals: Mapping[Site, Literal], change: Change) -> Files | None:
    """Return the files that the change touches. None if a literal cannot spell its new text."""
    files = {name: sources[name] for name, _ in change.sites}
    for site in sorted(change.sites, reverse=True):
        file = files[site[0]]
        source = rewritten(decode(file.content), literals[site], change.rewording.new)
        if source is None:
            return None
        files[site[0]] = replace(file, content=encode(source))
    return files


def edits_between(before: Files, after: Files) -> tuple[Edit, ...]:
    """Return the lines of the files in `after` that differ."""
    edits = list[Edit]()
    for name in sorted(name for name in after if after[name] != before[name]):
        texts = (decode(files[name].content).removeprefix("\ufeff") for files in (before, after))
        pairs = zip(*(re.split(r"\r?\n", text) for text in texts), strict=True)
        edits += (Edit(name, n, old, new) for n, (old, new) in enumerate(pairs, 1) if old != new)
    return tuple(edits)


# Trying them

# No literal is to blame for these, and they are costly to see again.
STUCK = (Verdict.TIMEOUT, Verdict.OUTPUT_LIMIT, Verdict.MEMORY_LIMIT)
_MISTAKES_LOOKED_AT = 20
_CASES_OF_EACH = 2
_FIXES_CHECKED = 3
# The most rebuilds that help, and that do not. Counts, not times, since they can decide a grade.
_FOR_SLIPS = 25, 10
_FOR_REWORDING = 8, 2


@dataclass(frozen=True)
class Made:
    """A change that helped."""

    change: Change
    edits: tuple[Edit, ...]
    advanced: frozenset[str]  # the cases that it took further
    is_from_hidden: bool
    is_refuted: bool = False  # a case that students do not get shows that it is more than a slip


@dataclass(frozen=True)
class Copy:
    prepared: Prepared
    cases: Mapping[str, CaseResult]  # by name, in the suite's order
    made: tuple[Made, ...] = ()

    @property
    def passing(self) -> frozenset[str]:
        return frozenset(name for name, case in self.cases.items() if case.verdict is Verdict.PASS)

    @property
    def passes(self) -> bool:
        return len(self.passing) == len(self.cases)


def progress(case: CaseResult) -> tuple[float, ...]:
    """Return how far the program got: the higher, the further."""
    if case.verdict in (Verdict.PASS, Verdict.SKIPPED):
        return (math.inf if case.verdict is Verdict.PASS else -1,)
    stage = 2 if case.verdict is Verdict.WRONG_FILE else case.output_matches
    return case.exchange, stage, case.line or 0, case.column or 0


def _messages(suite: Suite) -> dict[bool, Messages]:
    """Return what the sample is known to print, by whether hidden cases may be used."""
    visible = (case for case in suite.transcripts if case.graded and not case.hidden)
    return {False: Messages(tuple(visible)), True: Messages(suite.transcripts)}


class PatchSearch:
    """The search for one program. Like the students' checker, it starts from visible cases."""

    def __init__(
        self, runner: Runner, suite: Suite, prepared: Prepared, cases: Sequence[CaseResult]
    ) -> None:
        self._runner, self._suite = runner, suite
        self.original = Copy(prepared, {case.name: case for case in cases if case.graded})
        visible = {name: case for name, case in self.original.cases.items() if not case.hidden}
        self._messages = suite.derived(_messages)
        # Slips come first, so that a copy with nothing else changed is on the way.
        self.copies = self._search(Copy(prepared, visible))

    def fix(self) -> Fix | None:
        """Return edits that make more visible cases pass, remove a whole mistake and add none."""
        copies = [*self.copies[:-1], *self._search(self.copies[-1], only_slips=False)]
        better = [copy for copy in copies if copy.passing > self.copies[0].passing]
        better.sort(key=lambda copy: -len(copy.passing))
        if not (best := next(filter(self._is_sound, better[:_FIXES_CHECKED]), None)):
            return None
        edits = edits_between(self.original.prepared.sources, best.prepared.sources)
        leaves_hidden = len(best.cases) < len(self.original.cases)
        return Fix(edits, len(best.passing), len(best.cases), leaves_hidden)

    def _is_sound(self, copy: Copy) -> bool:
        if copy.passes:
            return True
        before, after = self._mistakes(self.copies[0]), self._mistakes(copy).keys()
        return after <= before.keys() and {before[c] for c in after} < set(before.values())

    def _mistakes(self, copy: Copy) -> dict[Cause, int]:
        """Play the failed cases past their first difference, and number the causes by mistake."""
        assert copy.prepared.program
        failed = (c.name for c in copy.cases.values() if c.failed and c.verdict not in STUCK)
        suite, again = self._only(copy.cases), self._only(failed)
        plays = play_cases(self._runner, copy.prepared.program, again)
        return mistakes_of(suite, compared(suite, plays))

    def without_slips(self) -> tuple[Copy, Copy]:
        """Return the copy that visible cases are graded on, and that for all the cases."""
        shown = next(c for c in self.copies[::-1] if self._behaves_alike(c))
        shown = shown if shown.passing - self.original.passing else self.copies[0]
        start, whole = next(self._for_hidden_cases())
        # The other cases may have refused a change, and so never met those that follow it.
        later = enumerate(shown.made[len(start.made) :])
        made = (replace(each, is_refuted=not number) for number, each in later)
        graded = Copy(whole.prepared, {**whole.cases, **shown.cases}, (*whole.made, *made))
        return graded if whole.prepared is shown.prepared else shown, graded

    def _for_hidden_cases(self) -> Iterator[tuple[Copy, Copy]]:
        """Copies whose changes no case shows to be more than slips, and each mended further."""
        hidden = [case for case in self.original.cases.values() if case.hidden]
        messages = self._messages[True]
        for shown in reversed(self.copies):
            if any(slips.swaps_messages(m.change.rewording, messages) for m in shown.made):
                continue
            again = self._played(shown.prepared, hidden) if shown.made else ()
            cases = {**self.original.cases, **shown.cases, **{case.name: case for case in again}}
            if self.original.passing <= (start := replace(shown, cases=cases)).passing:
                for copy in reversed(self._search(start, hidden=True)):
                    if self._behaves_alike(copy):
                        yield start, copy

    def _search(self, start: Copy, *, only_slips: bool = True, hidden: bool = False) -> list[Copy]:
        """Return `start`, and each better copy after it."""
        most_helpful, most_in_vain = _FOR_SLIPS if only_slips else _FOR_REWORDING
        copies, candidates, tried = [start], self._candidates(start, hidden), set()
        while found := next(candidates, None):
            case, change = found
            key = change.sites, change.rewording.old, change.rewording.new
            if key not in tried and (change.is_slip or not only_slips):
                tried.add(key)
                if better := self._tried(copies[-1], case, change):
                    copies.append(better)
                    candidates = self._candidates(better, hidden)
                helpful = len(copies) - 1
                if helpful == most_helpful or len(tried) - helpful == most_in_vain:
                    break
        return copies

    def _candidates(self, copy: Copy, hidden: bool) -> Iterator[tuple[CaseResult, Change]]:
        runner, assignment, messages = self._runner, self._suite.assignment, self._messages[hidden]
        mistakes = group_by_cause(case for case in copy.cases.values() if case.hidden == hidden)
        for case in (c for cases in mistakes[:_MISTAKES_LOOKED_AT] for c in cases[:_CASES_OF_EACH]):
            now, old = (literals_in(assignment, c.prepared.sources) for c in (copy, self.original))
            [transcript] = self._only([case.name]).transcripts
            trace = partial(printing_at, runner, assignment, copy.prepared, transcript, case)
            yield from ((case, each) for each in changes_for(case, now, old, messages, trace))

    def _tried(self, copy: Copy, target: CaseResult, change: Change) -> Copy | None:
        """Return the changed copy if it takes `target` further and sets no case back."""
        assignment, old = self._suite.assignment, copy.prepared
        if not (files := edited(old.sources, literals_in(assignment, old.sources), change)):
            return None
        prepared = self._runner.remember(
            ("edited", assignment.run_settings, old, files),
            lambda host: rebuild(Subject(host, assignment, old), edited=files),
        )
        if not prepared.program:
            return None
        [first] = self._played(prepared, [target])
        if progress(first) <= progress(target):
            return None
        cases, advanced = {**copy.cases, target.name: first}, {target.name}
        for case in self._played(prepared, (c for c in copy.cases.values() if c is not target)):
            before, after = progress(copy.cases[case.name]), progress(case)
            if after < before and (case.verdict is not Verdict.SKIPPED or before[0] == math.inf):
                return None
            if after > before:
                advanced.add(case.name)
            cases[case.name] = case
        # Spaces that make up for a field's wrong width suit only some values.
        left = (_misspaced(other) for other in copy.cases.values() if other.name not in advanced)
        if change.has_width and (line := _misspaced(target)) and line in left:
            return None
        made = Made(change, edits_between(old.sources, files), frozenset(advanced), target.hidden)
        return Copy(prepared, cases, (*copy.made, made))

    def _played(self, prepared: Prepared, earlier: Iterable[CaseResult]) -> Iterator[CaseResult]:
        """Play those cases again, except any that was stopped at a limit."""
        assert prepared.program
        suite = self._only(c.name for c in earlier if c.verdict not in (*STUCK, Verdict.SKIPPED))
        for each in play_cases(self._runner, prepared.program, suite, to_the_end=False):
            if (case := each.case).verdict is Verdict.ERROR:
                raise HarnessError("a mended copy could not be judged", case.reason)
            yield case

    def _only(self, names: Iterable[str]) -> Suite:
        """Return the suite with just the cases that have these names."""
        wanted, every = set(names), self._suite.transcripts
        return replace(self._suite, transcripts=tuple(t for t in every if t.name in wanted))

    def _behaves_alike(self, mended: Copy) -> bool:
        """Whether, in each case that the changes rescue, they alter nothing but their own text.

        A literal that is stored may also be compared with input, or name a file.
        """
        changes = [made.change for made in mended.made]
        if all(change.is_only_printed for change in changes):
            return True
        before, after = self.original.prepared.program, mended.prepared.program
        assert before
        assert after
        for transcript in self._only(mended.passing - self.original.passing).transcripts:
            script = transcript.script
            whole = self._runner.remember(
                ("played to the end", self._runner.program_key(before), script.digest),
                lambda host: play(host, before, script),  # noqa: B023
            )
            right = self._runner.record(after, transcript, self._suite.assignment.leniency)
            if _apart_from(whole, changes) != _apart_from(right, changes):
                return False
        return True


def _apart_from(recording: Recording, changes: Sequence[Change]) -> tuple[object, ...]:
    """Return what a program did, less all white space, and the old and new text of each change."""
    pieces = {
        squeezed(piece)
        for change in changes
        for pair in zip(change.original.split(HOLE), change.rewording.new.split(HOLE), strict=False)
        if squeezed(pair[0]) != squeezed(pair[1])
        for piece in pair
    }
    changed = re.compile("|".join(map(re.escape, sorted(pieces, key=lambda p: (-len(p), p)))))
    outputs = (*recording.replies, *recording.files.values())
    texts = [changed.sub("", squeezed(decode(output))) for output in outputs]
    return recording.ending, recording.status, list(recording.files), texts


def _misspaced(case: CaseResult) -> str | None:
    """Return the failing line without numbers and spaces, if only its spacing is wrong."""
    if not case.failed or not (difference := case.difference):
        return None
    expected, actual = map(squeezed, difference.rows)
    return without_numbers(actual) if expected == actual else None
