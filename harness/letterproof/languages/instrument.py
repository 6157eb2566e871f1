"""Adding calls to source, so that the program reports the events of events.py as it runs.

A traced build times its statements and marks its prints. A probed build logs what it reaches, tests
and reads, and can act as its simplest mutants. A switched build can also act as other edits.
"""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice, pairwise
from typing import Any

from tree_sitter import Node

from letterproof.languages.edits import (
    BRACKETED,
    Edit,
    EditKind,
    Grammar,
    ancestors,
    descendants,
    edits,
    further_edits,
    parts_of,
    text_of,
)
from letterproof.languages.events import (
    MOST_SITES,
    TRACING,
    WHEN,
    Form,
    Probed,
    Relation,
    Role,
    Site,
    Survey,
    Token,
    Traced,
    case_bit,
    with_setting,
)
from letterproof.languages.source import read_all
from letterproof.languages.subject import Place, Prepared, Subject
from letterproof.model.files import File, Files
from letterproof.model.text import decode, encode, spliced
from letterproof.sandbox.program import Program

__all__ = ["Edit", "edits"]  # for those who build each mutant by itself

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "in", "not in")
_CONNECTIVES = ("&&", "||", "and", "or", "!", "not")
_CONSTANT = re.compile(r"-?[\d.]+\w*|'.+'|\".*\"|([\w.]+\.)?[A-Z][A-Z_\d]+")
_PRINTS = re.compile(r"\b(f?print\w*|f?puts|putchar|cout|cerr|perror|fflush|flush|sleep|system)\b")
_IGNORES_CASE = re.compile(r"(?i)(to_?|\.)(lower|upper)|casefold|ignorecase|casecmp")
_AT_BOUNDARY = case_bit(False, Relation.EQUAL) | case_bit(True, Relation.EQUAL)
_BOTH = (False, True)

# The code that goes before a node, as a format, and the code that goes after it.
Wrapper = tuple[str, str]
Copies = list[tuple[int, str]]  # of some code, each with an edit, after the edit's number


