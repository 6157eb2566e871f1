"""What `explore` says of the cases that it wrote, and whether they are fit to grade with."""

import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from pathlib import Path

from tree_sitter import Node

from letterproof.authoring.explore.exploration import ClassTrial, Exploration, after_inputs
from letterproof.authoring.explore.runs import Bug, Goal, GoalKind, Sample, starts_of
from letterproof.authoring.explore.search import Mutant, Search
from letterproof.channels.pipe import PIPE
from letterproof.languages.edits import Grammar, ancestors, descendants, text_of
from letterproof.languages.events import Role
from letterproof.languages.instrument import instrumenter_for
from letterproof.languages.subject import Place
from letterproof.model.files import Files, shown
from letterproof.model.text import counted, decode, shorten
from letterproof.model.transcript import Ending
from letterproof.score.verdict import spelled

_FUNCTIONS = ("function_definition", "method_declaration", "constructor_declaration")
_HANDLERS = ("catch_clause", "except_clause")
# A guard tests that a read or a call has worked, or fails in one of its language's own ways.
_CHECK = re.compile(r"EOF|scanf|fgets|getline|\bcin\b|hasNext|alloc|[_f]open|== ?(NULL|null)")
_FAILS = re.compile(r"\b(stderr|cerr|System\.err|perror|throw|raise|abort|exit ?\([^0)]|return -)")
_LONGEST_GUARD = 4  # statements


def gaps(
    grammar: Grammar, sources: Files, reached: set[Place], missed: set[Place]
) -> dict[Place, bool]:
    """Return whether each missed line has a message, but for guards and what nothing calls."""
    files = {place.file: sources[place.file].content for place in reached | missed}
    trees = {name: grammar.parse(name, content) for name, content in files.items()}

    def statement_at(place: Place) -> Node:
        line = files[place.file].split(b"\n")[place.line - 1]
        ends = len(line) - len(line.lstrip()), len(line.rstrip())
        points = ((place.line - 1, column) for column in ends)
        return trees[place.file].descendant_for_point_range(*points) or trees[place.file]

    waiting = {p: node for p in sorted(missed) if not _is_guard(node := statement_at(p), grammar)}
    live, found = [*map(statement_at, reached)], {}
    # A function may be named only in a table, as a menu's often are.
    called = {"", *map(_function_of, live), *_names_in(live)}
    while due := [place for place, node in waiting.items() if _function_of(node) in called]:
        for place in due:
            called |= _names_in([node := waiting.pop(place)])
            texts = (text_of(each) for each in descendants(node) if each.type in grammar.strings)
            found[place] = any(re.search(r"[^\W\d]{2}", text) for text in texts)
    return found


def _names_in(statements: Iterable[Node]) -> set[str]:
    parts = (part for each in statements for part in descendants(each))
    return {text_of(part) for part in parts if part.type.endswith("identifier")}


def _function_of(node: Node) -> str:
    """Return the name of the function that holds the node, or "" if none does."""
    for function in (each for each in ancestors(node) if each.type in _FUNCTIONS):
        name = function.child_by_field_name("name") or function.child_by_field_name("declarator")
        return "".join(re.findall(r"\w+", text_of(name).partition("(")[0])[-1:])
    return ""


def _is_guard(statement: Node, grammar: Grammar) -> bool:
    """Tell from the code around a statement, and never from its message's words."""
    around = list(ancestors(statement))
    branch = next((each for each in around if each.type in grammar.branches), None)
    if any(each.type in _HANDLERS for each in around):
        return True
    is_alone = statement.parent in (None, branch) or statement == branch
    block = [statement] if is_alone else around[1].named_children
    code = re.sub(r"""(["']).*?(?<!\\)\1""", '""', " ".join(map(text_of, block)))
    condition = text_of(branch and grammar.condition_of(branch))
    return len(block) <= _LONGEST_GUARD and bool(_CHECK.search(condition) or _FAILS.search(code))


_MOST_LISTED = 10
# A suite is thin with this share of the sample unreached; or with that, if it holds a message.
_MUCH_UNREACHED, _MESSAGE_UNREACHED = 1 / 4, 1 / 12
_MANY_ALIVE, _FEWEST_ALIVE = 0.4, 4  # of the mutants in code that is reached
_FEW_RUNS = 40


