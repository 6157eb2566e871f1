"""The part of Python that is known to behave in a fork as it does in a new process.

In a fork, objects have other addresses, cycles are collected at other times, and the interpreter
has a past. So a program runs warm only if every module, built-in and attribute that it names is
its own or is listed here.
"""

# ruff: noqa: SIM905
import ast
import builtins
import importlib
import io
import re
import symtable
import sys
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from types import ModuleType

from letterproof.languages.python.syntax import parse

PROBES_MODULE = "letterproof_probes"
PROBES = f"__import__('{PROBES_MODULE}')"  # so that no probed file needs a new first line
_WHOLE_MODULES = """__future__ abc bisect calendar cmath collections collections.abc copy csv
    dataclasses datetime decimal enum fractions getpass heapq itertools json math os.path pathlib
    random re statistics string textwrap time typing""".split()
_PARTS_OF_MODULES = {
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps",
    "operator": "add eq ge gt itemgetter le lt mul ne neg truediv",
    "os": "getcwd linesep listdir makedirs mkdir name path remove rename sep",
    "sys": "argv exit maxsize platform setrecursionlimit stderr stdin stdout version_info",
    PROBES_MODULE: "chosen kept nudged operand reach read test",
}
_BUILTINS = {name for name in dir(builtins) if name[0].isupper()} | set(
    """abs all any ascii bin bool bytearray bytes callable chr classmethod complex dict divmod
    enumerate exit filter float format hasattr hex input int isinstance issubclass iter len list map
    max min next object oct open ord pow print property quit range repr reversed round slice sorted
    staticmethod str sum super tuple type zip""".split()
)
_SPECIAL_NAME = re.compile(
    r"__(all|bool|call|class|contains|doc|enter|eq|exit|file|float|format|[gl][et]|[gs]etitem|init"
    r"|int|iter|len|name|ne|neg|next|post_init|repr|slots|str|[ir]?(add|mul|sub|truediv))__"
)
_TYPES = str, bytes, int, float, complex, list, dict, range, property, OSError, io.TextIOWrapper
# A set's order follows its members' addresses, and `-` or `|` makes a set of a dictionary's view.
_SETS, _VIEWS = ("set", "frozenset"), ("keys", "items")
_TAKE_VIEWS = "dict enumerate iter join list max min print reversed sorted sum tuple zip".split()


def _public(holder: object) -> set[str]:
    return {name for name in dir(holder) if not name.startswith("_")}


@cache
def _offered(module: str) -> set[str]:
    """Return the safe names in a library module. The modules that it imports are not among them."""
    if module not in _WHOLE_MODULES:
        return set(_PARTS_OF_MODULES.get(module, "").split())
    members = vars(loaded := importlib.import_module(module))
    return {name for name in _public(loaded) if not isinstance(members.get(name), ModuleType)}


@cache
def _attributes(module: str) -> set[str]:
    """Return the attributes of what a safe module makes."""
    members = vars(importlib.import_module(module)) if module in _WHOLE_MODULES else {}
    classes = (each for each in members.values() if isinstance(each, type))
    # Frames are reached through some of the interpreter's own types, which `typing` holds.
    return _offered(module).union(*(_public(c) for c in classes if c.__module__ != "builtins"))


def _name(node: ast.AST | None) -> str:
    """Return the name that a node uses or defines, or that a call calls."""
    node = node.func if isinstance(node, ast.Call) else node
    return next(filter(None, (getattr(node, key, "") for key in ("id", "attr", "name"))), "")


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    """Yield the names that may be looked up among the built-ins."""
    for symbol in table.get_symbols():
        # The compiler adds names of its own, such as `.format` for annotations since 3.14.
        is_written = symbol.is_referenced() and symbol.get_name().isidentifier()
        if is_written and (symbol.is_global() or not table.is_optimized()):
            yield symbol.get_name()
    for inner in table.get_children():
        yield from _globals(inner)


