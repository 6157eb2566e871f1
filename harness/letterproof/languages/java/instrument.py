"""Mutating, probing and tracing Java. The runtime is probes/Probes.java."""

import re
from dataclasses import replace

import tree_sitter_java
from tree_sitter import Node

from letterproof.languages.edits import Edit, Grammar, descendants, parts_of, text_of
from letterproof.languages.events import Role, Token
from letterproof.languages.instrument import Instrumenter, Walk, without
from letterproof.languages.java import FACTS
from letterproof.languages.java.warm import OneJvm
from letterproof.languages.language import our_file
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import Prepared, Subject
from letterproof.model.files import Files
from letterproof.model.text import decode

_PROBES = "letterproof.Probes"
_PROBES_FILE = "letterproof/Probes.java"
_NUMBERS = {
    **dict.fromkeys(("Int", "Long", "Short", "Byte", "BigInteger"), Token.WHOLE),
    **dict.fromkeys(("Double", "Float", "BigDecimal"), Token.DECIMAL),
}
_READS = {
    **{f"{verb}{kind}": token for kind, token in _NUMBERS.items() for verb in ("next", "hasNext")},
    **dict.fromkeys(("next", "hasNext"), Token.WORD),
    **dict.fromkeys(("nextLine", "hasNextLine", "readLine"), Token.LINE),
}
_CONVERSIONS = {f"parse{kind}": token for kind, token in _NUMBERS.items()}
_CONVERSIONS |= {"Integer.valueOf": Token.WHOLE, "Double.valueOf": Token.DECIMAL}
_METHODS = dict.fromkeys(("equals", "equalsIgnoreCase", "startsWith", "compareTo"), Role.TEXTS)
_METHODS |= dict.fromkeys(("endsWith", "contains", "containsKey", "indexOf"), Role.TEXTS)
_METHODS["split"] = Role.SPLIT
_CHECKED = {"+": "plus", "*": "times", "*=": "factor"}  # the methods that check for overflow


class JavaInstrumenter(Instrumenter):
    """The program is compiled with the runtime."""

    grammar = Grammar(
        module_for=lambda file: tree_sitter_java,
        booleans=(b"false", b"true"),
        empty_statement=b"{}",  # also the body of a `case ->`, which a semicolon cannot be
        numbers=(
            *("decimal_integer_literal", "hex_integer_literal", "octal_integer_literal"),
            *("binary_integer_literal", "decimal_floating_point_literal"),
        ),
        strings=("string_literal",),
        is_code=lambda node: node.type != "annotation",
    )
    suffixes = FACTS.suffixes
    runtime = _PROBES + "."
    test = _PROBES + ".test({}, ", ")"
    operand = _PROBES + ".operand({}, ", ")"
    forgetting = "{{ if (!" + _PROBES + ".reach({0})) {1} += " + _PROBES + ".negated({1}); ", " }"
    nudge = _PROBES + ".nudged(", ")"
    marking = "{{ " + _PROBES + ".printing({}); ", f" {_PROBES}.printing(0); }}"
    prints = r"\b(System\.out|System\.err|IO)\s*[.:]"  # another writer may hold text back
    bare_operands = ("null",)
    blocks = ("block", "constructor_body", "switch_block_statement_group")
    arms = ("switch_block_statement_group", "switch_rule", "catch_clause")

    def build_with_runtime(self, subject: Subject, edited: Files) -> Prepared:
        added = (f"{subject.host.seen_as(subject.host.work)}/{_PROBES_FILE}",)
        edited = {**edited, _PROBES_FILE: our_file("java/probes/Probes.java")}
        prepared = rebuild(subject, added=added, dropped=("-Werror",), edited=edited)
        program = without([_PROBES_FILE], prepared.program)
        warm = program and replace(program, warm_start=OneJvm(is_probed=True))
        return replace(prepared, program=warm)

    def may_try(self, edit: Edit, holder: Node, walk: Walk) -> bool:
        if any(map(self.is_left_alone, descendants(holder))):
            return False
        if edit.text == b"*1.0/":  # Java never narrows a double by itself
            return b"double" in walk.file.content.splitlines()[holder.start_point[0]]
        if holder.type == "expression_statement":
            is_whole = edit.start == holder.start_byte or edit.text == b"+="
            return not (is_whole and _sets_first_value(holder))
        return edit.start > holder.start_byte or holder.type not in self.grammar.statements

    def declares(self, statement: Node) -> bool:
        # So does `if (!(a instanceof B b)) return;`.
        return statement.parent is not None and statement.parent.type in self.blocks

    def stands_alone(self, node: Node) -> bool:
        parent = node.parent
        if parent and parent.type == "switch_rule":  # if the switch gives a value, this is it
            switch = parent.parent and parent.parent.parent
            return switch is not None and self.stands_alone(switch)
        return super().stands_alone(node)

    def is_left_alone(self, node: Node) -> bool:
        # A name that `instanceof` binds is in scope only where the compiler sees the test.
        is_test = node.type == "instanceof_expression"
        binds = is_test and node.children[-1].type in ("identifier", "record_pattern")
        return binds or node.type in ("field_declaration", "switch_label")

    def switch(self, node: Node) -> tuple[Node, list[Node]] | None:
        if node.type != "switch_expression":
            return None
        parts = (part for arm in node.named_children[-1].named_children for part in arm.children)
        labels = (part for part in parts if part.type == "switch_label")
        return node.named_children[0], [each for label in labels for each in label.named_children]

    def is_statement(self, node: Node) -> bool:
        kinds = ("_statement", "local_variable_declaration", "switch_expression")
        return node.type.endswith(kinds) and self.stands_alone(node)

    def can_be_skipped(self, statement: Node, walk: Walk) -> bool:
        return statement.type == "expression_statement" and not _sets_first_value(statement)

    def probe_parts(self, node: Node, walk: Walk) -> None:
        receiver = node.child_by_field_name("object")
        if node.type == "method_invocation" and receiver and receiver.type != "super":
            _probe_call(node, receiver, walk)
            return
        walk.visit_parts(node)
        if node.type in ("binary_expression", "assignment_expression") and not walk.is_light:
            _check_for_overflow(node, walk)


