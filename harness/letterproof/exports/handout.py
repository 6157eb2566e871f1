"""`export handout`: sample runs and messages, made from the cases that grade."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice, starmap, zip_longest
from pathlib import Path

from letterproof.channels import channel_of
from letterproof.explain.shrinking import cover
from letterproof.languages import HEADER_SUFFIXES, SOURCE_SUFFIXES
from letterproof.model.assignment import Allowance, Forgivable, Suite, free_wording
from letterproof.model.errors import InputError
from letterproof.model.files import shown, write_whole
from letterproof.model.results import Turn, grouped
from letterproof.model.text import NUMBER, decode, escape_controls, spell
from letterproof.model.transcript import End, Step, Template, Transcript
from letterproof.reports import pages
from letterproof.reports.document import (
    Block,
    Heading,
    Line,
    Paragraph,
    Preformatted,
    as_text,
    lay_out,
)
from letterproof.reports.excerpt import legend, with_spaces_shown
from letterproof.runner.cases import play_case
from letterproof.score.free_wording import Phrasing
from letterproof.score.matching import accepts, with_examples
from letterproof.submission.own_program import own_program
from letterproof.suite.discovery import select_cases

MOST_RUNS = 8
_RUNS_WITHOUT_MESSAGES = 3
_COST_OF_A_RUN = 10  # in lines; without it, many tiny runs would beat a few whole ones
_PRINTED = ("output", "blank", "stderr")
_TYPED = ("input", "piped")
_NUMBER_OR_WORD = re.compile(rf"{NUMBER}|[^\W\d]+")

PrintedLine = tuple[Turn, ...]
Message = list[PrintedLine]  # the lines that have one shape
Shape = tuple[str, ...]  # a line, less its numbers and the words that were typed
ORIGIN = "letterproof made this from the cases that your program is graded by."
_QUOTES = {"typed": "«»", "blank": "‹›"}  # noqa: RUF001
_OF_WORDS = {Forgivable.WORDING, Forgivable.PROMPTS, Forgivable.PHRASING, Forgivable.SLIPS}
_LABELS = {"piped": "Standard input:", "stderr": "Standard error:"}


def _with_examples(part: Suite) -> Iterator[Transcript]:
    """Yield each case, with what the sample prints for its templates."""

    def as_printed(step: Step, reply: bytes | None) -> Step:
        if reply is not None and isinstance(step.output, Template) and accepts(step.output, reply):
            return replace(step, output=with_examples(step.output, reply))
        return step

    varying = [c for c in part.transcripts if any(type(s.output) is Template for s in c.steps)]
    with own_program(part) if varying and part.assignment.has_own_program else nullcontext() as own:
        for case in part.transcripts:
            played = play_case(own.runner, own.program, case) if own and case in varying else None
            replies = played.recording.replies if played and played.recording else ()
            steps = zip_longest(case.steps, replies[case.opens_silently :])
            yield replace(case, steps=tuple(starmap(as_printed, steps)))


def messages_of(cases: Iterable[Transcript]) -> list[Message]:
    """Return the messages in order of appearance, with drawings and bare numbers last."""
    shapes = _shapes(cases)
    examples = grouped(shapes, shapes.get)
    return [examples[shape] for shape in sorted(examples, key=_has_words, reverse=True)]


def covering(cases: Sequence[Transcript], most: int | None = MOST_RUNS) -> list[Transcript]:
    """Choose short cases that between them print every message, if `most` can."""
    if not (shapes := _shapes(cases)):
        return sorted(cases, key=_length)[:_RUNS_WITHOUT_MESSAGES]
    shown = [frozenset(shapes[line] for line in _lines(case)) for case in cases]
    costs = [_COST_OF_A_RUN + _length(case) for case in cases]

    def worth(number: int, new: frozenset[Shape]) -> tuple[float, float]:
        # A board has so many different rows that they would crowd out the sentences.
        return sum(map(_has_words, new)) / costs[number], len(new) / costs[number]

    chosen = dict(islice(cover(enumerate(shown), worth), most))
    return [cases[number] for number in sorted(chosen)]


def _has_words(shape: Shape) -> bool:
    return bool(re.search(r"[^\W\d]{2}", "".join(shape)))


def _length(case: Transcript) -> int:
    return len(case.steps) + sum(t.text.count("\n") for t in channel_of(case).sample_run(case))


def _shapes(cases: Iterable[Transcript]) -> dict[PrintedLine, Shape]:
    """Return each line's shape. A word varies if every case that prints the line types it."""
    typed_before: dict[PrintedLine, set[str]] = {}
    for case in cases:
        turns = channel_of(case).sample_run(case)
        given = " ".join([*case.args, *(turn.text for turn in turns if turn.kind in _TYPED)])
        words = set(_NUMBER_OR_WORD.findall(given))
        for line in _lines(case):
            typed_before[line] = typed_before.get(line, words) & words
    return {line: _shape(line, words) for line, words in typed_before.items()}


