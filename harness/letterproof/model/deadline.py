"""Due dates and late policies, as instructors write them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from letterproof.model.errors import InputError

_MOMENT = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)"
    r"(?:[T ]+(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?|(?= *[AP]M\b)) *([AP]M\b)?)? *(.*)",
    re.IGNORECASE,
)
_PENALTY = re.compile(r"(\d+(?:\.\d+)?) *(%|points?)(?: *(?:per|a|an|/) *(day|hour))?")
_EXAMPLE = "Write it as 2027-03-01 23:59 America/Los_Angeles, or with an offset such as -08:00."


@dataclass(frozen=True)
class LatePolicy:
    """Late work loses `amount`, once or for each `period` begun."""

    amount: float = 100
    is_percent: bool = True  # of the full score; otherwise points
    period: timedelta | None = None


def parse_moment(text: str, usual_zone: tzinfo | None = None) -> datetime:
    """A deadline lasts to the end of its last unit: a day, a minute or a second."""
    if not (match := _MOMENT.fullmatch(text.strip())):
        raise InputError(f'"{text}" is not a date and time', _EXAMPLE)
    year, month, day, hour, minute, second, half, zone_name = match.groups()
    if not (zone := _zone(zone_name) if zone_name else usual_zone):
        raise InputError(f'"{text}" has no time zone', _EXAMPLE)
    if half and not 1 <= int(hour) <= 12:
        raise InputError(f'"{text}" mixes the 24-hour clock with {half.upper()}', _EXAMPLE)
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour or 23)
    time = hours, int(minute or (0 if hour else 59)), int(second or 59), 999_999
    try:
        return datetime(int(year), int(month), int(day), *time, tzinfo=zone)
    except ValueError as error:
        raise InputError(f'"{text}": {error}', _EXAMPLE) from None


def _zone(name: str) -> tzinfo:
    try:
        if name.upper() in ("Z", "UTC", "GMT"):
            return timezone.utc
        if offset := re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d?):?([0-5]\d)?", name):
            span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-span if offset[1] == "-" else span)
        if "/" in name:  # EST and its like mean a fixed offset, which is wrong for half the year
            return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise InputError(f'unknown time zone "{name}"', _EXAMPLE)


def parse_late_policy(text: str) -> LatePolicy:
    words = text.strip().lower()
    if words in ("zero", "mark"):
        return LatePolicy(100 if words == "zero" else 0)
    if not (match := _PENALTY.fullmatch(words)):
        raise InputError(
            f'"{text}" is not a late policy',
            'Write zero, mark, or a penalty such as "20%", "5 points" or "10% per day".',
        )
    period = timedelta(**{f"{match[3]}s": 1}) if match[3] else None
    return LatePolicy(float(match[1]), match[2] == "%", period)
