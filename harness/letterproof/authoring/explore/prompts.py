"""What a prompt asks for, as far as its words tell."""

import re
from collections.abc import Collection
from dataclasses import dataclass

WORD = re.compile(r"[^\W\d_]+")
NUMBER = re.compile(r"(?<![\w.])-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|(?<![\d.])-?\d{1,18}(?:\.\d+)?")
_ESCAPES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_ITEM = re.compile(
    r"(?im)(?:^[^\w\n]*|[ \t]{2}|\t|, |\| ?|(?<=[:?]) |(?= ?[(\[]))(?:(?:press|enter|type) )?[(\[]?"
    r"(\d{1,2}|[a-z])(?:\.(?!\d)|\.?[)\]]| ?(?:[-=]+>|[-:=](?!\d))| (?=to |for ))[ \t]*"
    r"(?=((?:[^\s(\[,|]| (?! ))+))"
)
_LIST = re.compile(r"(\w+(?: ?[/|] ?\w+)+)|[(\[:] ?(\w+(?:(?:, or |, ?| or )\w+)+)[)\]:?]")
_SIGNS = re.compile(r"[(\[]((?:[-+*/%^x][ ,]*(?:or )?){2,})[)\]]")
_NAMED = re.compile(r"""(?<!\w)['"](\w{1,12})['"]|[(\[]([A-Za-z])[)\]](?=[a-z])""")
_RANGE = re.compile(r"(\d+) ?(?:-|to|and|\.\.) ?\$?(\d+)")
_CHOOSES = re.compile(r"(?i)choi[cs]e|choose|select|option|menu|pick|command|op[cç]|escolh")
_ASKS = re.compile(r"(?i)[?:]( ?\(.*\))?$|^(please )?(enter|type|guess)|\(.* or .*\)")
_PAUSES = re.compile(r"(?i)\W*\b(press|hit|pressione) \W?(enter|return|any key)")
_MAY_BE_EMPTY = re.compile(r"(?i)\b(leave|or|if) (it )?(blank|empty)|(blank|empty|enter) (for|to)")

IDENTITY = r"\bid\b|\broll ?n|\bacc(ount|t)?\.? ?n[ou]|isbn|\bcode\b"
# What a person would type. The first topic that a prompt's words match is the one.
TOPICS = {
    r"yyyy-mm-dd": ("2024-03-15", "2001-12-31", "1999-07-01"),
    r"dd[-/]mm[-/]y": ("15/03/2024", "31/12/2001", "01/07/1999"),
    r"mm[-/]dd[-/]y": ("03/15/2024", "12/31/2001", "07/01/1999"),
    r"hh:mm": ("09:30", "14:05", "23:59"),
    r"how many|number of|count\b|size|quantity|rounds|rows": ("2", "3", "1", "4", "5"),
    r"letter|character": tuple("eatosrnilzq"),
    r"\bpin\b": ("4321", "2468", "1357", "8642"),
    r"phone|mobile|contact n": ("5551234567", "5559876543", "5550001111"),
    r"e-?mail": ("ada@example.com", "bo@example.org", "cy@example.net"),
    r"pass(word|code)|secret": ("Secret42!", "opensesame", "Tr1cky#Word", "abc12"),
    r"\bdate\b": ("2024-03-15", "2001-12-31", "15/03/2024"),
    r"file": ("notes.txt", "data.txt"),
    IDENTITY: ("101", "102", "103", "7", "205"),
    r"\byear\b": ("2024", "1999", "2000", "1900", "2023"),
    r"\bage\b": ("20", "35", "17", "66", "8"),
    r"mark(?! as)|score|grade|percent": ("85", "72", "64", "93", "41", "58"),
    r"amount|deposit|withdraw|price|cost|salary|balance|\bbet\b|\$": (
        *("50", "120", "20", "200", "35", "500", "1000"),
    ),
    r"\b(number|index|guess|integer|position|month|day)\b": ("1", "2", "3", "7", "12", "25"),
    r"title|book|movie|song": ("Dune", "Emma", "Ulysses", "The Hobbit", "Moby Dick"),
    r"task|descri|note|sentence|text|message|address|string|phrase": (
        *("Shopping", "Laundry", "Buy milk", "Call the bank", "level"),
    ),
    r"item|product": ("Pen", "Lamp", "Mug", "Chair"),
    r"name|username|surname|author|who\b|nome": ("Maria", "Ada", "Tom", "Zoe", "Ben"),
}