def refusal(found: Exploration, path: Path) -> list[str]:
    """Return why the suite is too thin to grade with and what to record, if it is."""
    if not (lack := _lack(found)):
        return []
    files = (path.with_name(f"recorded-{number}.yaml") for number in count(1))
    file = next(each for each in files if not each.exists())
    is_piped = any(case.channel == PIPE.name for case in found.cases)
    return [
        f"Too thin to grade with: {lack[0]}.",
        f"Record a case {lack[1]}",
        f"  letterproof record {shlex.quote(shown(file))}{' --io pipe' if is_piped else ''}",
        f"Then explore again{', with more --seconds' if found.search.timer.ran_out else ''}.",
    ]


def _lack(found: Exploration) -> tuple[str, str] | None:
    """Return the worst that the cases lack, and the kind of case that would help most."""
    sample = found.search.sample
    if sample.survey.sites and (instrumenter := instrumenter_for(sample.prepared.language)):
        reached, missed = _statements(sample, found.reached)
        unreached = gaps(instrumenter.grammar, sample.prepared.sources, reached, missed)
        size = len(unreached)
        share, has_message = size / max(1, size + len(reached)), any(unreached.values())
        if share >= _MUCH_UNREACHED or (has_message and (size > 1 or share >= _MESSAGE_UNREACHED)):
            place = max(unreached, key=unreached.__getitem__)
            what = f"no case reaches {counted(size, 'line')} of the sample ({share:.0%})"
            return what, f"that reaches {place}: {_code_at(sample, place)}"
    passed = {g.where for route in found.routes for g in route.goals if g.kind is GoalKind.BRANCH}
    # After so short a search, a mutant that was never tried cannot have the benefit of the doubt.
    is_starved = found.search.timer.ran_out and found.search.runs < _FEW_RUNS
    mutants = sample.survey.mutants if is_starved else found.search.catchers
    tried, caught = [each for each in mutants if each[0] in passed], _caught(found)
    alive = [sample.survey.sites[each[0]].place for each in tried if each not in caught]
    if len(alive) >= max(_FEWEST_ALIVE, _MANY_ALIVE * len(tried)):
        place = max(alive, key=alive.count)
        what = f"{len(alive)} of {counted(len(tried), 'mutant')} were not caught"
        return what, f"whose output depends on {place}: {_code_at(sample, place)}"
    last = {(case.steps[-1].output, repr(case.creates), case.status) for case in found.suite}
    replies = {step.reply for route in found.routes for step in route.steps[1:]}
    if len(last) < 2 and (len(replies) < 2 or len(found.suite) < 2) and not found.search.states:
        return "a program that always prints the same would pass", "that gets another answer:"
    return None


def _caught(found: Exploration) -> set[Mutant]:
    kept, catchers = starts_of(found.routes), found.search.catchers
    return {mutant for mutant, route in catchers.items() if route and route.key in kept}


