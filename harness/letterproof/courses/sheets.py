"""Reading a CSV file as spreadsheets save it, and changing a cell but nothing else."""

import codecs
import csv
import io
import re
from calendar import month_name
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from letterproof.model.assignment import parse_moment, parse_span
from letterproof.model.errors import InputError
from letterproof.model.files import MB, encoded_like, read_bytes, shown, text_of
from letterproof.model.ledger import Extension
from letterproof.model.text import escape_controls

_LARGEST = 16 * MB
_CODE_PAGES = ("cp874", "cp932", "cp936", "cp949", "cp950", *(f"cp{n}" for n in range(1250, 1259)))


@dataclass(frozen=True)
class Row:
    """One row of a sheet."""

    line: int  # where it starts
    cells: tuple[str, ...]  # untrimmed
    source: str  # as in the file, with its quotes and its line end

    def cell(self, column: int) -> str:
        return tidy(self.raw_cell(column))

    def raw_cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """A CSV file. Its rows' sources, once `encoded`, are the file byte for byte."""

    path: Path
    above: str  # titles, and any sep= line
    header: Row
    rows: tuple[Row, ...]  # blank ones too
    delimiter: str
    unicode: bytes | None  # how the file starts, or None if it is in a Windows code page

    @cached_property
    def headings(self) -> list[str]:
        return [as_heading(cell) for cell in self.header.cells]

    @property
    def body(self) -> list[Row]:
        """The rows, less any repeat of the header."""
        return [row for row in self.rows if row.cells != self.header.cells]

    def columns(self, *names: str) -> list[int]:
        """Return the places of those of these headings that the sheet has."""
        return [self.headings.index(name) for name in names if name in self.headings]

    def readings(self, text: str) -> set[str]:
        """Return all that a cell may say, since a sheet does not name its code page."""
        if text.isascii() or self.unicode:
            return {text}
        return {self.encoded(text).decode(page, "replace") for page in _CODE_PAGES}

    def place(self, row: Row) -> str:
        return f"{shown(self.path)}:{row.line}"

    def error(self, row: Row, problem: str, remedy: str) -> InputError:
        return InputError(f"{self.place(row)}: {escape_controls(problem)}", remedy)

    def encoded(self, text: str) -> bytes:
        """Return the bytes of a file with this text, saved as this one was."""
        if self.unicode:
            return encoded_like(self.unicode, text)
        return text.encode("cp1252", "surrogateescape")

    def number(self, cell: str) -> float:
        """Read a number with a decimal point or a decimal comma."""
        text = tidy(cell).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
        if not (match := re.fullmatch(r"([-+]?) ?(\d{1,9}(?:[.,]\d*)?|[.,]\d+)", text)):
            raise InputError(f'"{text}" is not a number', "Write it as 45, 2.5 or -5.")
        sign, digits = match.groups()
        grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", digits)
        # Where commas part the cells, a point is a decimal point.
        if grouped and (grouped[1], self.delimiter) != (".", ","):
            whole = text.replace(grouped[1], "")
            raise InputError(
                f'"{text}" could be {whole} or a fraction', f"Write either {whole} or {text}0."
            )
        return float(sign + digits.replace(",", "."))

    def filled(self, column: int, texts: Mapping[int, str], commas: bool = False) -> bytes:
        """Return the file with new text in one column of the rows that start on these lines.

        With `commas` it is plain CSV, with every cell quoted and nothing above the header.
        """
        sources = (
            self._with_cell(row, column, texts[row.line]) if row.line in texts else row.source
            for row in (self.header, *self.rows)
        )
        if not commas:
            return self.encoded(self.above + "".join(sources))
        rows = csv.reader(sources, delimiter=self.delimiter, skipinitialspace=True)
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
        return text.getvalue().encode("utf-8-sig" if self.unicode else "cp1252", "surrogateescape")

    def _with_cell(self, row: Row, column: int, text: str) -> str:
        body = row.source.rstrip("\r\n")
        # Spreadsheets may drop the empty cells at the end of a row.
        padded = body + self.delimiter * (column + 1 - len(row.cells))
        gap = re.escape(self.delimiter)
        cells = re.finditer(rf'( *("[^"]*(?:""[^"]*)*")?[^{gap}]*)(?:{gap}|\Z)', padded)
        old = list(cells)[column]
        new = f'"{text}"' if old[2] or self.delimiter in text else text
        return padded[: old.start()] + new + padded[old.end(1) :] + row.source[len(body) :]


def tidy(cell: str) -> str:
    """Return a cell without padding, or the invisible characters that come with pasted text."""
    return " ".join(re.sub("[\u200b\u200e\u200f\ufeff]", "", cell).split())


def as_heading(cell: str) -> str:
    """Return the form in which headings are compared."""
    return tidy(cell).casefold()


