"""Python's syntax trees: reading them, their scopes and imports, and which file is the program.

Grades rest on these, so they are Python's own. tree-sitter accepts files that Python refuses, and
misreads some that it accepts, such as a bracketed line that is indented less than its block.
"""

import ast
import json
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from letterproof.languages import Candidate, choose, reached, stem
from letterproof.languages.preparing import BUILD_LIMITS, run_tool, succeeded
from letterproof.languages.subject import Subject
from letterproof.model.files import Files
from letterproof.sandbox.host import Host

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
INTERPRETER = re.compile(r"(python|pypy)[\d.]*")
_LONGEST_SOURCE = 200_000

_READERS = {"input", "stdin", "fileinput"}

# Each file's tree, or null if it is invalid. A constant that JSON cannot hold becomes null too.
_WRITE_TREES = """\
import ast, json, sys
def plain(node):
    return dict(vars(node), _type=type(node).__name__) if isinstance(node, ast.AST) else None
def dumped(source):
    try:
        compile(source, "", "exec")
        return json.dumps(ast.parse(source), default=plain)
    except (SyntaxError, ValueError, RuntimeError, MemoryError):
        return "null"
with open(".trees", "w") as file:
    file.write("[%s]" % ",".join(dumped(open(name, "rb").read()) for name in sys.argv[1:]))
"""

Trees = Mapping[str, ast.Module | None]  # by file; None if it cannot be read


def parse(source: bytes) -> ast.Module | None:
    """Return the tree, or None if the source is too long to read safely, or invalid to us."""
    if len(source) > _LONGEST_SOURCE:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "", "exec", dont_inherit=True)  # it finds errors that parsing does not
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def interpreter_of(subject: Subject) -> str:
    """Return the Python that runs the program, or the usual one if a script starts it."""
    run = subject.prepared.run_command
    return run[0] if run and INTERPRETER.fullmatch(os.path.basename(run[0])) else "python3"


def trees_of(files: Files, host: Host, python: str) -> Trees:
    """Return each file's tree. What we cannot parse goes to `python`, which may be newer."""
    trees = {name: parse(file.content) for name, file in files.items()}
    unread = {n: f for n, f in files.items() if not trees[n] and len(f.content) <= _LONGEST_SOURCE}
    command = (python, "-I", "-S", "-W", "ignore", "-c", _WRITE_TREES, *unread)
    if unread and succeeded(run_tool(host, command, unread)):
        written = host.work.read(".trees", BUILD_LIMITS.file_size) or b""
        with suppress(ValueError, RecursionError):
            trees.update(zip(unread, json.loads(written, object_hook=_node), strict=True))
    return trees


def valid_among(subject: Subject, sources: Files) -> Files:
    """Return the sources in which the program's interpreter finds no syntax error."""
    trees = trees_of(sources, subject.host, interpreter_of(subject))
    return {name: file for name, file in sources.items() if trees[name]}


def _node(fields: dict[str, Any]) -> ast.AST:
    """Return a node of another Python's tree. One of a kind that we lack only holds its parts."""
    node = ast.AST.__new__(getattr(ast, fields.pop("_type"), ast.expr))
    vars(node).update(fields, _fields=tuple(fields))
    return node


def in_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of a module, class or function in order, without entering nested ones."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):  # its loop variable is its own
            pending += [*node.ifs, node.iter]
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            pending += list(ast.iter_child_nodes(node))[::-1]


def imports(tree: ast.AST) -> Iterator[tuple[str, ast.alias, int]]:
    """Yield each imported dotted name, with its alias and line. A relative one loses its dots."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for alias in node.names:
                yield f"{module}.{alias.name}" if module else alias.name, alias, node.lineno


def main_file(files: Files, provided: Collection[str], host: Host) -> str:
    """Return the file that is the program, or raise UnclearSubmission if several could be."""
    if len(files) == 1:
        return next(iter(files))
    parsed = trees_of(files, host, "python3")
    trees = {name: tree for name, tree in parsed.items() if tree}
    links = {name: _files_imported(parsed[name], files[name].content, files) for name in files}
    for name in trees.keys() & set(provided):  # a driver may load the student's file by its name
        texts = {node.value for node in ast.walk(trees[name]) if isinstance(node, ast.Constant)}
        links[name] |= {other for other in files if texts & {other, stem(other)}}
    marked = {name for name in files if _has_guard(parsed[name], files[name].content)}
    uses = {name: reached(name, links) for name in files}
    idle = {n for n in trees if not any(isinstance(node, ast.Call) for node in in_scope(trees[n]))}
    # A file with a syntax error stays in, so that no other is run in place of a broken program.
    names = [n for n in files if n not in idle or stem(n).lower() == "main"]
    readers = {name for name in trees if _reads_input(name, uses[name], trees)}
    # A file that tries out parts of an interactive program, and itself reads nothing, is a scratch.
    scratch = {name for name in trees.keys() - readers if uses[name] & readers}
    scratch -= {name for name in scratch if stem(name).lower() == "main"} | marked & set(provided)
    names = [name for name in names if name not in scratch] or list(files)
    candidates = [Candidate(name, name, stem(name), uses[name], name in marked) for name in names]
    return choose(candidates, provided, "name it main.py").file


def _files_imported(tree: ast.AST | None, source: bytes, names: Collection[str]) -> set[str]:
    # A broken file still shows its imports.
    lines = (parse(line.strip()) for line in source.splitlines()[:1000] if b"import" in line)
    trees = [tree] if tree else filter(None, lines)
    parts = {part for each in trees for dotted, _, _ in imports(each) for part in dotted.split(".")}
    return {name for name in names if stem(name.removesuffix("/__init__.py")) in parts}


def _has_guard(tree: ast.AST | None, source: bytes) -> bool:
    if tree is None:
        return b"__main__" in source
    comparisons = (node for node in ast.walk(tree) if isinstance(node, ast.Compare))
    return any("__name__" in _names(node) for node in comparisons)


def _reads_input(name: str, uses: Collection[str], trees: Mapping[str, ast.Module]) -> bool:
    """Return whether running a file may read input. It follows bare names, so errs towards yes."""
    calls: dict[str, set[str]] = defaultdict(set)
    for other in {name, *uses} & trees.keys():
        for node in ast.walk(trees[other]):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                calls[node.name] |= _names(node)
            elif isinstance(node, ast.alias) and node.asname:
                calls[node.asname].add(node.name)
        for node in trees[other].body:
            is_run = other == name or not _has_guard(node, b"")
            if is_run and not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                calls[""] |= _names(node)
    return bool(reached("", calls) & _READERS)


def _names(tree: ast.AST) -> set[str]:
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}