class Instrumenter(ABC):
    """How one language is mutated, probed and traced."""

    grammar: Grammar
    suffixes: tuple[str, ...]
    runtime: str  # what the name of each of its functions starts with
    test: Wrapper  # takes the site
    operand: Wrapper  # takes the slot
    forgetting: Wrapper  # takes the site, and the variable that the statement adds to
    nudge: Wrapper  # for a product or a quotient
    marking: Wrapper  # takes the number of a print
    prints: str  # a pattern for the code that does
    bare_operands: tuple[str, ...] = ()  # they count as 0, and would change type in a probe
    blocks: tuple[str, ...] = ()  # the types whose children are statements
    arms: tuple[str, ...]  # the types of a switch's cases and of an exception's handlers

    def probed(self, subject: Subject) -> Probed | None:
        """Build the program with every probe, or else with fewer. Return None if neither builds."""
        if not self.can_build(subject):
            return None
        own, provided = self.sources(subject), subject.assignment.provide
        helpers = {name: file for name, file in provided.items() if name.endswith(self.suffixes)}
        attempts = [({**own, **helpers}, False)] if helpers else []
        for sources, is_light in (*attempts, (own, False), (own, True)):
            sites: list[Site] = []
            try:
                walks = [Walk(self, n, sources, sites, is_light, n in helpers) for n in sources]
            except RecursionError:
                return None
            if sites and (program := self.build_probed(subject, edited := results(walks))):
                wider = self.build_wider(subject, edited)
                moves = (-1, 1) if any(walk.nudges for walk in walks) else (0,) if wider else ()
                rivals = tuple(with_setting(wider or program, cases=move) for move in moves)
                return Probed(with_setting(program), _survey(self.grammar, walks, sites), rivals)
        return None

    def can_build(self, subject: Subject) -> bool:
        """Return whether the program's build can be given the runtime."""
        return bool(subject.prepared.compilations)

    def build_wider(self, subject: Subject, edited: Files) -> Program | None:
        """Build the probed sources with more precise numbers, if they have imprecise ones."""
        return None

    def traced(self, subject: Subject) -> Traced | None:
        """Build the program so that it times its statements and marks its prints."""
        if not self.can_build(subject):
            return None
        provided = (each.captured("defined") for each in read_all(subject.assignment.provide))
        helpers = (rf"\b{re.escape(name.text)}\b" for names in provided for name in names)
        prints = re.compile("|".join((self.prints, *helpers)))
        rewrites = [Rewrite(self.grammar, *each) for each in self.sources(subject).items()]
        places: dict[int, Place] = {}
        for rewrite in rewrites:
            every = descendants(rewrite.root, self.can_be_probed, self.grammar.strings)
            for node in reversed([*every]):  # the inner ones first
                number = len(places) + 1
                if number < MOST_SITES // 2 and self._trace(rewrite, node, number, prints):
                    places[number] = rewrite.place(node)
        program = self.build_with_runtime(subject, results(rewrites)).program
        program = program and replace(program, warm_start=None).with_variables({TRACING: "1"})
        return Traced(program, places) if program else None

    def _trace(self, rewrite: "Rewrite", node: Node, number: int, prints: re.Pattern[str]) -> bool:
        """Add the calls that the node needs, and return whether there are any."""
        printer, marking = self.printer(node)
        if printer := printer if prints.search(text_of(printer)) else None:
            rewrite.wrap(printer, marking, number)
        is_loop = node.child_count and node.children[0].type in ("for", "while", "do")
        if body := node.child_by_field_name("body") if is_loop else None:
            self.precede(rewrite, body, f"{self.runtime}at({2 * number + 1})")
        if starts := (body or self.is_statement(node)) and self.stands_alone(node):
            self.precede(rewrite, node, f"{self.runtime}at({2 * number})")
        return bool(printer or body or starts)

    def printer(self, node: Node) -> tuple[Node | None, Wrapper]:
        """Return the code to mark, if the node is of a kind that could print, and its marks."""
        is_simple = node.type == "expression_statement" and self.is_statement(node)
        return node if is_simple else None, self.marking

    def sources(self, subject: Subject) -> Files:
        """Return the student's files that are rewritten."""
        return subject.own_sources(self.suffixes)

    def build_probed(self, subject: Subject, edited: Files) -> Program | None:
        """Build the probed sources, with any checks for undefined behaviour."""
        return self.build_with_runtime(subject, edited).program

    def switching(self, walk: "Walk", holder: Node, site: int, copies: Copies) -> Wrapper:
        """Return the code around a statement or a value that runs a chosen copy in its place."""
        call, own = self.runtime, text_of(holder)
        if holder.type in self.grammar.statements:
            arms = "".join(f"\nif ({call}chosen({n})) {{ {text} }} else" for n, text in copies)
            return f"{{ if (!{call}reach({site})) {{{arms}\n{{ {own} }} }} else {{ ", " } }"
        test = "!!" if holder.parent and holder == self.grammar.condition_of(holder.parent) else ""
        arms = "".join(f"\n{call}chosen({n}) ? {test}({text}) :" for n, text in copies)
        return f"(!{call}reach({site}) ? ({arms}\n{test}({own})) : {test}(", "))"

    @abstractmethod
    def may_try(self, edit: Edit, holder: Node, walk: "Walk") -> bool:
        """Return False if a copy of the holder with this edit is likely to spoil the build."""

    @abstractmethod
    def build_with_runtime(self, subject: Subject, edited: Files) -> Prepared:
        """Build the probed sources with the runtime that they call."""

    @abstractmethod
    def is_left_alone(self, node: Node) -> bool:
        """Return whether a probe within the node would not compile."""

    @abstractmethod
    def probe_parts(self, node: Node, walk: "Walk") -> None:
        """Visit the node's parts, and probe it if it reads, converts a text or compares two."""

    @abstractmethod
    def is_statement(self, node: Node) -> bool:
        """Return whether the node is a statement before which another can go."""

    @abstractmethod
    def can_be_skipped(self, statement: Node, walk: "Walk") -> bool:
        """Return whether the statement has an effect, and the program builds without it."""

    def can_be_probed(self, node: Node) -> bool:
        """Return whether calls may be added within the node."""
        return not node.is_error and self.grammar.is_code(node) and not self.is_left_alone(node)

    def precede(self, rewrite: "Rewrite", node: Node, call: str, *, is_test: bool = False) -> None:
        """Put a call before a statement. With `is_test`, it says whether the statement runs."""
        if is_test:
            rewrite.wrap(node, ("{{ if ({}) ", " }"), call)
        elif self.declares(node):
            rewrite.wrap(node, ("{}; ", ""), call)
        else:  # it may be another's whole body
            rewrite.wrap(node, ("{{ {}; ", " }"), call)

    def declares(self, statement: Node) -> bool:
        """Return whether braces around the statement could end the scope of a name."""
        return statement.type.endswith("declaration")

    def stands_alone(self, node: Node) -> bool:
        """Return whether several statements can take its place, unlike the first part of a for."""
        if not (parent := node.parent) or parent.type.endswith("expression"):
            return False
        bodies = map(parent.child_by_field_name, ("body", "consequence", "alternative"))
        return parent.type in self.blocks or node in bodies

    def switch(self, node: Node) -> tuple[Node, list[Node]] | None:
        """Return what a switch looks at and its labels, or None for any other node."""
        return None