def read_sheet(
    path: Path,
    is_header: Callable[[Sequence[str]], bool],
    expected: str,
    any_code_page: bool = False,
) -> Sheet:
    """Read a CSV file, finding its delimiter and its header.

    `is_header` sees each row's cells, tidy and in lower case, and `expected` shows a header.
    `any_code_page` is for a sheet in which only ASCII matters, and the rest is passed through.
    """
    text, unicode = _decoded(path, any_code_page)
    lines = list(io.StringIO(text, newline=""))
    named = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', text, re.IGNORECASE)
    sheets = []
    for delimiter in named[1] if named else ",;\t":
        rows, broken_line = _rows(lines, delimiter)
        headers = (at for at, row in enumerate(rows) if is_header([*map(as_heading, row.cells)]))
        if (at := next(headers, None)) is not None:
            above = "".join(row.source for row in rows[:at])
            sheet = Sheet(path, above, rows[at], tuple(rows[at + 1 :]), delimiter, unicode)
            sheets.append((sheet, broken_line))
    if not sheets:
        raise InputError(f"{shown(path)}:1: no header row", f"Start the sheet with: {expected}")
    sheet, broken_line = max(sheets, key=lambda found: len(found[0].header.cells))
    if broken_line:
        raise InputError(
            f"{shown(path)}:{broken_line}: a quotation mark is not closed",
            'Put quotes around the whole cell, and double any inside it: "say ""hi"""',
        )
    return sheet


def _decoded(path: Path, any_code_page: bool) -> tuple[str, bytes | None]:
    content = read_bytes(path, _LARGEST)
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := text_of(content)):
            return text, content[:4]
    if b"\0" not in content and not content.startswith(codecs.BOM_UTF8):
        with suppress(UnicodeDecodeError):
            return content.decode("cp1252", "surrogateescape" if any_code_page else "strict"), None
    problem = f"{shown(path)} is a workbook, or is not text in UTF-8, UTF-16 or Windows-1252"
    raise InputError(problem, 'Save it from the spreadsheet as "CSV UTF-8".')


def _rows(lines: list[str], delimiter: str) -> tuple[list[Row], int]:
    """Return the rows, and the line of any whose open quote swallows the rest of the file."""
    csv.field_size_limit(_LARGEST)  # Moodle puts a whole online submission in one cell
    # Strict parsing would refuse padding after a quote, so an open one is found by a last line
    # that only it can take.
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 0
    with suppress(csv.Error):
        for cells in reader:
            if reader.line_num > len(lines):
                break
            rows.append(Row(start + 1, tuple(cells), "".join(lines[start : reader.line_num])))
            start = reader.line_num
    return rows, start + 1 if start < len(lines) else 0


_YEAR_LAST = re.compile(r"(\d\d?|[a-z]{3,9})([-/., ]+)(\d\d?|[a-z]{3,9})[-/., ]+(\d{4})\b,?", re.I)
_REMEDY = 'Write a deadline such as 2027-03-04 23:59, a span such as "2 days", or yes.'


def parse_extension(text: str, due: datetime | None) -> Extension | None:
    """Read an extension as an instructor types it, or as a spreadsheet rewrites it."""
    words = text.lower()
    if words in ("", "no", "n", "false", "none", "0"):
        return None
    if words in ("yes", "y", "true"):
        return "waived"
    with suppress(InputError):
        return parse_span(text) or None
    dated = year_first(text)
    if not re.match(r"\d{4}[-/]", dated):
        raise InputError(f'"{text}" is not a full date, a span or yes', _REMEDY)
    deadline = parse_moment(dated, due.tzinfo if due else None)
    if due and deadline < due:
        raise InputError(
            f'"{text}" is before the due date, {due:%Y-%m-%d %H:%M}',
            "Correct the date, or empty the cell.",
        )
    return deadline


def recorded_time(text: str, due: datetime | None) -> datetime:
    """Read a time of submission. With no zone it takes the due date's, or else this machine's."""
    zone = (due or datetime.now().astimezone()).tzinfo
    return parse_moment(year_first(text), zone).replace(microsecond=0)


def year_first(text: str) -> str:
    """Put the year first in a date, which a spreadsheet saves in its own country's order."""
    if not (match := _YEAR_LAST.match(text)):
        return text
    first, separator, second, year = match.groups()
    if first.isdigit() and second.isdigit():
        day, month = int(first), int(second)
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and separator != ".":  # dots always put the day first
            raise InputError(
                f'"{text}" could be {year}-{day:02}-{month:02} or {year}-{month:02}-{day:02}',
                "Write the one that you mean, in a cell formatted as text, or a span such as "
                '"2 days".',
            )
    else:
        number, name = (first, second) if first.isdigit() else (second, first)
        months = [n for n, full in enumerate(month_name) if full.startswith(name.capitalize())]
        if not months or not number.isdigit():
            return text
        day, month = int(number), months[0]
    return f"{year}-{month:02}-{day:02}{text[match.end() :]}"