def summary(found: Exploration, file: str) -> Iterator[str]:
    """Yield the lines that tell the user what the cases cover."""
    sample = found.search.sample
    steps = sum(len(case.script.inputs) for case in found.cases)
    hidden = sum(case.hidden for case in found.cases)
    wrote = f"Wrote {counted(len(found.cases), 'case')} with {counted(steps, 'input')} to {file}."
    yield wrote + (f" {hidden} of them are hidden." if hidden else "")
    if machine := found.search.states:
        ends, pairs = machine.moves(Ending.EXITED), len(machine.replies)
        yield f"Found {counted(len(machine.routes) + bool(ends), 'state')}, counting any end."
        tried = len(machine.moves(Ending.WAITING, Ending.EXITED))
        yield f"The cases try {tried:,} of the {pairs:,} pairs of a waiting state and an input."
    if sample.keys:
        yield "It reads single keys. Record any long way, such as a win, yourself."
    elif not sample.survey.sites and not machine:
        yield 'With a "sample:" that builds with probes, the search would find its hidden branches.'
    branches = {
        Goal(GoalKind.BRANCH, number, outcome)
        for number, site in enumerate(sample.survey.sites)
        for outcome in (False, True)
        if site.role is Role.TEST or (outcome and site.is_arm)
    }
    if branches:
        yield f"Branches taken: {_share(len(found.reached & branches), len(branches))}."
    if mutants := len(sample.survey.mutants):
        untried = mutants - len(found.search.catchers)
        hurried = f" There was no time to try {untried:,}." if untried else ""
        yield f"Mutants caught: {_share(len(_caught(found)), mutants)}.{hurried}"
    yield _ending(found.search)
    heading = "Never reached. To test these lines, record a way there and explore again:"
    yield from _listed(heading, _never_reached(found))
    bugs = sorted(found.search.bugs.values(), key=Bug.size)
    lines = [f"{b.where}{': ' if b.where else ''}{b.what}, {after_inputs(b.inputs)}" for b in bugs]
    yield from _listed("Bugs in the sample, which no case expects:", lines)


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({100 * part // whole}%)"


def _ending(search: Search) -> str:
    runs, timer = counted(search.runs, "run"), search.timer
    if timer.is_interrupted:
        return f"The search was stopped after {runs}, so there may be more to find."
    if timer.ran_out:
        return f"The search was cut short at {runs}, to fit {timer.seconds:g} s. Raise --seconds."
    if search.is_spent:
        return f"The budget of {counted(search.budget, 'run')} ran out. Raise --budget for more."
    return f"The search finished in {runs}."


def _statements(sample: Sample, goals: frozenset[Goal]) -> tuple[set[Place], set[Place]]:
    """Return the lines whose statements are all reached, and the other lines that have any."""
    places = {n: s.place for n, s in enumerate(sample.survey.sites) if s.role is Role.STATEMENT}
    missed = {p for n, p in places.items() if Goal(GoalKind.BRANCH, n, True) not in goals}
    return set(places.values()) - missed, missed


def _code_at(sample: Sample, place: Place) -> str:
    code = sample.prepared.sources[place.file].content.split(b"\n")[place.line - 1]
    return shorten(decode(code).strip(), 70)


def _never_reached(found: Exploration) -> list[str]:
    """Return the first line of each stretch of source that no case reaches."""
    reached, missed = _statements(found.search.sample, found.reached)
    stretches = groupby(sorted(reached | missed), lambda place: (place.file, place in missed))
    firsts = (next(places) for (_, is_missed), places in stretches if is_missed)
    return [f"{each.file}:{each.line}  {_code_at(found.search.sample, each)}" for each in firsts]


def of_class(trial: ClassTrial) -> Iterator[str]:
    """Yield the lines that tell what the submissions showed."""
    right = f"{len(trial.voters)} of {counted(len(trial.before), 'submission')} seemed right"
    yield f"{right}. Played {counted(trial.played, 'more case')} on them, and added {trial.added}."
    moves: dict[tuple[float, float], list[str]] = {}
    for key, result in trial.after.items():
        if (old := trial.before[key].score) is None or result.score is None:
            yield f"The grading itself failed for {trial.students[key]}."
        elif old != result.score:
            moves.setdefault((old, result.score), []).append(trial.students[key])
    for (old, new), names in sorted(moves.items(), reverse=True):
        yield f"Grades would move, {old:g} -> {new:g}: {', '.join(names)}"
    if trial.disputes:
        case, cause, agreeing = min(trial.disputes, key=lambda each: len(repr(each[0].script)))
        lines = [line for each in spelled(case.script.inputs) for line in each.splitlines() or [""]]
        yield f"The sample or the handout may be wrong, in {counted(len(trial.disputes), 'case')}."
        yield f"{agreeing} of {len(trial.before)} agree against the sample {after_inputs(lines)}:"
        yield f"  sample | {shorten(cause.expected.strip(), 100) or '(nothing)'}"
        yield f"  class  | {shorten(cause.actual.strip(), 100) or cause.kind}"


def _listed(heading: str, lines: list[str]) -> list[str]:
    rest = [f"and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return [heading, *(f"  {line}" for line in lines[:_MOST_LISTED] + rest)] if lines else []
