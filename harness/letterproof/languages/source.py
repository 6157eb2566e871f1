"""Reading source code with tree-sitter, and what its string literals print.

A language's facts name its grammar and hold one query. Three of its captures have a meaning here:
`comment`, `literal`, and `macro`, which is code that the grammar leaves unparsed. The parser is
compiled, so an exported checker may be unable to load it. Nothing is then captured in any source.
"""

import math
import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from letterproof.languages import FACTS, Facts
from letterproof.languages.subject import CannotCheck, Place
from letterproof.model.files import Files
from letterproof.model.text import decode, encode, is_raw_byte, spliced

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

PARSER_MODULES = ("tree_sitter", *(name for facts in FACTS for name in facts.grammars))
NO_PARSER = "tree-sitter, which reads source code, does not load under this Python"
_KNOWN_CAPTURES = "comment", "literal", "macro"
_CHUNK = 256  # bytes that the parser is given at a time
# Junk, such as many unclosed comments, takes quadratic time. Real source takes a second a megabyte.
_MOST_CPU_SECONDS = 2


@dataclass(frozen=True, order=True)
class Token:
    """A stretch of a source's text."""

    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Source:
    """One file's tokens, and what its language's query captures in it. Offsets count characters."""

    def __init__(self, name: str, text: str, facts: Facts) -> None:
        self.name, self.text, self.facts = name, text, facts
        self.problem = ""  # why it could not be read, as the end of a sentence
        self.timed_out = False
        self.tokens: list[Token] = []  # without the comments; each literal is one
        self._captures: dict[str, set[Token]] = defaultdict(set)
        self._deadline = time.thread_time() + _MOST_CPU_SECONDS
        try:
            self._read(0, len(text))
        except CannotCheck as reason:
            self.problem, self.tokens = str(reason), []
            self._captures.clear()

    def captured(self, name: str) -> list[Token]:
        """Return what the query captures under this name, in order."""
        return sorted(self._captures[name])

    def place(self, offset: int) -> Place:
        """Return the file and line of an offset in the text."""
        return Place(self.name, self.text.count("\n", 0, offset) + 1)

    def readable(self) -> "Source":
        """Return this source, or raise CannotCheck if it could not be read."""
        if self.problem:
            raise CannotCheck(self.problem)
        return self

    def replaced(self, new: Mapping[Token, str]) -> str:
        """Return the text with these tokens, which must not overlap, replaced."""
        return spliced(self.text, ((token.start, token.end, new[token]) for token in sorted(new)))

    @cached_property
    def code(self) -> str:
        """The text, with spaces in the place of its comments if it could be read."""
        blanks = {token: re.sub(r"[^\n]", " ", token.text) for token in self.captured("comment")}
        return self.replaced(blanks)

    def _read(self, start: int, end: int, *, is_macro: bool = False) -> None:
        def token(node: "Node") -> Token:
            first = start + node.start_byte
            return Token(first, self.text[first : start + node.end_byte])

        text = self.text[start:end]
        # Within a macro, # is an operator, and starts no directive.
        root, captures = self._parsed(text.replace("#", " ") if is_macro else text)
        for name, nodes in captures.items():
            self._captures[name].update(map(token, nodes))
        comments, literals, macros = (set(captures.get(name, ())) for name in _KNOWN_CAPTURES)
        pending = root.children[::-1]
        while pending:
            if (node := pending.pop()).child_count and node not in literals:
                pending += node.children[::-1]
            elif node in macros and not is_macro:
                self._read(token(node).start, token(node).end, is_macro=True)
            elif node not in comments and token(node).text.strip():
                self.tokens.append(token(node))

    def _parsed(self, text: str) -> tuple["Node", dict[str, list["Node"]]]:
        if not parser_loads():
            raise CannotCheck(NO_PARSER)
        from tree_sitter import Parser, QueryCursor

        grammar, query = _grammar_and_query(self.facts)
        # With one byte for each character, the parser's offsets are ours.
        plain = re.sub(r"[^\0-\x7f]", "x", text.replace("\ufeff", "\f")).encode()
        deadline = self._deadline

        def chunk(offset: int, _: object) -> bytes:
            return plain[offset : offset + _CHUNK] if time.thread_time() < deadline else b""

        root = Parser(grammar).parse(chunk).root_node
        if time.thread_time() >= deadline:
            self.timed_out = True
            raise CannotCheck(f"{Place(self.name)} takes too long to read")
        deadline = math.inf  # the query reads text through the same function
        return root, QueryCursor(query).captures(root)


def read_all(files: Files) -> Iterator[Source]:
    """Yield the source of each of these files that is in a language that we know."""
    for name, file in files.items():
        for facts in FACTS:
            if name.endswith(facts.suffixes + facts.headers):
                yield read(name, file.content, facts)