@dataclass(frozen=True)
class Prompt:
    """One occasion on which the program waits."""

    key: str  # the same whenever it asks the same thing
    site: int | None  # the read that waits, if there is source to tell
    line: str
    options: dict[str, str]  # each choice that it offers, and its label
    is_closed: bool  # it asks for one of those, and for nothing else
    topic: str
    numbers: tuple[float, ...]  # in the line
    span: tuple[int, int] | None
    is_pause: bool
    may_be_empty: bool


def lines_of(text: str) -> list[str]:
    """Those with something on them, without colours or margins."""
    return [line for raw in _ESCAPES.sub("", text).splitlines() if (line := raw.strip())]


def numbers_in(text: str) -> list[float]:
    return [float(number.replace(",", "")) for number in NUMBER.findall(text)]


def gist(line: str, printed: Collection[str], typed: Collection[str]) -> str:
    """The words of a line that are the program's own, and not its data."""
    words = (word for word in WORD.findall(line.lower()) if len(word) > 1)
    return " ".join(w for w in words if (w in printed if printed else w not in typed))


def prompt_in(reply: str, site: int | None, printed: Collection[str], typed: set[str]) -> Prompt:
    """The question that a reply ends with."""
    *earlier, line = (each[-200:] for each in lines_of(reply)[-2:] or [""])
    if not WORD.search(line) and earlier and _ASKS.search(earlier[0]):
        line = f"{earlier[0]} {line}"  # a question, and then a bare ">"
    if site is None and reply.endswith("\n") and not line.endswith((":", "?", ">")):
        line = line if _CHOOSES.search(line) or re.match("(?i)(please )?enter", line) else ""
    topic = next((each for each in TOPICS if re.search(rf"(?<![a-z])(?:{each})", line.lower())), "")
    inline = _items(line) or _listed(line)
    options = inline or _items(_ESCAPES.sub("", reply[-3000:]))
    is_closed = len(options) > 1 and bool(inline or _CHOOSES.search(line) or not topic)
    labels = WORD.findall(" ".join(options.values()).lower())
    is_closed |= len(options) > 2 and "index" in topic and all(w in printed for w in labels)
    named = {a or b: "" for a, b in _NAMED.findall(line)}
    span = next(((int(a), int(b)) for a, b in _RANGE.findall(line) if int(a) < int(b)), None)
    return Prompt(
        key=f"{site} {gist(line, printed, typed)}",
        site=site,
        line=line,
        options=named | options,
        is_closed=is_closed or len(named) > 1,
        topic=topic,
        numbers=tuple(numbers_in(_RANGE.sub(r"\1 \2", line))),
        span=span,
        is_pause=bool(_PAUSES.match(line) or (_PAUSES.search(line) and not topic))
        and not re.search(r"(?i)\bor\b", line),
        may_be_empty=bool(_MAY_BE_EMPTY.search(line)),
    )


def _items(text: str) -> dict[str, str]:
    """The last menu. A numbered list may come before it."""
    items: dict[str, str] = {}
    for key, label in _ITEM.findall(text):
        if key in items:
            items = {}
        items[key] = re.sub(r"(?i)^(to|for) | or$", "", label.strip(" .:?"))
    return items if len(items) > 1 else {}


def _listed(line: str) -> dict[str, str]:
    """As in (y/n), or (rock, paper or scissors)."""
    if signs := _SIGNS.search(line):
        return dict.fromkeys(re.findall(r"[-+*/%^x]", signs[1]), "")
    if (found := _LIST.search(line)) and not re.search(r"(?i)\b(dd|mm|km|m/s)\b", found[0]):
        is_bracketed = found[2] or re.search(rf"[(\[] ?{re.escape(found[0])}", line)
        if is_bracketed or found[0].lower() in ("y/n", "yes/no"):
            return dict.fromkeys(re.split(r", or | or | ?[/|,] ?", found[1] or found[2]), "")
    return {}
