"""Mutating, probing and tracing Python. The runtime is probes.py."""

import os
import re
from dataclasses import replace

import tree_sitter_python
from tree_sitter import Node

from letterproof.languages.edits import Edit, Grammar, descendants, text_of
from letterproof.languages.events import Role, Token
from letterproof.languages.instrument import Copies, Instrumenter, Rewrite, Walk, Wrapper
from letterproof.languages.language import our_file
from letterproof.languages.preparing import rebuild
from letterproof.languages.python import FACTS
from letterproof.languages.python.language import HaltedInSite
from letterproof.languages.python.safe_list import PROBES, PROBES_MODULE
from letterproof.languages.python.syntax import parse, valid_among
from letterproof.languages.subject import Prepared, Subject
from letterproof.model.files import Files
from letterproof.model.text import decode

_CONVERSIONS = dict.fromkeys(("int", "eval"), Token.WHOLE)
_CONVERSIONS |= dict.fromkeys(("float", "Decimal", "decimal.Decimal"), Token.DECIMAL)
_METHODS = dict.fromkeys(("split", "rsplit", "partition"), Role.SPLIT)
_METHODS |= dict.fromkeys(("get", "index", "find", "count", "startswith", "endswith"), Role.TEXTS)
_READS = ("input", "sys.stdin.readline", "stdin.readline", "getpass", "getpass.getpass")
_STATEMENTS = (
    *("expression_statement", "delete_statement", "return_statement", "raise_statement"),
    *("break_statement", "continue_statement"),
)


def _is_code(node: Node) -> bool:
    """Return False for a type, a docstring, or a type with no value."""
    if node.type == "expression_statement" and node.named_child_count == 1:
        inner = node.named_children[0]
        if inner.type == "string":
            return any(part.type == "interpolation" for part in inner.named_children)
        if inner.type == "assignment":
            return inner.child_by_field_name("right") is not None
        return inner.type != "ellipsis"
    return node.type != "type"


def _condition_of(node: Node) -> Node | None:
    if node.type in ("conditional_expression", "if_clause"):  # these give it no name
        return next(child for child in node.children if child.type == "if").next_named_sibling
    return node.child_by_field_name("condition")