def _shape(line: PrintedLine, typed: set[str]) -> Shape:
    def general(found: re.Match[str]) -> str:
        return "\0" if found[0][0].isdigit() or found[0] in typed else found[0]

    texts = (_NUMBER_OR_WORD.sub(general, turn.text) for turn in line)
    return tuple(re.sub(r"(?<!\0)-?\0(?: -?\0)*", "\0", text) for text in texts)


def _lines(case: Transcript) -> list[PrintedLine]:
    """Return the lines that a case prints, with newlines. A prompt ends at the input."""
    if channel_of(case).shows_screens:  # its rows are not printed as they stand
        return []
    lines: list[PrintedLine] = [()]
    for turn in channel_of(case).sample_run(case):
        if turn.kind not in _PRINTED:
            lines.append(())
            continue
        for piece in re.findall(r"[^\n]*\n|[^\n]+", turn.text):
            lines[-1] += (Turn(piece, "blank" if turn.kind == "blank" else "output"),)
            lines += [()] if piece.endswith("\n") else []
    return [line for line in lines if any(turn.text != "\n" for turn in line)]


def handout(suite: Suite, named: Sequence[str], is_plain: bool) -> Iterator[Block | str]:
    """Yield the blocks for a suite with no hidden case. Plain text has no bold and no italics."""
    quoted = (f"between {' and '.join(marks)}" for marks in _QUOTES.values())
    typed_is, free_is = quoted if is_plain else ("in bold", "in italics")
    yield Heading(1, f"{suite.assignment.name}: sample runs")
    yield f"{ORIGIN} What is typed is {typed_is}; your program prints the rest."
    turns = (turn for case in suite.transcripts for turn in channel_of(case).sample_run(case))
    if any(turn.kind == "blank" for turn in turns):
        yield f"Text {free_is} is an example, and yours may differ."
    level = 3 if suite.assignment.parts else 2
    for part in suite.programs:
        if suite.assignment.parts:
            yield Heading(2, part.assignment.name)
        cases = part.transcripts
        leniency, provided = part.assignment.leniency, part.assignment.provide
        everywhere = [a for a in leniency if all(a in free_wording(leniency, c) for c in cases)]
        yield from _freedoms(everywhere, cases)
        if part.assignment.seed is not None:
            yield "Draw random numbers with the calls that the assignment names, in that order."
        costless = (a.name for a in leniency if not a.deduction and a.kind not in _OF_WORDS)
        if names := ", ".join(costless):
            yield f"These differences cost nothing: {names}."
        # Where wording is free or code is provided, a line may not be the student's to print.
        has_code = any(name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES) for name in provided)
        is_listed = not has_code and not any(free_wording(leniency, case) for case in cases)
        chosen = [case for name in dict.fromkeys(named) for case in cases if case.name == name]
        for case in chosen if named else covering(cases, MOST_RUNS if is_listed else None):
            yield Heading(level, case.name)
            yield from _run(case)
            own = [each for each in free_wording(leniency, case) if each not in everywhere]
            yield from (f"For a run like this one: {text}" for text in _freedoms(own, cases))
        if is_listed and (messages := messages_of(cases)):
            yield Heading(level, "Every message")
            yield from _messages(messages)


def _freedoms(free: Sequence[Allowance], cases: Sequence[Transcript]) -> Iterator[str]:
    """Say what is free. A keyword that none of these cases has stays secret."""
    if any(each.kind is Forgivable.PROMPTS for each in free):
        yield "You may ask for input in any words, or in none."
    if any(each.kind is Forgivable.PHRASING for each in free):
        phrasing = Phrasing(tuple(word for each in free for word in each.keywords))
        texts = (turn.text for case in cases for turn in channel_of(case).sample_run(case))
        words = sorted({str(item.value) for text in texts for item in phrasing.keywords_in(text)})
        counts = "the numbers" + (f" and these words: {', '.join(words)}" if words else "")
        yield (
            f"Answer in your own words. All that counts is {counts}. Print those that are due, in"
            " order, and no others. You may repeat what was typed."
        )


