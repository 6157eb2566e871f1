"""The rules for Python, checked on its syntax tree."""

import ast
import builtins
import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from keyword import iskeyword
from pathlib import PurePosixPath
from types import BuiltinFunctionType

from letterproof.languages import names_in_play, reached
from letterproof.languages.language import Inspector
from letterproof.languages.preparing import run_tool, sources, succeeded
from letterproof.languages.python import FACTS
from letterproof.languages.python.syntax import (
    FUNCTIONS,
    Trees,
    imports,
    in_scope,
    interpreter_of,
    trees_of,
)
from letterproof.languages.source import read_all
from letterproof.languages.subject import CannotCheck, Finding, Place
from letterproof.model.text import decode

_CHANGING_METHODS = {
    "add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem",
    "popleft", "remove", "reverse", "setdefault", "sort", "update",
}  # fmt: skip
_PLAIN_CALLS = {"frozenset", "len", "list", "range", "set", "tuple"}

_ANY = "?"  # in a dotted name, an object of unknown type

# Run by the student's interpreter, since what draws a warning depends on its version.
_PRINT_WARNINGS = """\
import sys, warnings
warnings.simplefilter("always")
warnings.formatwarning = lambda text, _, file, line, *__: f"{file}:{line}: warning: {text}\\n"
for name in sys.argv[1:]:
    with open(name, "rb") as file:
        compile(file.read(), name, "exec")
"""


def python_globals(trees: Trees) -> list[Finding]:
    """Return the variables that functions share through a module or a class.

    Python has no `const`, so a constant is a name that is set once and never seen to change.
    """
    found: list[Finding] = []
    doubts: list[str] = []
    for file, tree in trees.items():
        if tree is None:
            doubts.append(f"{Place(file)} cannot be read as Python")
            continue
        lines = dict(reversed([*_declared_global(tree), *_class_variables(tree)]))
        for name, line, is_constant in _shared(tree):
            if is_constant is None and name not in lines:
                where = Finding(Place(file, line), name)
                doubts.append(f"Python does not show whether {where} is a constant")
            elif not is_constant:
                lines.setdefault(name, line)
        found += [Finding(Place(file, line), name) for name, line in lines.items()]
    if doubts and not found:
        raise CannotCheck(doubts[0])
    return sorted(found)


def _shared(tree: ast.Module) -> Iterator[tuple[str, int, bool | None]]:
    """Yield each top-level name that functions use, its first line, and whether it is a constant.

    That is None if we know nothing of its object.
    """
    top, lines = list(in_scope(tree)), dict[str, int]()
    stores, values = [node.id for node in _names(top, ast.Store)], dict(_assignments(top))
    loops = (node for node in top if isinstance(node, ast.For | ast.While))
    changed = {name.id for loop in loops for name in _names(in_scope(loop), ast.Store)}
    changed |= {node.id for node in _changed_objects(top) if isinstance(node, ast.Name)}
    for function in _outer_functions(tree):
        inside = list(ast.walk(function))
        own = {name.id for name in _names(inside, ast.Store)}
        own |= {node.arg for node in inside if isinstance(node, ast.arg)}
        for used in sorted(_names(inside, ast.Load), key=lambda name: name.lineno):
            if used.id in stores and used.id not in own:
                lines.setdefault(used.id, used.lineno)
        changed |= {n.id for n in _changed_objects(inside) if isinstance(n, ast.Name)} - own
    for name, line in lines.items():
        varies = name in changed or (stores.count(name) > 1 and not name.isupper())
        yield name, line, False if varies else _is_constant(name, values.get(name))


def _is_constant(name: str, value: ast.expr | None) -> bool | None:
    match value:
        case None:
            return None
        case ast.List(elts=[]) | ast.Dict(keys=[]):
            return False
        case ast.Call(func=ast.Name(id="set" | "list" | "dict"), args=[], keywords=[]):
            return False
    calls = {getattr(n.func, "id", "") for n in ast.walk(value) if isinstance(n, ast.Call)}
    return "input" not in calls and (name.isupper() or calls <= _PLAIN_CALLS or None)


def _names(nodes: Iterable[ast.AST], use: type[ast.AST]) -> list[ast.Name]:
    return [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)]


