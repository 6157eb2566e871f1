"""The rules that an assignment sets for the source, beyond what the program prints."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from letterproof.languages import names_in_play, reached, stem, words_in
from letterproof.languages.language import Inspector, Language, language_of, languages
from letterproof.languages.preparing import COLOUR, CUT_MARK, run_tool
from letterproof.languages.source import Source, read_all
from letterproof.languages.subject import CannotCheck, Finding, Place, Prepared, Subject, listed
from letterproof.model.assignment import Assignment, Rule, RuleKind
from letterproof.model.files import Files, Submission
from letterproof.model.results import Hint, RuleResult
from letterproof.model.text import decode, encode, escape_controls, natural_key, shorten
from letterproof.sandbox.host import Host

_LINKER = r"(?:\S*[/-])?ld(?:\.\w+)?: "
# FILE:LINE[:COLUMN] from a compiler, FILE:(SECTION+OFFSET) from the linker, or the linker alone.
# A warning with no place, such as one about an option, is not the student's doing.
_WARNING = re.compile(
    rf"(?:(?:{_LINKER})?(?P<file>[^\s:][^:]*):(?:(?P<line>\d{{1,9}})(?::\d+)?|\([^)]*\)): "
    rf"|{_LINKER})[Ww]arning: (?P<text>.*)"
)
_QUOTED_SOURCE = re.compile(r"\s|\d+ \|")
_CARET = re.compile(r"[\s~]*\^[\s~]*")

_HEAD = re.compile(r"(?<![@\w])(\w+)\s*\(\s*(self\b|cls\b)?")  # of a function, and a method's mark
_CALL = re.compile(r"(?:(?P<on>\w*(?:\(\))?)\s*(?:\.|->|::)\s*)?(?P<name>\w+)(?:<[^<>]*>)?\Z")
_LONGEST_CALLEE = 100
_NEED_NO_PROGRAM = (RuleKind.ONLY_LISTED_FILES, RuleKind.NO_WARNINGS)


def _warnings_in(log: str, subject: Subject) -> list[Finding]:
    """Return the warnings in a compiler's log, but for those about provided files."""
    lines = COLOUR.sub("", log).split("\n")
    found = []
    for line, following in pairwise([*lines, ""]):
        # javac and clang give no margin to the source that they quote.
        is_quoted = _QUOTED_SOURCE.match(line) or _CARET.fullmatch(following)
        if is_quoted or not (warning := _WARNING.fullmatch(line)):
            continue
        file = subject.file_at(warning["file"]) if warning["file"] else ""
        if not _is_provided(file, warning["line"] is None, subject):
            text = re.sub(r" \[-W[^\]]*\]$", "", warning["text"]).rstrip(".")
            found.append(Finding(Place(file, int(warning["line"] or 0)), text))
    if not found and CUT_MARK in lines:
        raise CannotCheck("the build printed too much to read")
    return list(dict.fromkeys(found))


def _is_provided(file: str, from_linker: bool, subject: Subject) -> bool:
    provided = subject.assignment.provide
    # The linker leaves out a source's folder.
    names = map(os.path.basename, provided) if from_linker else provided
    if file in subject.own or file not in names:
        return False
    # As in: #line 1 "FILE"
    borrowed = re.compile(rb'\d[ \t]*"(?:\./)?%b"' % re.escape(encode(file)))
    return not any(borrowed.search(own.content) for own in subject.own.values())


def listed_files_rule(assignment: Assignment, submission: Submission) -> RuleResult:
    """Check only-listed-files, which needs no build."""
    if not assignment.submit:
        raise CannotCheck("the assignment lists no files under submit")
    copies = {file.content for file in assignment.provide.values()}
    extra = [
        name
        for name, file in submission.files.items()
        if name not in assignment.submit and name not in assignment.provide
        if file.content.strip() and file.content not in copies
    ]
    extra.sort(key=natural_key)
    message = (
        f"Hand in only {listed(assignment.submit, 10)}. Remove {listed(extra)}." if extra else ""
    )
    return RuleResult(RuleKind.ONLY_LISTED_FILES.value, not extra, escape_controls(message))