def _run(case: Transcript) -> Iterator[Block | str]:
    channel = channel_of(case)
    if case.args:
        yield "The command-line arguments:"
        yield Preformatted([[("typed", escape_controls(shlex.join(case.args)))]])
    for name, content in case.files.items():
        yield from _file(f"The file {name} holds:", content)
    turns = channel.sample_run(case)
    labels = {**_LABELS, "output": "The run:" if case.args or case.files else ""}
    if any(turn.kind in _LABELS for turn in turns):
        labels["output"] = "Standard output:"
    for kind in ("piped", "output", "stderr"):
        if shown := [t for t in turns if (t.kind if t.kind in _LABELS else "output") == kind]:
            yield from filter(None, [labels[kind]])
            yield Preformatted([[span for turn in shown for span in _spans(turn)]])
    if case.end is End.WAITS and not channel.is_stopped:
        yield "Here the program waits for more input."
    if case.status is not None:
        yield f"The program exits with status {case.status}."
    for name, content in case.creates.items():
        yield from _file(f"Afterwards, the file {name} holds:", content)


def _file(caption: str, content: bytes) -> list[Block | str]:
    return [caption, Preformatted([_spans(Turn(decode(content)))])]


def _spans(turn: Turn) -> Line:
    text = escape_controls(turn.text, keep="\n\t")
    match turn.kind:
        case "input":
            return [("typed", text) if text else ("faint", "(Enter)"), ("", "\n")]
        case "eof":
            return [("typed", "(Ctrl-D)"), ("", "\n")]
        case "keys":
            keys = escape_controls(turn.text)
            return [("faint", "(press "), ("typed", keys), ("faint", ")"), ("", "\n")]
        case "piped":
            return [("typed", text)]
        case "pattern":
            return [("faint", f"(text that matches {text})")]
    return [("blank" if turn.kind == "blank" else "", text)]


def _messages(messages: Sequence[Message]) -> Iterator[Block | str]:
    spans: Line = []
    for first, *others in messages:
        for turn in first:
            blank = "blank", escape_controls(turn.text.rstrip("\n"))
            spans.append(blank if turn.kind == "blank" else ("", with_spaces_shown(turn.text)))
        spans += [("faint", "   (for example)" if others else ""), ("", "\n")]
    marks = f" Here {legend([spans])}." if legend([spans]) else ""
    yield f"Print each one letter for letter.{marks} In an example, numbers or typed words vary."
    yield Preformatted([spans])


def _text(blocks: Sequence[Block]) -> str:
    """Draw the blocks as plain text, in which only quotation marks can show what is typed."""

    def quoted(style: str, text: str) -> str:
        text = re.sub(f"[{''.join(_QUOTES.values())}]", lambda mark: spell(mark[0]), text)
        return re.sub(r"[^\n]+", r"\g<0>".join(_QUOTES[style]), text) if style in _QUOTES else text

    def indented(block: Block) -> Block:
        if not isinstance(block, Preformatted):
            return block
        text = "".join(quoted(*span) for line in block.lines for span in line)
        rows = text.removesuffix("\n").split("\n")
        return Preformatted([[("", row and f"    {row.expandtabs()}")] for row in rows])

    return "\n".join(as_text(lay_out([indented(block)], 80)) for block in blocks)


_FORMATS: dict[str, Callable[[Sequence[Block]], str]] = {
    ".md": pages.as_markdown,
    ".html": lambda blocks: "".join(pages.render("handout.html", blocks=blocks)),
    ".txt": _text,
}


def export_handout(suite: Suite, out: Path, named: Sequence[str]) -> None:
    """Write a handout of the named cases, or of a chosen few. No hidden case goes in."""
    if not (draw := _FORMATS.get(out.suffix.lower())):
        raise InputError(f"{shown(out)} names no format", "End it with .md, .html or .txt.")
    is_inside = out.resolve().is_relative_to(suite.assignment.folder.resolve())
    if is_inside and out.is_file() and ORIGIN.encode() not in out.read_bytes():
        raise InputError(
            f"{shown(out)} is not from an earlier export, and would be lost",
            f"Name another file, such as handout-runs{out.suffix}.",
        )
    for case in select_cases(suite, named).transcripts if named else ():
        if case.hidden:
            raise InputError(f'the case "{case.name}" is hidden', "Name only visible cases.")
    cases = [c for c in suite.transcripts if not c.hidden and (c.graded or c.name in named)]
    if not cases:
        raise InputError("no graded case is visible", 'Record one, or remove "hidden: true".')
    visible = replace(suite, transcripts=tuple(cases))
    filled = (case for part in visible.programs for case in _with_examples(part))
    said = handout(replace(suite, transcripts=tuple(filled)), named, draw is _text)
    blocks = [Paragraph(each, indent=0) if isinstance(each, str) else each for each in said]
    write_whole(out, draw(blocks).encode())