def _assignments(nodes: Sequence[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from ((name.id, node.value) for name in _names(ast.walk(target), ast.Store))


def _outer_functions(scope: ast.AST) -> Iterator[ast.AST]:
    for node in in_scope(scope):
        if isinstance(node, ast.ClassDef):
            yield from _outer_functions(node)
        elif isinstance(node, FUNCTIONS):
            yield node


def _changed_objects(nodes: Sequence[ast.AST]) -> Iterator[ast.expr]:
    """Yield each object that is changed: a[0].b, a[0] and a, for `a[0].b.append(1)`."""
    for node in nodes:
        changed: ast.AST | None = None
        if isinstance(node, ast.AugAssign):
            changed = node.target
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            changed = node
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _CHANGING_METHODS:
            changed = node.func
        while isinstance(changed, ast.expr):
            yield changed
            changed = changed.value if isinstance(changed, ast.Attribute | ast.Subscript) else None


def _declared_global(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for function in (node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)):
        nodes = list(in_scope(function))
        shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        stores = sorted(_names(nodes, ast.Store), key=lambda name: name.lineno)
        yield from ((name.id, name.lineno) for name in stores if name.id in shared)


def _class_variables(tree: ast.Module) -> Iterator[tuple[str, int]]:
    """Yield the class variables that a function changes by way of the class, with their lines."""
    inside = [node for function in _outer_functions(tree) for node in ast.walk(function)]
    for kind in (node for node in in_scope(tree) if isinstance(node, ast.ClassDef)):
        names = {name.id for name in _names(in_scope(kind), ast.Store)}
        for node in _changed_objects(inside):
            name = getattr(node, "attr", "")
            if name in names and _first_owner(node) in (kind.name, "cls"):
                yield f"{kind.name}.{name}", node.lineno


def _first_owner(node: ast.expr) -> str:
    """Return the name before the first dot, as `a` in `a.b[0].c().d`, if that is a plain name."""
    owner = node
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        owner = node.value if isinstance(node, ast.Attribute) else owner
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(owner, "id", "")


def _in_full(name: str, aliases: Mapping[str, str]) -> set[str]:
    """Return a listed name, and that name as its library spells it: numpy.sort for np.sort."""
    name = name.removesuffix(".*").removeprefix("builtins.")
    first, dot, rest = name.partition(".")
    return {name, aliases.get(first, first) + dot + rest if dot else name}


def _is_covered(used: str, name: str) -> bool:
    owner, _, member = name.rpartition(".")
    if isinstance(getattr(builtins, owner, None), type):  # list.sort: no object shows its type
        return used in (name, f"{_ANY}.{member}")
    if isinstance(getattr(builtins, name, None), type | BuiltinFunctionType):
        # re.compile is not compile, nor is sys.float_info.max max.
        return used.partition(".")[0] == name or used == f"{_ANY}.{name}"
    return f"{used}.".startswith(f"{name}.") or used.endswith(f".{name.lstrip('.')}")


def _called(tree: ast.AST) -> set[ast.expr]:
    """Return what is called: at once, by way of a variable, or as a `key`."""
    nodes = list(ast.walk(tree))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    called |= {node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "key"}
    variables = {node.id for node in called if isinstance(node, ast.Name)}
    return called | {value for name, value in _assignments(nodes) if name in variables}


def _members(tree: ast.AST) -> Iterator[str]:
    """Yield the methods and attributes that the program defines itself."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ClassDef):
            yield from _bound_in(node)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


def _uses(tree: ast.Module, members: Collection[str]) -> Iterator[tuple[str, int]]:
    """Yield each dotted name from outside the file, as its library spells it."""
    aliases, starred, called = {}, [], _called(tree)
    for dotted, alias, line in imports(tree):
        yield dotted, line
        if alias.name == "*":
            starred.append(dotted.removesuffix("*"))
        elif alias.asname or "." not in alias.name:
            aliases[alias.asname or alias.name] = dotted
        else:
            top = dotted.partition(".")[0]
            aliases[top] = top
    for node, root, path in _loads(tree):
        if root in aliases or hasattr(builtins, root):
            yield ".".join([aliases.get(root, f"builtins.{root}"), *path]), node.lineno
        elif path and path[-1] not in members and node in called:  # or else it may be data
            yield f"{_ANY}.{path[-1]}", node.lineno
        if root and not path:
            yield from ((module + root, node.lineno) for module in starred)
    for each in ast.walk(tree):
        match each:
            case ast.Call(
                func=ast.Name(id="__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(module)), *_],
            ):
                yield module, each.lineno
            case ast.Match():  # a keyword only here, so its token does not show it
                yield "match", each.lineno


def _loads(tree: ast.Module) -> Iterator[tuple[ast.expr, str, list[str]]]:
    """Yield each a.b.c that is read, with its root, unless the file sets that, and attributes."""
    loop_variables = {
        id(inner)
        for node in ast.walk(tree)
        for loop in getattr(node, "generators", ())
        for target in ast.walk(loop.target)
        for inner in ast.walk(node)
        if isinstance(target, ast.Name) and isinstance(inner, ast.Name) and inner.id == target.id
    }
    set_by_functions = frozenset(name for name, _ in _declared_global(tree)) - {*_bound_in(tree)}
    pending: list[tuple[ast.AST, frozenset[str]]] = [(tree, set_by_functions)]
    while pending:
        scope, outer = pending.pop()
        bound = _bound_in(scope)
        inner = outer if isinstance(scope, ast.ClassDef) else outer | frozenset(bound)
        for node in in_scope(scope):
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                pending.append((node, inner))
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                start: ast.expr = node
                path: list[str] = []
                while isinstance(start, ast.Attribute):
                    path, start = [start.attr, *path], start.value
                name = start.id if isinstance(start, ast.Name) else ""
                # At the top level, `sum = sum(values)` still calls the built-in.
                is_set = name in bound and (
                    isinstance(scope, FUNCTIONS) or bound[name] <= (node.lineno, node.col_offset)
                )
                is_own = is_set or name in outer or id(start) in loop_variables
                yield node, "" if is_own else name, path


def _bound_in(scope: ast.AST) -> Mapping[str, tuple[int, int]]:
    """Return the names that a scope sets, other than by importing, and where each is first set."""
    bound: dict[str, tuple[int, int]] = {}
    for node in in_scope(scope):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            bound.setdefault(node.name, (node.lineno, 0))
        elif isinstance(node, ast.arg):
            bound.setdefault(node.arg, (0, 0))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for inner in _names(ast.walk(node), ast.Store):
                bound.setdefault(inner.id, (node.end_lineno or 0, node.end_col_offset or 0))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.setdefault(node.id, (node.lineno, node.col_offset))
    return bound


class PythonInspector(Inspector):
    """Checks the rules on the syntax tree, and asks the student's interpreter for warnings."""

    def global_variables(self) -> list[Finding]:
        return python_globals(self._own)

    def forbidden_uses(self, names: Sequence[str]) -> list[Finding]:
        """Return each use of these names by the student. What any file defines is allowed."""
        own, trees = self._own, self._trees
        modules = {name: PurePosixPath(name).stem for name in trees}
        folders = {part for name in trees for part in name.split("/")[:-1]}
        packages = folders - sys.stdlib_module_names
        members = {member for tree in trees.values() if tree for member in _members(tree)}
        found = [
            Finding(Place(file, line), name)
            for file in own
            if (tree := trees[file])
            for local in [packages | {module for other, module in modules.items() if other != file}]
            for aliases in [{each.asname: full for full, each, _ in imports(tree) if each.asname}]
            for used, line in _uses(tree, members)
            if used.partition(".")[0] not in local
            for name in names
            for full in _in_full(name, aliases)
            if _is_covered(used.removeprefix("builtins."), full)
        ]
        if words := set(filter(iskeyword, names)):
            for source in read_all({file: self.subject.own[file] for file in own}):
                tokens = (*source.readable().tokens, *source.captured("keyword"))
                found += (Finding(source.place(t.start), t.text) for t in tokens if t.text in words)
        if not found and (unread := [file for file in own if not trees[file]]):
            raise CannotCheck(f"{Place(unread[0])} cannot be read as Python")
        return found

    def warnings_log(self) -> str:
        own = {name: self.subject.own[name] for name in self._own}
        python = interpreter_of(self.subject)
        command = (python, "-I", "-S", "-c", _PRINT_WARNINGS, *sources(own, FACTS.suffixes))
        recording = run_tool(self.subject.host, command, own)
        if not succeeded(recording):
            raise CannotCheck("the source cannot be read as Python")
        return decode(recording.replies[0])

    @cached_property
    def _trees(self) -> Trees:
        every = self.subject.prepared.sources
        files = {name: file for name, file in every.items() if name.endswith(FACTS.suffixes)}
        return trees_of(files, self.subject.host, interpreter_of(self.subject))

    @cached_property
    def _own(self) -> Trees:
        """The trees of the student's files that were asked for, and of those that they import."""
        subject, files = self.subject, self._trees.keys()
        trees = {name: tree for name, tree in self._trees.items() if tree}
        named = {*subject.assignment.submit, *map(os.path.normpath, subject.prepared.run_command)}
        starts = {*named, *names_in_play(subject.assignment, trees)} & files
        # An import is sought beside the script or, if it is relative, in the importer's packages.
        tops = {PurePosixPath(name).parent for name in named & files}
        links: dict[str, set[str]] = defaultdict(set)
        for name, tree in trees.items():
            folders = {*tops, *PurePosixPath(name).parents}
            for (dotted, _, _), path in product(imports(tree), folders):
                for part in dotted.split("."):
                    path /= part
                    links[name] |= {f"{path}.py", f"{path}/__init__.py"}
        used = starts.union(*(reached(name, links) for name in starts)) & files
        if not (own := {name: self._trees[name] for name in sorted(used) if name in subject.own}):
            raise CannotCheck("no Python source was handed in")
        return own
