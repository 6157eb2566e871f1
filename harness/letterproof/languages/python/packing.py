"""A Python sample, for students to run."""

import os

from letterproof.languages.commands import sources
from letterproof.languages.packing import Packed, zip_behind
from letterproof.languages.python.facts import FACTS
from letterproof.languages.subject import Subject
from letterproof.languages.tools import run_tool, succeeded
from letterproof.model.text import decode

_REVEALS = (
    "It is Python bytecode, with no comments, and runs only under Python {version}."
    " The dis module shows all its names, texts and logic, and a decompiler may rebuild it."
)
# Run by the sample's own interpreter, since bytecode belongs to one version.
_COMPILE = """\
import ast, importlib.util, marshal, sys
texts = {name: open(name, "rb").read() for name in sys.argv[1:]}
shows_docstrings = any(b"__doc__" in text for text in texts.values())
for name, text in texts.items():
    tree = ast.parse(text, name)
    for node in () if shows_docstrings else ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    with open(name + "c", "wb") as file:
        code = compile(tree, name, "exec")
        file.write(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
print("%d.%d" % sys.version_info[:2], end="")
"""
_MAIN = """\
import marshal, os, sys, types
if "%d.%d" % sys.version_info[:2] != {version!r}:
    sys.exit("This sample runs only under Python {version}.")
code = marshal.loads(__loader__.get_data("code/" + {main!r} + "c")[16:])
sys.path[0] = os.path.join(sys.path[0], "code", os.path.dirname({main!r}))
sys.argv[0] = {main!r}
launcher, main = sys.modules["__main__"], types.ModuleType("__main__")
sys.modules["__main__"], main.__file__ = main, os.path.abspath({main!r})
exec(code, vars(main))
"""


def packed(subject: Subject) -> Packed | None:
    """Its bytecode in a zip. None unless it is started by the name of one of its files."""
    files = subject.prepared.sources
    python, *words = subject.prepared.run_command
    if not words or (main := os.path.normpath(words[0])) not in files:
        return None
    wanted = {*subject.own_sources(FACTS.suffixes), *subject.assignment.provide}
    command = (python, "-I", "-S", "-W", "ignore", "-c", _COMPILE, *sources(wanted, FACTS.suffixes))
    recording = run_tool(subject.host, command, files)
    made = subject.host.work.snapshot()
    if not succeeded(recording) or f"{main}c" not in made:
        return None
    version = decode(recording.replies[0])
    members = {f"code/{name}": file.content for name, file in made.items() if name not in files}
    members["__main__.py"] = _MAIN.format(version=version, main=main).encode()
    content = zip_behind("#!/usr/bin/env python3\n", members)
    return Packed(content, ("python3",), tuple(words[1:]), _REVEALS.format(version=version))