class Rewrite:
    """One parsed file, and the code that is to be added to it."""

    def __init__(self, grammar: Grammar, name: str, file: File) -> None:
        self.name, self.file = name, file
        # Junk could hold the parser for minutes, so what cannot be read in time counts as empty.
        is_readable = any(not source.problem for source in read_all({name: file}))
        self.root = grammar.parse(name, file.content if is_readable else b"")
        self.before: dict[int, str] = defaultdict(str)
        self.after: dict[int, str] = defaultdict(str)

    def place(self, node: Node) -> Place:
        """Return the line at which the node starts."""
        return Place(self.name, node.start_point[0] + 1)

    def wrap(self, node: Node, wrapper: Wrapper, *values: object) -> None:
        """Add code around the node, outside any that was added there before."""
        self.before[node.start_byte] = wrapper[0].format(*values) + self.before[node.start_byte]
        self.after[node.end_byte] += wrapper[1]


def results(rewrites: Iterable[Rewrite]) -> Files:
    """Return the files by name, with all that was added to each."""
    files = {}
    for each in rewrites:
        places = sorted({*each.before, *each.after})
        added = ((at, at, encode(each.after[at] + each.before[at])) for at in places)
        files[each.name] = replace(each.file, content=spliced(each.file.content, added))
    return files


def without(names: Collection[str], program: Program | None) -> Program | None:
    """Return the program without these files of ours, which only its build needed."""
    return program and replace(
        program, files={name: file for name, file in program.files.items() if name not in names}
    )


# Probing