@lru_cache(maxsize=32)
def read(name: str, content: bytes, facts: Facts) -> Source:
    """Return a file's source, read as the language that has these facts."""
    return Source(name, decode(content), facts)


@cache
def parser_loads() -> bool:
    """Return whether tree-sitter and every grammar can be imported."""
    try:
        for module in PARSER_MODULES:
            import_module(module)
    except ImportError:
        return False
    return True


@cache
def _grammar_and_query(facts: Facts) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    if not facts.grammars:
        raise CannotCheck("it does not cover this language")
    grammar = Language(import_module(facts.grammars[0]).language())
    return grammar, Query(grammar, facts.query)


# Literals

HOLE = "\ud800"  # stands for a format's field; no source or output can hold this surrogate

_ESCAPE = (
    r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{.{1,99}?\}|\r\n|[\s\S])"
)
_SPECIFIER = r"%(?:\d+\$|\(\w+\))?[-+#0,]*(?:[1-9]\d*|\*)?(?:\.[\d*]*)?[hlLjzt]{0,2}[a-zA-Z]"
_FIELD = r"\{(?:[^{}\n]|\{[^{}\n]*\})*\}"
_WIDTH = re.compile(r"^%[-+#0,]*[1-9*]|:[^.:]*[1-9{][^:]*\}$")
_ESCAPED = dict(zip("abefnrtv\\'\"?\n", [*"\a\b\x1b\f\n\r\t\v\\'\"?", ""], strict=True))
_COMPARISONS = ("==", "!=", "in")
_FORMATTERS = ("", "format", "str")  # brackets that pass their text on to the call around them


class Use(Enum):
    """What a program does with a literal, as far as its source shows."""

    PRINTED = auto()  # handed straight to a call that prints
    UNKNOWN = auto()  # stored or passed on, so it may also decide what the program does
    NOT_PRINTED = auto()


@dataclass(frozen=True)
class Character:
    """One character that a literal prints, and the stretch of source that spells it."""

    text: str
    start: int
    end: int
    has_width: bool = False  # of a hole, as in %5d or {name:>8}


@dataclass(frozen=True)
class Spelling:
    """How one literal spells its characters."""

    quote: str
    opening: int = 1  # how many characters come before its body
    closing: int = 1  # and after it
    is_raw: bool = False
    has_specifiers: bool = False  # as in %d
    has_fields: bool = False  # as in {name}
    is_character: bool = False  # it holds exactly one
    trims_lines: bool = False  # a space at the end of a line has to be written \s
    prints_utf8: bool = False  # even from source in a Western code page


@dataclass(frozen=True)
class Literal:
    """A string or character literal in a source file."""

    characters: tuple[Character, ...]
    start: int  # of its body, within the quotes
    end: int
    spelling: Spelling
    use: Use
    line: int

    @cached_property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)


def literals_of(
    source: Source, spelling_of: Callable[[str, str, Sequence[str]], Spelling]
) -> Iterator[Literal]:
    """Yield the string and character literals in order. See `Language.spelling` for the last."""
    written = set(source.captured("literal")) - set(source.captured("include"))
    line, start = 1, 0
    for token, use, call, after in _uses(source.tokens, written, source.facts):
        spelling = spelling_of(token.text, call, after)
        line += source.text.count("\n", start, token.start + spelling.opening)
        start, end = token.start + spelling.opening, token.end - spelling.closing
        found = _characters(source.text, start, end, spelling)
        if spelling.trims_lines:
            found = _without_margins(found, source.text, start, end)
        yield Literal(tuple(found), start, end, spelling, use, line)


def _uses(
    tokens: Sequence[Token], literals: Collection[Token], facts: Facts
) -> Iterator[tuple[Token, Use, str, Sequence[str]]]:
    """Yield each literal, what is done with it, the call that holds it and the next two tokens.

    Tokens tell this even where a macro keeps the parser from seeing a call.
    """
    calls: list[str] = []
    is_streaming = False
    words = ["", *(token.text for token in tokens), "", ""]
    for index, token in enumerate(tokens):
        before, word, after, next_but_one = words[index : index + 4]
        if word in ("(", "[", "{"):
            calls.append(word if word != "(" else before if before.isidentifier() else "")
        elif word in (")", "]", "}"):
            del calls[-1:]
        is_streaming = word != ";" and (is_streaming or (after == "<<" and word in facts.printers))
        if token not in literals:
            continue
        call = next((name for name in reversed(calls[-8:]) if name not in _FORMATTERS), "")
        is_whole = after != "[" and (after != "." or next_but_one.startswith("format"))
        if before in (*_COMPARISONS, "case") or after in _COMPARISONS or call in facts.non_printers:
            use = Use.NOT_PRINTED
        elif is_whole and (call in facts.printers or (is_streaming and before == "<<")):
            use = Use.PRINTED
        else:
            use = Use.UNKNOWN
        yield token, use, calls[-1] if calls else "", (after, next_but_one)


