"""Mutating, probing and tracing C and C++. The runtime is probes/probes.c."""

import re
from collections.abc import Iterator
from dataclasses import replace

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Node

from letterproof.languages.c import C_SUFFIXES, FACTS
from letterproof.languages.c.builds import IN_THE_WAY, can_preload, compiled
from letterproof.languages.c.crashes import sanitized, with_options
from letterproof.languages.edits import Edit, EditKind, Grammar, edits, parts_of, text_of
from letterproof.languages.events import Form, Role, Token
from letterproof.languages.instrument import Instrumenter, Walk, Wrapper, without
from letterproof.languages.language import our_file
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import Prepared, Subject
from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.model.files import Files
from letterproof.model.text import decode
from letterproof.sandbox.program import Program

_NOT_CODE = ("preproc_include", "preproc_call", "attribute_specifier", "static_assert_declaration")
_CONSTANT_PLACES = (
    "template_argument_list", "template_parameter_list", "sizeof_expression", "array_declarator",
    "enumerator", "decltype", "parameter_list", "preproc_def", "preproc_function_def",
)  # fmt: skip
_READS = {
    **dict.fromkeys(("fgets", "gets", "getline", "cin.getline"), Token.LINE),
    **dict.fromkeys(("getchar", "getc", "fgetc", "cin.get", "cin.ignore"), Token.LETTER),
}
_CONVERSIONS = {
    **dict.fromkeys(("atoi", "atol", "strtol", "strtoul", "stoi", "stol", "stoll"), Token.WHOLE),
    **dict.fromkeys(("atof", "strtod", "strtof", "stod", "stof"), Token.DECIMAL),
}
_SPECIFIER = re.compile(r"%\*?\d*[hlLz]*(\[\^?\]?[^\]]*\]|[a-zA-Z])")
_SPECIFIED = {"c": Token.LETTER, "s": Token.WORD, "[": Token.LINE}
_SPECIFIED |= dict.fromkeys("feg", Token.DECIMAL)
_SCANF = re.compile(rb'scanf\s*\([^";]*"(?:\\.|[^"\\])*"')
_TYPES = r"\b(?:int|long|short|unsigned|size_t|bool|float|double|char|string)\b"
_TESTING = ("if_statement", "while_statement", "do_statement", "for_statement")
_TYPED = {"float": Token.DECIMAL, "double": Token.DECIMAL, "string": Token.WORD}
_READ, _TEXT = ("(letterproof_read({}), ", ")"), ("letterproof_text({}, ", ")")
_MARKED_TEST = (
    "(letterproof_printing({}), (",
    ") ? (letterproof_printing(0), 1) : (letterproof_printing(0), 0))",
)
_UNREAD = ("letterproof_unread({}, ", ")")

_HEADER, _OBJECT = ".runtime.h", ".runtime.o"
_SANITIZERS = (
    "-fsanitize=address,undefined,float-divide-by-zero,float-cast-overflow",
    "-fno-sanitize=vptr,return",
    "-fsanitize-undefined-trap-on-error",
    "-D_GLIBCXX_ASSERTIONS",
)
_FILL_UNSET = "-ftrivial-auto-var-init=pattern"  # so that its output differs from the real build's


def _is_code(node: Node) -> bool:
    parent = node.parent
    if parent and parent.type in ("preproc_if", "preproc_elif"):
        condition = parent.child_by_field_name("condition")
        if condition and condition.text == b"0":  # a comment by other means
            return node == parent.child_by_field_name("alternative")
        if node == condition:
            return False
    return node.type not in _NOT_CODE


def _macro_edits(node: Node) -> Iterator[Edit]:
    """Yield the edits of a macro's body. The parser leaves that as text, so it is parsed again."""
    if node.type != "preproc_arg":
        return
    before, body = b"void f(void) { ", node.text or b""
    for edit in edits(_GRAMMAR, _GRAMMAR.parse("macro.c", before + body + b"\n;}")):
        first, last = edit.start - len(before), edit.end - len(before)
        if first >= 0 and last <= len(body) and edit.kind is not EditKind.STATEMENT:
            yield replace(edit, start=node.start_byte + first, end=node.start_byte + last)


_GRAMMAR = Grammar(
    # A header may be either, and nearly all C is also C++.
    module_for=lambda file: tree_sitter_c if file.endswith(C_SUFFIXES) else tree_sitter_cpp,
    booleans=(b"0", b"1"),
    empty_statement=b";",
    numbers=("number_literal",),
    strings=("string_literal", "raw_string_literal"),
    is_code=_is_code,
    other_edits=_macro_edits,
)


