"""The plain facts of Python."""

from letterproof.languages import Facts, Release, Trial

# Only for errors whose own words mislead a beginner, or give no remedy.
_BUILD_ADVICE = {
    r"expected ':'": "A line that opens a block, as with if, for or def, must end in a colon.",
    r"invalid (non-printable )?character": (
        "The line has a pasted character, such as a curly quote, so type it afresh."
    ),
    r"invalid syntax": "Python cannot read this line, so check it and the end of the one before.",
}
_EXCEPTION_ADVICE = {
    "EOFError": "It asked for more input than this case has.",
    r"ValueError: (invalid literal|could not convert)": "That text is not such a number.",
    r"(Type|Attribute)Error: .*'NoneType'": (
        "A value is None. Check that each function returns its result on every path."
    ),
    r"TypeError: (?=.*\bstr\b).*\b(int|float)\b": (
        "Text is mixed with a number. input() gives text; convert with int, float or str."
    ),
    "NameError": "That name has no value yet. Check its spelling, and where it is first set.",
    "IndexError": "The index is out of range: the last one is the length less 1.",
    "KeyError": "The dictionary does not hold that key.",
    "AssertionError": "The condition of an assert is false.",
}

_TRIAL = 'import sys\nprint("?", end="", flush=True)\nsys.stdin.readline()\n'
_QUERY = """
[(comment) (line_continuation)] @comment
(string) @literal
["and" "else" "for" "if" "in" "is" "lambda" "not" "or"] @keyword ; even inside an f-string
(try_statement body: (_) @tried)
(try_statement (_) @part_of_try)
[(function_definition name: (_) @defined) (class_definition name: (_) @defined)]
(ERROR) @unread
["if" @if "for" @for @loop "while" @while @loop "break" @break "try" @try "class" @class]
(if_statement "if" @exempt condition: (_) @_test (#match? @_test "__name__"))
[(match_statement) @switch (function_definition) @function (call function: (_) @call)]
"""
_NON_PRINTERS = (
    "open", "split", "strip", "rstrip", "lstrip", "startswith", "endswith", "find", "count",
)  # fmt: skip

FACTS = Facts(
    name="python",
    titles=("Python",),
    rank=30,
    suffixes=(".py",),
    trials=(Trial("main.py", _TRIAL, "python3", (".py",)),),
    packages={"python3": "python3"},
    releases=(
        Release(
            ("python3", "python"),
            r"Python (\d+\.\d+)",
            "python{0}-venv",
            "/usr/bin/python{0} -m venv ..",
            "ppa:deadsnakes/ppa",
        ),
    ),
    pause=r"\bsleep\b",
    grammars=("tree_sitter_python",),
    query=_QUERY,
    library_name=r"\.?\w+(\.\w+)*(\.\*)?",
    library_text="python3 -m pydoc builtins sys time posix math itertools collections array;"
    """ cd "$(python3 -c 'import os; print(os.__file__[:-5])')" && ls && cat *.py */__init__.py""",
    printers=("print", "input"),
    non_printers=_NON_PRINTERS,
    build_advice=_BUILD_ADVICE,
    exception_advice=_EXCEPTION_ADVICE,
    stack_traces=(r"Traceback \(most recent call last\):\n +(?:\| +)?File \".*\n(?: .*\n)*(.*)",),
    failed_starts=(
        r"\A\S*(?:python|pypy)[\d.]*: ((?:can't open|can't find|No module named|Error while) .*)",
        r"\A +File \".*\n(?: .*\n)*((?:Syntax|Indentation|Tab)Error: .*)\n\Z",
    ),
    found_by_name=(".py",),
    marker_files=("__init__.py",),
    readable=("etc/python3*",),
    pinned_environment={
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        # Each version has its own warnings and colours, which would land among the output.
        "PYTHONWARNINGS": "ignore::SyntaxWarning,ignore::DeprecationWarning",
        "PYTHON_COLORS": "0",
    },
    dropped_environment=("PYTHONUNBUFFERED", "PYTHONIOENCODING"),
)