class Walk(Rewrite):
    """A walk that puts probes into one file, and appends their sites to the program's list."""

    def __init__(
        self,
        language: Instrumenter,
        name: str,
        sources: Files,
        sites: list[Site],
        is_light: bool,
        is_provided: bool = False,
    ) -> None:
        super().__init__(language.grammar, name, sources[name])
        self.sources = sources
        self.is_light = is_light  # operands are left alone, and no statement can be skipped
        self._is_provided = is_provided  # so only what it does with input is probed
        self._language, self._sites = language, sites
        self._conditions: dict[int, Collection[bool]] = {}  # by id: what mutants force each to
        self.mutants: list[tuple[int, int]] = []  # the SITE and CASES of each
        self._arms: set[Node] = set()  # the first statement of each
        self._last_read = -1  # where it starts
        self.nudges = False
        self.visit(self.root)

    def visit(self, node: Node) -> None:
        """Probe the node and all within it."""
        language, grammar = self._language, self._language.grammar
        if len(self._sites) > MOST_SITES - 100 or not language.can_be_probed(node):
            return
        if self._is_provided:
            language.probe_parts(node, self)
            return
        if node.type in language.arms:
            self._arms.update(islice(filter(language.is_statement, descendants(node)), 1))
        if node.type in grammar.branches + grammar.loops:
            # Any case catches an endless loop, and slowly.
            forced = (False,) if node.type in grammar.loops else _BOTH
            self._note_conditions(grammar.condition_of(node), forced)
        operators = [child.type for child in node.children if not child.is_named]
        if node.type in grammar.operations and operators and operators[0] in _COMPARISONS:
            self._probe_comparison(node, operators)
            return
        language.probe_parts(node, self)
        self.probe_product(node, language.nudge)
        if not self.is_light and node.type == "expression_statement":
            self._probe_addition(node)
        if node.id in self._conditions:
            self.wrap(node, language.test, self._add_test(node))
        elif language.is_statement(node):
            self._probe_statement(node)

    def visit_parts(self, node: Node) -> None:
        """Probe all that is within the node."""
        for child in node.named_children:
            self.visit(child)

    def add(self, role: Role, node: Node, **facts: Any) -> int:
        """Add a site, and return its number."""
        self._sites.append(Site(role, self.place(node), **{"code": text_of(node)[:200], **facts}))
        return len(self._sites) - 1

    def add_read(self, node: Node, form: Form, *, returns_it: bool) -> int:
        """Add a read's site, and return its number."""
        if returns_it and node.parent and node.parent.type == "expression_statement":
            form = (Token.ENTER,) if form[0] in (Token.LETTER, Token.LINE) else form
        self._last_read = max(self._last_read, node.start_byte)
        return self.add(Role.READ, node, form=form)

    def _probe_statement(self, node: Node) -> None:
        language = self._language
        prints = node.type == "expression_statement" and bool(_PRINTS.search(text_of(node)))
        facts: dict[str, Any] = {"prints": prints, "is_arm": node in self._arms}
        if switch := language.switch(node):
            labels = tuple(text_of(label).strip("'\"") for label in switch[1])
            facts |= {"code": text_of(switch[0]).strip("() "), "labels": labels}
        site = self.add(Role.STATEMENT, node, **facts)
        # Any case catches a missing read or print, so those are not worth a run as mutants.
        is_kept = prints or self._last_read >= node.start_byte or self.is_light
        if skips := not is_kept and language.can_be_skipped(node, self):
            self.mutants.append((site, WHEN[True]))
        language.precede(self, node, f"{language.runtime}reach({site})", is_test=skips)

    def probe_operands(
        self, node: Node, site: int, *operands: Node, wrapper: Wrapper | None = None
    ) -> None:
        """Probe all that is within the node, and log the values of these parts of it."""
        self.visit_parts(node)
        for side, operand in enumerate(operands):
            if not self.is_light and text_of(operand) not in self._language.bare_operands:
                self.wrap(operand, wrapper or self._language.operand, 2 * site + side)

    def probe_product(self, node: Node, nudge: Wrapper) -> None:
        """Let the node's value be nudged, if it is a product or a quotient, and no constant."""
        is_product = node.type.startswith("binary") and node.children[1].type in ("*", "/")
        if is_product and not self.is_light and re.search(r"\b[a-z]", text_of(node)):
            self.wrap(node, nudge)
            self.nudges = True

    def _probe_addition(self, node: Node) -> None:
        """Add the site whose mutant turns `total += n` into `total = n`."""
        added = re.fullmatch(r"((?:[\w.\[\]]|->)+)\s*[-+]=[^\"']*", text_of(node))
        if added and self._language.stands_alone(node):
            self.mutants.append((site := self.add(Role.MEMORY, node), WHEN[True]))
            self.wrap(node, self._language.forgetting, site, added[1])

    def _note_conditions(self, node: Node | None, forced: Collection[bool]) -> None:
        """Note each part of a condition that has no "and", "or" or "not" in it."""
        if not node or node.type in ("true", "false", *self._language.grammar.numbers):
            return
        if node.type in BRACKETED or any(child.type in _CONNECTIVES for child in node.children):
            forced = [value != (node.children[0].type in ("!", "not")) for value in forced]
            for part in (parts := parts_of(node)):
                self._note_conditions(part, _BOTH if len(parts) > 1 else forced)
        elif not node.type.endswith(("declaration", "statement")):
            self._conditions[node.id] = forced

    def _add_test(self, node: Node, **facts: Any) -> int:
        site = self.add(Role.TEST, node, **facts)
        self.mutants += [(site, WHEN[not value]) for value in self._conditions.get(node.id, _BOTH)]
        if self._sites[site].is_ordering:
            self.mutants.append((site, _AT_BOUNDARY))
        return site

    def _probe_comparison(self, node: Node, operators: list[str]) -> None:
        parts = parts_of(node)
        if len(parts) == 2:
            site = self._add_comparison(node, operators[0], *parts)
            self.probe_operands(node, site, *parts)
        elif any(re.search(r"(?<!len)(?<!int)\(|\n", text_of(part)) for part in parts[1:-1]):
            site = self._add_test(node)
            self.visit_parts(node)
        else:
            self._probe_chain(node, parts, operators)
            return
        self.wrap(node, self._language.test, site)

    def _probe_chain(self, node: Node, parts: list[Node], operators: list[str]) -> None:
        """Probe `a < b < c` as `a < b and b < c`, where b can safely be worked out twice."""
        test, operand = self._language.test, self._language.operand
        for left, operator, right in zip(parts, operators, parts[1:], strict=False):
            site = self._add_comparison(node, operator, left, right)
            start = test[0].format(site) + operand[0].format(2 * site)
            if left == parts[0]:
                self.visit(left)
                self.wrap(left, ("({}", operand[1]), start)
            else:
                self.wrap(left, ("", f"{test[1]} and {start}{text_of(left)}{operand[1]}"))
            self.visit(right)
            self.wrap(right, operand, 2 * site + 1)
        self.wrap(node, ("", f"{test[1]})"))

    def _add_comparison(self, node: Node, operator: str, left: Node, right: Node) -> int:
        fixed = (n for n, x in ((1, right), (0, left)) if _CONSTANT.fullmatch(text_of(x)))
        return self._add_test(
            node,
            code=f"{text_of(left)} {operator} {text_of(right)}"[:200],
            operator=operator,
            constant=next(fixed, None),
            counts=node.parent is not None and node.parent.type == "for_statement",
        )