class PythonInstrumenter(Instrumenter):
    """The runtime is a module that lies beside each of the program's files."""

    grammar = Grammar(
        module_for=lambda file: tree_sitter_python,
        booleans=(b"False", b"True"),
        empty_statement=b"pass",
        numbers=("integer", "float"),
        strings=("string",),
        branches=("if_statement", "elif_clause", "conditional_expression", "if_clause"),
        loops=("while_statement",),
        operations=(
            *("binary_operator", "boolean_operator", "comparison_operator"),
            "augmented_assignment",
        ),
        negations=("not_operator", "unary_operator"),
        statements=_STATEMENTS,
        is_code=_is_code,
        condition_of=_condition_of,
    )
    suffixes = FACTS.suffixes
    runtime = PROBES + "."
    test = PROBES + ".test({}, (", "))"
    operand = PROBES + ".operand({}, (", "))"
    forgetting = "{1} = " + PROBES + ".kept({0}, {1}); ", ""
    nudge = PROBES + ".nudged(", ")"
    marking = PROBES + ".printing({}, ", ")"
    prints = r"\b(p?print|input|getpass|write|writelines|system)$"
    arms = ("except_clause", "case_clause")

    def can_build(self, subject: Subject) -> bool:
        return True

    def sources(self, subject: Subject) -> Files:
        return valid_among(subject, super().sources(subject))

    def build_with_runtime(self, subject: Subject, edited: Files) -> Prepared:
        if valid_among(subject, edited) != edited:
            return Prepared(None)
        paths = (os.path.join(os.path.dirname(name), f"{PROBES_MODULE}.py") for name in edited)
        beside = dict.fromkeys(paths, our_file("python/probes.py"))
        program = rebuild(subject, edited={**edited, **beside}).program
        return Prepared(program and replace(program, warm_start=HaltedInSite()))

    def switching(self, walk: Walk, holder: Node, site: int, copies: Copies) -> Wrapper:
        is_chosen, chosen = f"not {PROBES}.reach({site})", f"{PROBES}.chosen"
        if holder.type not in _STATEMENTS:
            arms = "".join(f"({text}) if {chosen}({n}) else " for n, text in copies)
            return f"(({arms}None) if {is_chosen} else (", "))"
        line = "\n" + re.sub(r"\S.*", " ", _lead(walk, holder))  # deeper, if it follows an `if`
        arms = "".join(f"{line} if {chosen}({n}): {text}" for n, text in copies)
        return f"{line}if {is_chosen}:{arms}{line}else:{line} ", ""

    def may_try(self, edit: Edit, holder: Node, walk: Walk) -> bool:
        source, (start, end) = walk.file.content, holder.byte_range
        copy = source[start : edit.start] + edit.text + source[edit.end : end]
        if holder.type in _STATEMENTS:
            return bool(parse(b"def f():\n while 1: " + copy))  # where it may return or break
        # Away from its loop, a dictionary's view would cost the program its warm starts.
        return bool(parse(b"(%b)" % copy)) and not copy.endswith((b".items()", b".keys()"))

    def stands_alone(self, node: Node) -> bool:
        return not any(each and each.type == ";" for each in (node.prev_sibling, node.next_sibling))

    def printer(self, node: Node) -> tuple[Node | None, Wrapper]:
        return node.child_by_field_name("function"), self.marking

    def is_left_alone(self, node: Node) -> bool:
        shows_code = node.type == "string" and re.search(r"= *[}:!]", text_of(node))  # f"{a * b=}"
        return node.type == "case_pattern" or bool(shows_code)

    def is_statement(self, node: Node) -> bool:
        return node.type in (*_STATEMENTS, "pass_statement")

    def can_be_skipped(self, statement: Node, walk: Walk) -> bool:
        if _lead(walk, statement).strip() or not self.stands_alone(statement):
            return False  # it cannot go under an `if`
        inner = statement.children[0] if statement.type == "expression_statement" else statement
        if inner.type != "assignment":
            return inner.type in ("call", "augmented_assignment", "delete_statement")
        # Without a name's first value there is only a NameError, which any case catches.
        target, earlier = inner.named_children[0], walk.file.content[: statement.start_byte]
        assignment = rb"(?<!\w)%b\s*=[^=]" % re.escape(target.text or b"")
        return target.type == "subscript" or bool(re.search(assignment, earlier))

    def precede(self, rewrite: Rewrite, node: Node, call: str, *, is_test: bool = False) -> None:
        lead = _lead(rewrite, node)
        ending = "; " if lead.strip() or self.is_statement(node) else f"\n{lead}"
        rewrite.wrap(node, ("if {}: " if is_test else "{}" + ending, ""), call)

    def probe_parts(self, node: Node, walk: Walk) -> None:
        if node.type == "string":  # an f-string cannot hold its own kind of quote
            call = self.nudge[0].replace("'", '"' if text_of(node).endswith("'") else "'")
            for inner in descendants(node):
                walk.probe_product(inner, (call, ")"))
        elif node.type == "match_statement":
            _probe_match(node, walk)
        elif node.type == "call":
            _probe_call(node, walk)
        else:
            walk.visit_parts(node)


def _probe_call(node: Node, walk: Walk) -> None:
    function, arguments = node.named_children[0], node.named_children[-1]
    name = text_of(function)
    given = arguments.named_children if arguments.type == "argument_list" else []
    given = [each for each in given if not re.search("splat|keyword|comment", each.type)]
    if name == "map" and len(given) == 2:
        name = text_of(given.pop(0))
    owner = function.child_by_field_name("object")
    if name in _READS:
        site = walk.add_read(node, (Token.LINE,), returns_it=True)
        walk.visit_parts(node)
        walk.wrap(function, (PROBES + ".read({}, ", ")"), site)
    elif name in _CONVERSIONS and len(given) == 1:
        site = walk.add(Role.CONVERSION, node, form=(_CONVERSIONS[name],))
        walk.probe_operands(node, site, given[0])
    elif owner and (method := name.rpartition(".")[2]) in _METHODS:
        site = walk.add(_METHODS[method], node, operator=method)
        walk.probe_operands(node, site, owner, *given[:1])
    else:
        walk.visit_parts(node)


def _probe_match(node: Node, walk: Walk) -> None:
    subject = node.named_children[0]
    patterns = " ".join(re.findall(r"(?m)^\s*case (.*):", text_of(node)))
    labels = tuple(a or b for a, b in re.findall(r"[\"'](.*?)[\"']|(\d+)", patterns))
    site = walk.add(Role.STATEMENT, node, code=text_of(subject), labels=labels)
    walk.visit_parts(node)
    walk.wrap(subject, ("({}.reach({}) and (", "))"), PROBES, site)


def _lead(rewrite: Rewrite, node: Node) -> str:
    """Return what stands before the node on its line."""
    start = node.start_byte
    return decode(rewrite.file.content[start - node.start_point[1] : start]).lstrip("\ufeff")


INSTRUMENTER = PythonInstrumenter()