class CInstrumenter(Instrumenter):
    """A probed program is built with sanitizers, so that it stops at undefined behaviour."""

    grammar = _GRAMMAR
    suffixes = FACTS.suffixes + FACTS.headers
    runtime = "letterproof_"
    test = "(letterproof_test({}, (", ") ? 1 : 0) != 0)"
    operand = "letterproof_operand({}, ", ")"
    forgetting = "{{ if (!letterproof_reach({})) letterproof_clear({}); ", " }"
    nudge = "letterproof_nudged(", ")"
    marking = "{{ letterproof_printing({}); ", " letterproof_printing(0); }"
    prints = r"\b(v?f?printf|f?puts|f?putc|putchar|f?write|perror|system)\b|<<"
    bare_operands = ("0", "NULL", "nullptr")
    blocks = ("compound_statement", "case_statement", "else_clause")
    arms = ("case_statement", "catch_clause")

    def can_build(self, subject: Subject) -> bool:
        try:
            return bool(subject.prepared.compilations and can_preload() and _runtime(subject))
        except HarnessError:  # the runtime does not compile on every system
            return False

    def build_wider(self, subject: Subject, edited: Files) -> Program | None:
        doubled = {name: replace(f, content=_with_doubles(f.content)) for name, f in edited.items()}
        if doubled == edited or any(re.search(rb"\bfread\b", f.content) for f in edited.values()):
            return None
        return self.build_with_runtime(subject, doubled).program

    def build_probed(self, subject: Subject, edited: Files) -> Program | None:
        """Build with as many checks as the compiler has, or return None."""
        flags, runtime = _runtime(subject)
        for checks in ((*_SANITIZERS, _FILL_UNSET), _SANITIZERS):
            built = sanitized(subject, (*checks, *flags), {**edited, **runtime})
            if program := without(runtime, built):
                return with_options(program, "halt_on_error=1:symbolize=0:malloc_context_size=0")
        return super().build_probed(subject, edited)

    def build_with_runtime(self, subject: Subject, edited: Files) -> Prepared:
        flags, runtime = _runtime(subject)
        sources, added = {**edited, **runtime}, ("-w", "-O0", *flags)
        built = rebuild(subject, added=added, dropped=IN_THE_WAY, edited=sources)
        return replace(built, program=without(runtime, built.program))

    def is_left_alone(self, node: Node) -> bool:
        if node.type in ("declaration", "field_declaration", "function_definition"):
            words = {text_of(child) for child in node.children[:3]}
            is_local = node.parent and node.parent.type in (*self.blocks, "for_statement")
            is_fixed = node.type == "declaration" and ("static" in words or not is_local)
            return is_fixed or not words.isdisjoint(("constexpr", "consteval"))
        if node.type.endswith("_statement"):  # a pragma governs it, or it is a block with a value
            before = text_of(node.prev_sibling)
            if before.startswith("#pragma") or (before == "(" and node.type in self.blocks):
                return True
        return node.type in _CONSTANT_PLACES or text_of(node).startswith("if constexpr")

    def printer(self, node: Node) -> tuple[Node | None, Wrapper]:
        owner = node.parent
        if not owner or owner.type not in _TESTING or node != self.grammar.condition_of(owner):
            return super().printer(node)
        test = node if owner.type == "for_statement" or node.has_error else parts_of(node)[-1]
        return None if test.has_error or test.type == "declaration" else test, _MARKED_TEST

    def may_try(self, edit: Edit, holder: Node, walk: Walk) -> bool:
        return edit.text != b"%" or not re.search(rb"double|float", walk.file.content)

    def switch(self, node: Node) -> tuple[Node, list[Node]] | None:
        subject = node.child_by_field_name("condition")
        if node.type != "switch_statement" or not subject:
            return None
        cases = node.named_children[-1].named_children
        return subject, list(filter(None, (case.child_by_field_name("value") for case in cases)))

    def is_statement(self, node: Node) -> bool:
        if node.type in (*self.blocks, "labeled_statement") or node.has_error:
            return False
        is_set = node.type == "declaration" and "=" in text_of(node)
        return (is_set or node.type.endswith(("_statement", "_loop"))) and self.stands_alone(node)

    def can_be_skipped(self, statement: Node, walk: Walk) -> bool:
        return statement.type == "expression_statement" and statement.text != b";"

    def probe_parts(self, node: Node, walk: Walk) -> None:
        stream, targets = _extraction(node)
        form = tuple(part for each in targets for part in (" ", _token_read_into(each, walk)))[1:]
        if node.type == "call_expression":
            _probe_call(node, walk)
        elif form and (text_of(stream).endswith("cin") or _is_declared("istream", stream, walk)):
            walk.wrap(node, _READ, walk.add_read(node, form, returns_it=False))
        elif form and _is_declared("stringstream", stream, walk):
            site = walk.add(Role.CONVERSION, node, form=form, operator=">>")
            walk.probe_operands(node, site, stream, wrapper=_UNREAD)
        else:
            walk.visit_parts(node)