def check_rules(
    host: Host, assignment: Assignment, submission: Submission, prepared: Prepared
) -> tuple[RuleResult, ...]:
    """Return each rule's result in order. After a failed build, skip those that need a program."""
    language = languages().get(prepared.language)
    inspector = (language.inspector if language else Inspector)(Subject(host, assignment, prepared))
    results = []
    for rule in (r for r in assignment.rules if prepared.program or r.kind in _NEED_NO_PROGRAM):
        try:
            message, found = _complaint(rule, inspector, submission)
            text = escape_controls(message)
            results.append(RuleResult(rule.kind.value, not message, text, hints=marked(found)))
        except CannotCheck as reason:
            results.append(unchecked(rule.kind, str(reason)))
    return tuple(results)


def as_meant_for(prepared: Prepared, rule: Rule, assignment: Assignment) -> Rule:
    """Return a rule that serves several languages, less the names that only another could use."""
    language = languages().get(prepared.language)
    others = _languages_of((assignment, *assignment.siblings))
    theirs = {name for name in rule.names if any(_can_find(each, name) for each in others)}
    names = (name for name in rule.names if name not in theirs or _can_find(language, name))
    return replace(rule, names=tuple(names))


def _languages_of(programs: Sequence[Assignment]) -> list[Language]:
    """Return the languages in which these programs may be handed in."""
    in_use = {language_of((*each.submit, *each.build, *each.run)) for each in programs}
    return [each for each in languages().values() if in_use & {each, None}]


def misspelt_bans(assignment: Assignment) -> Iterator[str]:
    """Warn of forbidden names with a word that no standard library or provided file has."""
    programs = assignment.programs
    rules = (rule for each in (assignment, *programs) for rule in each.rules)
    names = {name for r in rules if r.kind is RuleKind.FORBIDDEN_FUNCTIONS for name in r.names}
    provided = " ".join(f"{n} {decode(f.content)}" for p in programs for n, f in p.provide.items())
    unknown = words_in(*names) - words_in(provided)
    for language in _languages_of(programs):
        if unknown:
            search = f'({language.facts.library_text or ":"}) | LC_ALL=C grep -aowF "$0" | sort -u'
            with Host() as host:
                found = run_tool(host, ("sh", "-c", search, "\n".join({*unknown, "if"})), {})
            known = words_in(decode(found.replies[0]))
            # Every library has that word, so without it the tools are missing.
            unknown = unknown - known if "if" in known else set()
    if odd := sorted(name for name in names if words_in(name) & unknown):
        yield (
            f"forbidden-functions lists {listed(odd)}, which neither the standard library nor a"
            " provided file has. Check the spelling, since a misspelt name forbids nothing."
        )


def _can_find(language: Language | None, name: str) -> bool:
    return not language or bool(re.fullmatch(language.facts.library_name, name))


def unchecked(kind: RuleKind, reason: str) -> RuleResult:
    """Return the result of a rule that could not be checked, which is neither kept nor broken."""
    message = f"This rule could not be checked: {reason}."
    return RuleResult(kind.value, False, escape_controls(message), checked=False)


def marked(found: Sequence[Finding]) -> tuple[Hint, ...]:
    """Return a hint for each of the first few lines that break a rule."""
    lines = {each.place: shorten(each.name, 100) for each in found[:3] if each.place.line}
    return tuple(Hint("rule", f"A rule is broken: {n}.", p.file, p.line) for p, n in lines.items())