def _probe_call(node: Node, receiver: Node, walk: Walk) -> None:
    name, arguments = text_of(node.child_by_field_name("name")), parts_of(node.named_children[-1])
    is_class = re.fullmatch(r"[A-Z]\w*[a-z]\w*", text_of(receiver))
    if name in _READS and not arguments and not is_class:
        is_cut = re.match(r"(\.\w+\(\))*\.charAt\(0", decode(walk.file.content[node.end_byte :]))
        site = walk.add_read(node, (Token.LETTER if is_cut else _READS[name],), returns_it=True)
        walk.visit_parts(node)
        walk.wrap(receiver, (_PROBES + ".read({}, ", ")"), site)
    elif token := _CONVERSIONS.get(name) or _CONVERSIONS.get(f"{text_of(receiver)}.{name}"):
        walk.probe_operands(node, walk.add(Role.CONVERSION, node, form=(token,)), *arguments[:1])
    elif name in _METHODS and arguments and not is_class:
        site = walk.add(_METHODS[name], node, operator=name)
        walk.probe_operands(node, site, receiver, arguments[0])
    else:
        walk.visit_parts(node)


def _check_for_overflow(node: Node, walk: Walk) -> None:
    """Make a sum or product stop the program if it wraps round, as a wider type would not."""
    if node.child_count != 3 or not (method := _CHECKED.get(node.children[1].type)):
        return
    if '"' in text_of(node) or not re.search(r"\b[a-z]", text_of(node)):
        return  # a text, or a constant that must stay one
    left, operator, right = node.children
    if operator.type != "*=":
        walk.wrap(operator, ("/*", "*/,"))  # a comma in its place
        walk.wrap(node, ("{}.{}(", ")"), _PROBES, method)
    elif left.type == "identifier":
        walk.wrap(right, ("{}.{}({}, ", ")"), _PROBES, method, text_of(left))


def _sets_first_value(statement: Node) -> bool:
    """Return whether this may be a variable's first assignment, on which the compiler insists."""
    inner = statement.named_children[0]
    if inner.type != "assignment_expression" or inner.children[1].type != "=":
        return False
    name, scope = text_of(inner.children[0]), statement
    while scope.parent and not scope.type.endswith(("_declaration", "_initializer")):
        scope = scope.parent
    declared = (each for each in descendants(scope) if each.type == "variable_declarator")
    return scope.type != "method_declaration" or any(text_of(each) == name for each in declared)


INSTRUMENTER = JavaInstrumenter()
