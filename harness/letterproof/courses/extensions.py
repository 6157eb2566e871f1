"""An extension, as an instructor types it or as a spreadsheet rewrites it."""

import re
from datetime import datetime, timedelta

from letterproof.model.adjustment import Extension
from letterproof.model.deadline import parse_moment
from letterproof.model.errors import InputError

_UNITS = {"weeks": "w|wks?", "days": "d", "hours": "h|hrs?", "minutes": "mins?"}
_SPAN = re.compile(
    r"\+? ?"
    + "".join(
        rf"(?:(?P<{unit}>\d{{1,4}}(?:[.,]\d\d?)?) ?(?:{unit}?|{short})(?:,? (?:and )?)?)?"
        for unit, short in _UNITS.items()
    )
)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_YEAR_LAST = re.compile(r"(\d\d?|[a-z]{3,9})([-/., ]+)(\d\d?|[a-z]{3,9})[-/., ]+(\d{4})\b,?", re.I)
_REMEDY = 'Write a deadline such as 2027-03-04 23:59, a span such as "2 days", or yes.'


def parse_extension(text: str, due: datetime | None) -> Extension | None:
    words = text.lower()
    if words in ("", "no", "n", "false", "none", "0"):
        return None
    if words in ("yes", "y", "true"):
        return "waived"
    if (span := _SPAN.fullmatch(words)) and span.lastgroup:
        amounts = span.groupdict("0").items()
        return timedelta(**{unit: float(n.replace(",", ".")) for unit, n in amounts}) or None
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


def year_first(text: str) -> str:
    """A spreadsheet saves a date in its own country's order, whatever was typed."""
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
        months = [n for n, full in enumerate(_MONTHS, 1) if full.startswith(name.lower())]
        if not months or not number.isdigit():
            return text
        day, month = int(number), months[0]
    return f"{year}-{month:02}-{day:02}{text[match.end() :]}"