def _survey(grammar: Grammar, walks: list[Walk], sites: list[Site]) -> Survey:
    nodes = [node for walk in walks for node in descendants(walk.root)]
    numbers = [text_of(node) for node in nodes if node.type in grammar.numbers]
    strings = [text_of(node) for node in nodes if node.type in grammar.strings]
    plain = " ".join(re.sub(r"\\.|%[-\d.]*l*[a-z]", " ", text) for text in strings)
    code = "\n".join(text_of(walk.root) for walk in walks)

    def subtlety(mutant: tuple[int, int]) -> tuple[bool, bool, int, int]:
        site, cases = mutant
        return sites[site].role is Role.TEST, cases != _AT_BOUNDARY, site, -cases

    return Survey(
        tuple(sites),
        tuple(sorted((each for walk in walks for each in walk.mutants), key=subtlety)),
        frozenset(re.findall(r"[^\W\d_]+", plain.lower())),
        frozenset((*numbers, *(text[1:-1] for text in strings))),
        bool(_IGNORES_CASE.search(code)),
    )


# Switching
#
# Each edit lies in a holder: a simple statement, a condition, or a first value. A holder gains a
# site, and a copy of itself for each edit, which runs in its place when that edit is chosen.

_MOST_BYTES = 40_000  # of copies; a Java method holds only so much
_MOST_EDITS = 4000  # that are looked at in one file
_PRIORS = {  # the last two often suit the cases by luck
    EditKind.COMPARISON: 1, EditKind.OPERATOR: 0.95, EditKind.CONSTANT: 0.9,
    EditKind.VARIABLE: 0.8, EditKind.CONDITION: 0.7, EditKind.STATEMENT: 0.7,
}  # fmt: skip


@dataclass(frozen=True)
class Variant:
    """One edit that the build can act as."""

    number: int
    site: int  # of its holder
    place: Place
    edit: Edit
    is_in_condition: bool
    prior: float  # how likely such an edit is to be the mend, if the mistake is on its line

    def applied_to(self, sources: Files) -> Files:
        """Return the file with the edit really made."""
        file, edit = sources[self.place.file], self.edit
        content = file.content[: edit.start] + edit.text + file.content[edit.end :]
        return {self.place.file: replace(file, content=content)}


@dataclass(frozen=True)
class Switched:
    """A probed program, with the edits that it can act as."""

    program: Program
    sites: list[Site]
    variants: list[Variant]

    def acting_as(self, variant: Variant | None, fuel: int) -> Program:
        """Return the program with that edit, or as it was written."""
        if not variant:
            return with_setting(self.program, fuel=fuel)
        cases = WHEN[True] | variant.number << 2 * len(Relation)
        return with_setting(self.program, variant.site, cases, fuel)