class _Sources:
    """A program's files, taken as one, since each may import the names of another."""

    def __init__(self, trees: list[ast.Module], own_modules: set[str]) -> None:
        nodes = [node for tree in trees for node in ast.walk(tree)]
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.own = set(own_modules)  # the names that it defines
        self.modules = {PROBES_MODULE: PROBES_MODULE}  # of the library, by the program's names
        self.attributes = {"name", "value"}.union(*map(_public, _TYPES))
        self._own_modules = own_modules
        for node in nodes:
            is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
            if is_stored or isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler):
                self.own.add(_name(node))
            elif isinstance(node, ast.Call) and _name(node) in ("namedtuple", "Enum"):
                self.own.update(re.findall(r"\w+", ast.unparse(node)))
        aliases = [node for node in nodes if isinstance(node, ast.alias)]
        self.imports_are_safe = all(map(self._take_in, aliases))

    def _take_in(self, alias: ast.alias) -> bool:
        """Note what an import binds, and return whether it is safe."""
        statement, bound = self.parents[alias], alias.asname or alias.name.partition(".")[0]
        is_from = isinstance(statement, ast.ImportFrom)
        module = (getattr(statement, "module", "") or "") if is_from else alias.name
        if getattr(statement, "level", 0) or module.partition(".")[0] in self._own_modules:
            is_own = not is_from or alias.name in (*self.own, "*")
            self.own.add(bound)
            return is_own
        self.attributes |= _attributes(module)
        if not is_from:
            whole = module if alias.asname else bound
            return bool(_offered(module)) and self.modules.setdefault(bound, whole) == whole
        if _offered(inner := f"{module}.{alias.name}"):
            return self.modules.setdefault(bound, inner) == inner
        self.own |= _offered(module) if bound == "*" else {bound}
        return module in _WHOLE_MODULES if bound == "*" else alias.name in _offered(module)

    def _module(self, node: ast.AST) -> str:
        """Return the library module that an expression stands for, if any."""
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            return inner if _offered(inner := f"{self._module(node.value)}.{node.attr}") else ""
        return self.modules.get(node.id, "") if isinstance(node, ast.Name) else ""

    def is_safe(self, node: ast.AST) -> bool:
        parent, name = self.parents[node], _name(node)
        if module := self._module(node):  # passed around, all of it would be within reach
            is_read = isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Load)
            return is_read and (_name(parent) in _offered(module) or bool(self._module(parent)))
        if name.startswith("__") and name.endswith("__") and not isinstance(node, ast.alias):
            return bool(_SPECIAL_NAME.fullmatch(name))
        if isinstance(node, ast.Attribute):
            return name in self.own or name in self.attributes or bool(self._module(node.value))
        if isinstance(node, ast.Constant):
            return not re.match(r"b?'/+proc", repr(node.value)[:20])
        if isinstance(node, ast.Name) and name in _SETS:
            return getattr(parent, "func", None) is node
        is_call = isinstance(node, ast.Call)
        is_unordered = isinstance(parent, ast.Compare) or _name(parent) in ("len", "operand")
        if isinstance(node, ast.Set | ast.SetComp) or (is_call and name in _SETS):
            members = getattr(node, "elts", [None])
            return is_unordered or all(isinstance(each, ast.Constant) for each in members)
        if is_call and name in _VIEWS:
            is_looped = isinstance(parent, ast.For | ast.comprehension)
            return is_unordered or is_looped or _name(parent) in _TAKE_VIEWS
        return True


@lru_cache(maxsize=16)
def is_safe_to_fork(sources: tuple[tuple[str, bytes], ...]) -> bool:
    """Return whether these files, each with its name, keep to the safe part of Python."""
    texts = [text.replace(PROBES.encode(), PROBES_MODULE.encode()) for _, text in sources]
    trees = [tree for text in texts if (tree := parse(text))]
    if len(trees) < len(texts):
        return False
    parts = {part for name, _ in sources for part in name.removesuffix(".py").split("/")}
    program = _Sources(trees, parts - sys.stdlib_module_names)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tables = [symtable.symtable(text, "", "exec") for text in texts]  # type: ignore[arg-type]
    looked_up = {name for table in tables for name in _globals(table) if not name.startswith("__")}
    own = {*program.own, *program.modules} - vars(builtins).keys()
    names_are_safe = looked_up <= {*own, *_BUILTINS, *_SETS}
    return (
        names_are_safe and program.imports_are_safe and all(map(program.is_safe, program.parents))
    )
