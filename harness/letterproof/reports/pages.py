"""HTML: documents, source, and the templates that every page is made from."""

import html
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from letterproof.model.results import Fingerprinted, Grade, Hint, ProgramResult, Result, marked
from letterproof.model.text import counted, decode, encode, escape_controls, shorten
from letterproof.reports import report
from letterproof.reports.document import Block, Finding, Heading, Line, Paragraph, Preformatted
from letterproof.reports.excerpt import edits_diff, legend, mending_diff
from letterproof.reports.feedback import for_student, hidden_outcomes, without_hidden

# Markdown and course systems drop classes, but keep these tags.
_TAGS = {"": "{}", "typed": "<b>{}</b>", "blank": "<var>{}</var>", "faint": "<i>{}</i>"}
# A colon is a sign only where it could start a link or an emoji.
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]#|~$@]|:(?=\S)")
MOST_LINES = 3000
_LONGEST_LINE = 500


def render(template: str, **values: object) -> Iterator[str]:
    """Yield the pieces of the page that a template makes."""
    return environment().get_template("base.html").generate(values, template=template)


@cache
def environment(*packages: str) -> Environment:
    """Return the Jinja environment of these templates, with those of any other packages."""
    made = Environment(
        loader=ChoiceLoader([PackageLoader(each) for each in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = counted, shorten, report.decimal, report.amount, report.amount_style, report.item_note
    functions = report.sections, report.shown_items, other_notes, edits_diff, mending_diff, legend
    made.filters.update({each.__name__: each for each in filters})
    made.filters.update(html=as_html, rows=_rows, paragraphs=_paragraphs)
    made.filters["url"] = lambda path: quote(encode(path))
    made.filters["editable"] = lambda text: escape(escape_controls(text, keep="\n\t"))
    made.globals.update({each.__name__: each for each in functions})
    made.globals.update(STUDENT_PAGE=report.STUDENT_PAGE, STAFF_PAGE=report.STAFF_PAGE)
    return made


def _finalize(value: object) -> object:
    """Spell out the controls and raw bytes in a value, which HTML escaping leaves alone."""
    return escape_controls(value) if type(value) is str else value  # Markup is a subclass


def _paragraphs(text: str) -> Markup:
    """Return what a person wrote as HTML, with its line breaks."""
    return Markup("<br>").join(map(escape_controls, text.splitlines()))


@dataclass(frozen=True)
class Source:
    """One of a student's files, as a page shows it."""

    name: str
    lines: Sequence[str]
    more_lines: int = 0  # those left out
    built_as: str = ""  # PART/FILE, by which hints know a misnamed file
    anchor: str = ""  # on a page, line 7 is at ANCHOR-7
    notes: dict[int, list[Hint]] = field(default_factory=dict)  # hints, and staff's comments
    matched: Container[int] = ()  # the lines that another student has too


Pane = Sequence[Source]


def source_of(name: str, content: bytes, built_as: str = "") -> Source:
    text = decode(content).replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    lines = text.removesuffix("\n").split("\n")
    kept = (line[: _LONGEST_LINE + 1].expandtabs(4) for line in lines[:MOST_LINES])
    shown = [shorten(line, _LONGEST_LINE) for line in kept]
    return Source(name, shown, len(lines) - len(shown), built_as)


def notes_of(program: ProgramResult) -> list[Hint]:
    """Return every hint that names a line, once."""
    first: dict[object, Hint] = {}
    shown = (program.build, *program.rules, *program.cases, *(e.case for e in program.evidence))
    for hints in (each.hints for each in shown if each):
        what = " ".join(hint.text for hint in hints if not hint.line)
        for hint in marked(hints):
            text = what if what and hint.kind == "printed-at" else hint.text
            first.setdefault((hint.file, hint.line, hint.kind), replace(hint, text=text))
    return list(first.values())


def listings(sources: Sequence[Source], result: Result) -> list[Source]:
    """Return each source with its anchor, and with the hints and comments on its lines."""
    found = [replace(each, anchor=f"file{n}", notes={}) for n, each in enumerate(sources, 1)]
    notes = [(hint, program.part) for program in result.programs for hint in notes_of(program)]
    notes += [(Hint("comment", each.text, each.file, each.line), "") for each in result.comments]
    named = {name: each for each in found for name in (each.name, each.built_as) if name}
    for note, part in notes:
        listing = named.get(report.path_of(note.file, part, named))
        if listing and 0 < note.line <= len(listing.lines):
            listing.notes.setdefault(note.line, []).append(note)
    return found


def as_html(blocks: Iterable[Block]) -> Markup:
    """Draw blocks as HTML."""
    return Markup("\n".join(filter(None, map(_block_html, blocks))))


def _block_html(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{_escaped(text)}</h{level}>"
        case Paragraph(text, about=Hint()):
            quoted = Preformatted(list(block.code(_LONGEST_LINE)), "code")
            return f"<p>{_escaped(text)}</p>{as_html([quoted])}"
        case Paragraph(text, style) if text:
            opening = f'<p class="{style}">' if style else "<p>"
            return f"{opening}{_escaped(text)}</p>"
        case Preformatted(lines, "") if any(lines):
            # A newline straight after the tag is dropped, so the program's own first one is kept.
            return "<pre>\n" + "\n".join(map(_spans_html, lines)) + "</pre>"
        case Preformatted(lines, kind) if any(lines):
            return f'<div class="lines {kind}">{_rows(lines)}</div>'
        case Finding(label, title, body):
            mark = label and f'<span class="mark {label.lower()}">{label}</span> '
            inside = as_html(body)
            return f'<article class="failure"><h3>{mark}{_escaped(title)}</h3>\n{inside}</article>'
    return ""


def _rows(lines: Iterable[Line]) -> Markup:
    return Markup("".join(f"<div>{_spans_html(line)}</div>\n" for line in lines))


def _spans_html(line: Line) -> str:
    drawn = ""
    for style, text in line:
        tag = _TAGS.get(style, '<span class="{style}">{}</span>')
        text = html.escape(escape_controls(text, keep="\n\t"), quote=False)
        drawn += tag.format(text, style=style) if text else ""
    return drawn


def _escaped(text: str) -> str:
    return str(escape(escape_controls(text)))


def as_markdown(blocks: Iterable[Block]) -> str:
    """Draw blocks as Markdown. Preformatted text is HTML, since a fence cannot hold bold text."""

    def draw(block: Block) -> str:
        if not isinstance(block, Heading | Paragraph):
            return as_html([block])
        text = html.escape(escape_controls(block.text), quote=False)
        text = _MARKDOWN_SIGN.sub(r"\\\g<0>", text)
        return f"{'#' * block.level} {text}" if isinstance(block, Heading) else text

    return "\n\n".join(map(draw, blocks)) + "\n"


def other_notes(result: Result) -> list[str]:
    """Return the notes that a page shows neither in the table of points nor as staff's own."""
    in_table = {item.note for item in report.shown_items(result)}
    return [n for n in report.all_notes(replace(result, staff_note="")) if n not in in_table]


def feedback_page(grade: Grade, name: str, sources: Callable[[], Sequence[Source]]) -> str:
    """Return feedback/NAME.html. `sources` is slow, so a clean pass does not call it."""
    redacted = for_student(grade.result)
    result = without_hidden(redacted)
    is_clean = result.passed_all and not (result.comments or any(map(notes_of, result.programs)))
    listed = [] if is_clean else listings(sources(), result)
    grade, hidden = replace(grade, result=result), hidden_outcomes(redacted)
    return "".join(render("feedback.html", name=name, grade=grade, hidden=hidden, listings=listed))


def panes(one: Sequence[Fingerprinted], other: Sequence[Fingerprinted]) -> tuple[Pane, Pane]:
    """Return, for each of two students, the files that share anything with the other's."""
    return list(_pane(one, other)), list(_pane(other, one))


def _pane(own: Sequence[Fingerprinted], other: Sequence[Fingerprinted]) -> Iterator[Source]:
    theirs = {passage for file in other for passage, _, _ in file.passages}
    for file in own:
        spans = (range(first, last + 1) for each, first, last in file.passages if each in theirs)
        if matched := set[int]().union(*spans):
            yield replace(source_of(file.name, encode(file.text)), matched=matched)