def _complaint(
    rule: Rule, inspector: Inspector, submission: Submission
) -> tuple[str, Sequence[Finding]]:
    """Return what to tell the student, or nothing if the rule holds, and what breaks it."""
    subject = inspector.subject
    match rule.kind:
        case RuleKind.NO_GLOBALS if found := inspector.global_variables():
            what = "are global variables" if found[1:] else "is a global variable"
            advice = "Move {0} into a function, or make {0} constant."
            return f"{listed(found)} {what}. {advice.format('them' if found[1:] else 'it')}", found
        case RuleKind.FORBIDDEN_FUNCTIONS if found := inspector.forbidden_uses(rule.names):
            return _not_allowed(found)
        case RuleKind.FORBIDDEN_CONSTRUCTS:
            found = [use for name in rule.names for use in uses(subject, name, if_sure=True)]
            return _not_allowed(found) if found else ("", ())
        case RuleKind.REQUIRED_CONSTRUCTS:
            if unused := [name for name in rule.names if not uses(subject, name, if_sure=False)]:
                return f"This assignment requires {listed(unused)}, which your program lacks.", ()
        case RuleKind.FORBIDDEN_FUNCTIONS:
            language = languages().get(subject.prepared.language)
            if unknown := [name for name in rule.names if not _can_find(language, name)]:
                raise CannotCheck(f"in this language it cannot look for {listed(unknown)}")
        case RuleKind.NO_WARNINGS if found := _warnings_in(inspector.warnings_log(), subject):
            what = "a warning" if len(found) == 1 else "warnings"
            opening = f"The build gave {what}, and this assignment allows none"
            return f"{opening}: {listed(found, 3)}.", found
        case RuleKind.ONLY_LISTED_FILES:
            return listed_files_rule(subject.assignment, submission).message, ()
    return "", ()


def uses(subject: Subject, construct: str, *, if_sure: bool) -> list[Finding]:
    """Return where the student uses a construct, which a language's query captures by its name."""
    own = {source.name: source for source in read_all(subject.own)}
    links = {n: [m for m in own if stem(m) in words_in(source.code)] for n, source in own.items()}
    used = {m for n in names_in_play(subject.assignment, own) for m in (n, *reached(n, links))}
    if not (sources := [own[name].readable() for name in sorted(used)]):
        raise CannotCheck("it does not cover this language")
    if construct == "recursion":
        return [Finding(place, construct) for place in _recursive_calls(sources, if_sure)]
    found = ((s, {*s.captured(construct)} - {*s.captured("exempt")}) for s in sources)
    return [Finding(s.place(token.start), construct) for s, tokens in found for token in tokens]


def _recursive_calls(sources: Sequence[Source], if_sure: bool) -> list[Place]:
    """With no types to go by, a call on another object, or of an overloaded name, is in doubt."""
    functions = [
        (s, f, head)
        for s in sources
        for f in s.captured("function")
        if (head := _HEAD.search(s.code, f.start, f.end))
    ]
    defined, calls = Counter(head[1] for *_, head in functions), dict[str, dict[str, Place]]()
    for source, function, head in functions:
        for token in source.captured("call"):
            is_inside = head.end() <= token.start < function.end
            call = is_inside and _CALL.search(source.code, token.end - _LONGEST_CALLEE, token.end)
            if call and call["on"] not in ("super", "super()", "std"):
                is_sure = defined[call["name"]] == 1 and call["on"] in (None, "this", "self", "cls")
                if (is_sure and (call["on"] or not head[2])) or not if_sure:
                    calls.setdefault(head[1], {})[call["name"]] = source.place(token.start)
    return [p for f, own in calls.items() for to, p in own.items() if f in reached(to, calls)]


def _not_allowed(found: Sequence[Finding]) -> tuple[str, list[Finding]]:
    firsts = sorted({finding.name: finding for finding in sorted(found, reverse=True)}.values())
    return f"Your program uses {listed(firsts)}, which this assignment does not allow.", firsts


def mixed_reads(own: Files) -> tuple[Place, str] | None:
    """Return the first read of a line that follows a read of a word, which leaves it only Enter."""
    for source in read_all(own):
        reads = re.finditer(source.facts.reads, source.code) if source.facts.reads else ()
        for first, second in pairwise(reads):
            if first["word"] and second["rest"]:
                place = source.place(second.start())
                return place, f"Skip the rest of the line before you read more ({place})."
    return None