def switched(subject: Subject) -> Switched | None:
    """Build the program with every edit that compiles. Return None if it does not build so."""
    language = instrumenter_for(subject.prepared.language)
    if not language or not language.can_build(subject):
        return None
    sources, refused = language.sources(subject), set[int]()
    for is_light in False, False, True:
        sites, variants = list[Site](), list[Variant]()
        walks = [Walk(language, name, sources, sites, is_light) for name in sources]
        for walk in walks:
            _add_copies(language, walk, variants, refused)
        built = language.build_with_runtime(subject, edited := results(walks))
        if built.program:
            return Switched(built.program, sites, [v for v in variants if v.number not in refused])
        # Each copy starts a line, so an error names the last one before it.
        for name, line in re.findall(r"(?m)^(.+?):(\d+):", built.build.log if built.build else ""):
            if file := edited.get(subject.file_at(name)):
                above = b"".join(file.content.splitlines()[: int(line)])
                refused.update(map(int, re.findall(rb"chosen\((\d+)", above)[-1:]))
    return None


def _add_copies(
    language: Instrumenter, walk: Walk, variants: list[Variant], refused: set[int]
) -> None:
    grammar, root, source = language.grammar, walk.root, walk.file.content
    held = dict[Node, list[Edit]]()
    for edit in islice(chain(edits(grammar, root), further_edits(grammar, root)), _MOST_EDITS):
        node = root.descendant_for_byte_range(edit.start, edit.end)
        old = source[edit.start : edit.end]
        # No other operator suits a stream or a text.
        is_fixed = old in (b"<<", b">>") or (old == b"+" and '"' in text_of(node and node.parent))
        if edit.kind not in _PRIORS or b"\n" in old or is_fixed:
            continue
        if (holder := _holder(language, node)) and language.may_try(edit, holder, walk):
            held.setdefault(holder, []).append(edit)
    ranked = [
        (rank, holder, edit)
        for holder, own in held.items()
        for rank, edit in enumerate(sorted(dict.fromkeys(own), key=lambda e: -_PRIORS[e.kind]))
    ]
    room = _MOST_BYTES * len(source) // sum(len(file.content) + 1 for file in walk.sources.values())
    copies = dict[Node, tuple[int, Copies]]()
    for _, holder, edit in sorted(ranked, key=lambda each: (each[0], each[1].start_byte)):
        if (room := room - (holder.end_byte - holder.start_byte)) < 0:
            break
        if holder not in copies:
            copies[holder] = walk.add(Role.STATEMENT, holder), []
        number, (site, texts) = len(variants), copies[holder]
        place = Place(walk.name, source.count(b"\n", 0, edit.start) + 1)
        is_condition = holder.parent is not None and holder == grammar.condition_of(holder.parent)
        variants.append(Variant(number, site, place, edit, is_condition, _PRIORS[edit.kind]))
        before, after = source[holder.start_byte : edit.start], source[edit.end : holder.end_byte]
        if number not in refused:
            texts.append((number, decode(before + edit.text + after)))
    for holder in sorted(copies, key=lambda node: -node.start_byte):  # the inner ones first
        opening, closing = language.switching(walk, holder, *copies[holder])
        walk.wrap(holder, ("{}", closing), opening)


def _holder(language: Instrumenter, node: Node | None) -> Node | None:
    """Return the nearest code around the node in whose place a copy could run."""
    grammar, around = language.grammar, list(ancestors(node))
    if any(map(language.is_left_alone, around)):
        return None
    for inner, outer in pairwise(around):
        if inner.type in grammar.statements:
            return inner if language.stands_alone(inner) and not inner.has_error else None
        decides = outer.type in grammar.branches + grammar.loops and "expression" not in outer.type
        if decides and inner == grammar.condition_of(outer):
            return None if text_of(inner) == "(true)" else inner  # Java must see that it never ends
        if outer.type.endswith("declarator") and inner == outer.child_by_field_name("value"):
            is_fixed = re.match(r"(const|final)\b.*= *[\d.]+;", text_of(outer.parent))
            return None if is_fixed or re.search("_list|initializer", inner.type) else inner
        is_in_for = any(each and each.type == "for_statement" for each in (outer, outer.parent))
        if is_in_for and "binary" not in outer.type and inner == outer.child_by_field_name("right"):
            return inner
    return None


def instrumenter_for(language: str) -> Instrumenter | None:
    """Return what mutates, probes and traces a language's source, if its folder has one."""
    module = f"{__package__}.{language}.instrument"
    return import_module(module).INSTRUMENTER if find_spec(module) else None