def holds_specifier(body: str) -> bool:
    """Return whether a literal looks like a format for printf."""
    return bool(re.search(f"%%|{_SPECIFIER}", body))


def _characters(source: str, start: int, end: int, spelling: Spelling) -> Iterator[Character]:
    """Yield what the body of a literal prints, with a HOLE for each field."""
    kinds = [
        *([] if spelling.is_raw else [_ESCAPE]),
        *([r"\{\{|\}\}", _FIELD] if spelling.has_fields else []),
        *(["%%", _SPECIFIER] if spelling.has_specifiers else []),
        r"\r\n|[\s\S]",
    ]
    for match in re.compile("|".join(kinds)).finditer(source, start, end):
        for text in _meaning(match[0].replace("\r\n", "\n"), spelling):
            is_western = spelling.prints_utf8 and is_raw_byte(text)
            printed = encode(text).decode("cp1252", "replace") if is_western else text
            yield Character(printed, *match.span(), text == HOLE and bool(_WIDTH.search(match[0])))


def _without_margins(
    found: Iterator[Character], source: str, start: int, end: int
) -> Iterator[Character]:
    """Drop the indentation that a text block's lines share, and the spaces at their ends."""
    lines = re.findall(r"[^\n]*\n", source[start:end] + "\n")
    telling = [line for line in lines[:-1] if line.strip()] + lines[-1:]
    indent = min(len(line) - len(line.lstrip(" \t")) for line in telling)
    dropped: set[int] = set()
    for line in lines:
        body = line.rstrip("\r\n")
        dropped.update(range(start, start + min(indent, len(body))))
        dropped.update(range(start + len(body.rstrip(" \t")), start + len(body)))
        start += len(line)
    return (character for character in found if character.start not in dropped)


def _meaning(written: str, spelling: Spelling) -> str:
    if len(written) == 1 or written in ("%%", "{{", "}}"):
        return written[0]
    if written[0] != "\\":
        return "\n" if written == "%n" else HOLE
    kind = written[1]
    with suppress(ValueError, KeyError, OverflowError):
        if kind in "01234567":
            return chr(int(written[1:], 8))
        if kind in "xuU":
            return chr(int(written[2:], 16))
        if kind == "N":
            return unicodedata.lookup(written[3:-1])
    return " " if kind == "s" and spelling.trims_lines else _ESCAPED.get(kind, written)


def rewritten(source: str, literal: Literal, text: str) -> str | None:
    """Return the source with a literal that prints `text`. Each line keeps its number.

    None if this kind of literal cannot spell it.
    """
    spelling, old = literal.spelling, literal.characters
    if spelling.is_character and len(text) != 1:
        body = _spelled(text, Spelling('"'))
        return f'{source[: literal.start - 1]}"{body}"{source[literal.end + 1 :]}'
    for start, end, new_start, new_end in reversed(list(_changes(literal.text, text))):
        if start < end:
            left, right = old[start].start, old[end - 1].end
        elif start and old[start - 1].text != "\n":
            left = right = old[start - 1].end
        else:
            left = right = old[start].start if start < len(old) else literal.end
        new = _spelled(text[new_start:new_end], spelling)
        if spelling.trims_lines and text[new_end : new_end + 1] in ("", "\n") and new.endswith(" "):
            new = new[:-1] + "\\s"
        new += "".join(f"\\{ending}" for ending in re.findall(r"\r?\n", source[left:right]))
        if spelling.is_raw and new != text[new_start:new_end]:
            return None
        source = source[:left] + new + source[right:]
    return source


def _changes(old: str, new: str) -> Iterator[tuple[int, int, int, int]]:
    """Yield each stretch that differs, as its range in both. No hole is in one."""
    old_at = new_at = 0
    for before, after in zip(old.split(HOLE), new.split(HOLE), strict=True):
        if before != after:
            for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
                if tag != "equal":
                    yield old_at + a, old_at + b, new_at + c, new_at + d
        old_at, new_at = old_at + len(before) + 1, new_at + len(after) + 1


def _spelled(text: str, spelling: Spelling) -> str:
    escapes = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\"}
    escapes[spelling.quote] = f"\\{spelling.quote}"
    escapes |= {"%": "%%"} if spelling.has_specifiers else {}
    escapes |= {"{": "{{", "}": "}}"} if spelling.has_fields else {}
    return "".join(
        escapes.get(c) or (f"\\{ord(c) & 0xFF:03o}" if c < " " or is_raw_byte(c) else c)
        for c in text
    )
