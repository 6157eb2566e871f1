"""A report as a comment above the student's source, which must still build."""

import re

from letterproof.model.files import encoded_like, text_of
from letterproof.model.text import escape_controls

# Block comments, because C89 has no others.
_C_AND_JAVA = (".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".java")
_BLOCK = (*_C_AND_JAVA, ".cs", ".go", ".js", ".kt", ".rs", ".swift", ".ts")
_HASH = (".py", ".pl", ".r", ".rb", ".sh")
_LINE = r"[^\r\n]*(?:\r\n?|\n|\Z)"
_SHEBANG = re.compile(rf"#!(?!\[){_LINE}")  # #![ opens an attribute in Rust
_CODING = re.compile(rf"(?:[ \t\f]*(?:#{_LINE}|\r?\n))??[ \t\f]*#[^\r\n]*?coding[:=]{_LINE}")
# Between the characters of */ and /*, and within a trigraph.
_JOINTS = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?/)")
_PLAIN_MARKS = str.maketrans("·→↵…\u2039\u203a", "_>$~<>")  # one for one, to keep a caret in place


def takes_comment(name: str) -> bool:
    """Return whether we know how to write a comment in a file of this name."""
    return name.lower().endswith(_BLOCK + _HASH)


def with_comment(name: str, source: bytes, report: str) -> bytes | None:
    """Return the source, every byte kept, below the report. Return None if it is not text."""
    suffix = name[name.rfind(".") :].lower()
    try:
        text = text_of(source, "surrogateescape")
    except UnicodeDecodeError:
        return None
    if "\0" in text:
        return None
    # These count only at the top of the file.
    coding = _CODING.match(text) if suffix in _HASH else None
    top = coding or _SHEBANG.match(text)
    head, body = (top[0], text[top.end() :]) if top else ("", text)
    # javac reads the locale's encoding, and Python the declared one.
    declares_another = coding and not re.search("(?i)utf-?8", coding[0])
    in_ascii = suffix == ".java" or declares_another or re.search("[\udc80-\udcff]", text)
    lines = [escape_controls(line) for line in report.rstrip("\n").split("\n")]
    lines = _comment([_ascii(line) for line in lines] if in_ascii else lines, suffix)
    end = "\r\n" if "\r\n" in text else "\n"
    if head and not head.endswith(("\r", "\n")):
        head += end
    return encoded_like(source, head + "".join(line + end for line in lines) + body)


def _ascii(line: str) -> str:
    return re.sub(r"[^ -~]", lambda c: f"<U+{ord(c[0]):04X}>", line.translate(_PLAIN_MARKS))


def _comment(report: list[str], suffix: str) -> list[str]:
    # Two lines of our own come first, so that Python finds no coding line in the report.
    title = f"Feedback. It moves your code down by {len(report) + 3} lines."
    if suffix in _HASH:
        return [f"# {title}", "#", *(f"# {line}" if line else "#" for line in report), ""]
    lines = [_JOINTS.sub(r"\\", line) for line in report]
    if suffix == ".java":  # \u is read even in a comment, unless its backslash is doubled
        lines = [re.sub(r"(?<!\\)(\\\\)*\\u", r"\\\g<0>", line) for line in lines]
    # The margin keeps a backslash at the end of a line from joining a * to a /.
    return [f"/* {title}", " *", *(f" * {line}" if line else " *" for line in lines), " */"]