def _runtime(subject: Subject) -> tuple[Command, Files]:
    """Return the flags and the files that give a build the runtime."""
    runtime = {_OBJECT: compiled("probes/probes.c", "-c"), _HEADER: our_file("c/probes/probes.h")}
    work = subject.host.seen_as(subject.host.work)
    return ("-include", f"{work}/{_HEADER}", f"-Wl,{work}/{_OBJECT},-ldl"), runtime


def _probe_call(node: Node, walk: Walk) -> None:
    name = text_of(node.child_by_field_name("function")).replace("std::", "")
    arguments = parts_of(node.named_children[-1])
    scanned = next((text_of(each) for each in arguments if each.type == "string_literal"), "")
    if name == "getline" and arguments and _is_declared("stringstream", arguments[0], walk):
        site = walk.add(Role.SPLIT, node, form=tuple(re.findall("'(.)'", text_of(arguments[-1]))))
        walk.probe_operands(node, site, arguments[0], wrapper=_UNREAD)
    elif name in _READS or name in ("scanf", "fscanf"):
        form = (_READS[name],) if name in _READS else _form_of_scanf(scanned)
        returns_it = not arguments or name in ("getc", "fgetc", "cin.ignore")
        walk.visit_parts(node)
        walk.wrap(node, _READ, walk.add_read(node, form or (Token.LINE,), returns_it=returns_it))
    elif arguments and (name in _CONVERSIONS or name == "sscanf"):
        form = (_CONVERSIONS[name],) if name in _CONVERSIONS else _form_of_scanf(scanned)
        if re.search(r"[=!]= ?1$", text_of(node.parent)):  # any more is there to refuse a tail
            form = form[:1]
        site = walk.add(Role.CONVERSION, node, form=form)
        walk.probe_operands(node, site, arguments[0], wrapper=None if "sto" in name else _TEXT)
    elif re.fullmatch("strn?(case)?cmp|strstr|strchr|strtok", name):
        site = walk.add(Role.SPLIT if name == "strtok" else Role.TEXTS, node, operator=name)
        walk.probe_operands(node, site, *arguments[: 1 if name == "strchr" else 2], wrapper=_TEXT)
    elif re.fullmatch(r"\w+\.(find|compare)", name) and arguments:
        site = walk.add(Role.TEXTS, node, operator=name.partition(".")[2])
        walk.probe_operands(node, site, node.children[0].children[0], arguments[0])
    else:
        walk.visit_parts(node)


def _extraction(node: Node) -> tuple[Node, list[Node]]:
    """Return the stream of a chain such as `cin >> a >> b`, and what it reads into."""
    targets: list[Node] = []
    while node.type == "binary_expression" and node.children[1].type == ">>":
        node, targets = node.children[0], [node.children[-1], *targets]
    return node, [each for each in targets if text_of(each) not in ("ws", "std::ws")]


def _is_declared(kind: str, name: Node, walk: Walk) -> bool:
    pattern = rf"{kind}[ &]+{re.escape(text_of(name))}\b"
    return re.search(pattern, decode(walk.file.content)) is not None


def _token_read_into(target: Node, walk: Walk) -> Token:
    """Return what cin reads into a variable, by its nearest declaration before, or else by any."""
    names = re.findall(r"\w+", re.sub(r"\[.*?\]", "", text_of(target))) or [text_of(target)]
    pattern = rf"({_TYPES})(?:(?!{_TYPES})[^;(){{}}\"])*?\b{re.escape(names[-1])}\b(\s*\[)?"
    everything = b"\n".join(file.content for file in walk.sources.values())
    found = re.findall(pattern, decode(walk.file.content[: target.start_byte]))
    kind, is_array = (found or re.findall(pattern, decode(everything)) or [("string", "")])[-1]
    if kind == "char":
        return Token.WORD if is_array else Token.LETTER
    return _TYPED.get(kind, Token.WHOLE)


def _form_of_scanf(literal: str) -> Form:
    """Return what a scanf format asks for, without what it only skips."""
    kept = re.sub(r"%\*(\[[^\]]*\]|\w+)|\\[nt]", " ", literal[1:-1])
    pieces = _SPECIFIER.split(kept)
    form: list[Token | str] = []
    for between, specifier in zip(pieces[::2], pieces[1::2], strict=False):
        form += [between or " ", _SPECIFIED.get(specifier[0].lower(), Token.WHOLE)]
    if form[-2:] == [" ", Token.LETTER] and len(form) > 2 and not pieces[-3]:
        del form[-2:]  # as in "%d%c", which takes the Enter
    return tuple(form[1:])


def _with_doubles(code: bytes) -> bytes:
    """Return the code with a double for each float."""
    code = re.sub(rb'("(?:\\.|[^"\\\n])*")|\bfloat\b(?!\.h)', lambda m: m[1] or b"double", code)
    return _SCANF.sub(lambda call: re.sub(rb"(%\d*)([feg])", rb"\1l\2", call[0]), code)


INSTRUMENTER = CInstrumenter()
