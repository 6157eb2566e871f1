"""One request: who is asking, which students they ask for, and how they are answered."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import permutations
from typing import cast
from urllib.parse import unquote, urlencode

from flask import Response, abort, current_app, g, redirect, request
from markupsafe import Markup
from werkzeug.local import LocalProxy
from werkzeug.wrappers import Response as Answer

from letterproof.classroom.decisions import Decision, login_name
from letterproof.model.errors import InputError
from letterproof.reports.pages import environment
from letterproof.review.folder import Folder, Grades, Student

_STRAIGHT = str.maketrans("\u2018\u2019\u02bc\u201c\u201d", "'''\"\"")
_LETTER = r"(?:[^\W\d_A-Z]|[\u0300-\u036f])"  # any but a plain capital, which starts a new word
_WORD = re.compile(
    rf"\\[nt]|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+|\d+|[A-Z]+(?!{_LETTER})|[A-Z]?{_LETTER}+"
)
_MARKUP = re.compile(r"(<[^>]*>|&#?\w+;)")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"(\w+)[ '\u2019-]\Z"), re.compile(r"\A[ '\u2019-](\w+)")
_SHORTEST_ID, _SHORTEST_PAIR, _NEAR = 4, 5, 30


@lru_cache(maxsize=20_000)
def folded(text: str) -> str:
    """Return the text without letter case, accents or curly quotes."""
    letters = unicodedata.normalize("NFKD", text.translate(_STRAIGHT)).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=5000)
def _spellings(known: tuple[str, ...]) -> frozenset[str]:
    """Return each part of these names and ids, and each login that two parts could make."""
    found = set()
    for name in known:
        found |= set(re.findall(rf"\d{{{_SHORTEST_ID},}}", name))
        parts = [folded(word) for word in _WORD.findall(name) if not word.isdigit()]
        pairs: list[tuple[str, ...]] = [*permutations(parts, 2)]
        if len(parts) == 1 and name.islower():  # Canvas joins them, as in doejane
            cuts = ((parts[0][:at], parts[0][at:]) for at in range(2, len(parts[0]) - 1))
            pairs = [pair for cut in cuts for pair in permutations(cut)]
        found |= {*parts, *(w for a, b in pairs for w in (a, a + b, a[0] + b, a + b[0]))}
    return frozenset(word for word in found if len(word) > 1)


def replaced(text: str, known: tuple[str, ...], by: Callable[[str], str]) -> str:
    """Replace every email address, and each word that spells one of the known names."""
    spellings, joined = _spellings(known), [folded(name) for name in known if name.islower()]
    whole = " ".join(re.sub(r"[\W\d_]", "", folded(name)) for name in known)

    def is_particle(match: re.Match[str]) -> bool:
        """Whether it runs on into the word beside it as the name does, like van or O'."""
        before = _WORD_BEFORE.findall(text[max(match.start() - _NEAR, 0) : match.start()])
        after = _WORD_AFTER.findall(text[match.end() : match.end() + _NEAR])
        pairs = *(word + match[0] for word in before), *(match[0] + word for word in after)
        return any(len(pair) >= _SHORTEST_PAIR and folded(pair) in whole for pair in pairs)

    def replacement(match: re.Match[str]) -> str:
        word, around = match[0], text[max(match.start() - 1, 0) : match.end() + 1]
        # Canvas drops an accented letter, where others drop only the accent.
        forms = {folded(word), word.encode("ascii", "ignore").decode().lower()}
        is_middle = word.istitle() and len(word) > 3 and any(folded(word) in n for n in joined)
        is_everyday = word.isascii() and word.islower() and len(word) < 3 and "_" not in around
        is_name = is_middle or (forms & spellings and not is_everyday)
        is_name = is_name or (folded(word) in whole and is_particle(match))
        return by(word) if is_name or "@" in word else word

    return _WORD.sub(replacement, text)


@lru_cache(maxsize=5000)  # a long list has no time to do it again
def blanked(html: str, known: tuple[str, ...]) -> str:
    """Blank the names in the text of some HTML, even one that a mark has cut in two."""
    pieces = _MARKUP.split(html)
    stand_ins = [
        ("" if piece.startswith(("<span", "</span")) else " ") if number % 2 else piece
        for number, piece in enumerate(pieces)
    ]
    text, at = replaced("".join(stand_ins), known, lambda word: "▒" * len(word)), 0
    for number, piece in enumerate(stand_ins):
        if number % 2 == 0:
            pieces[number] = text[at : at + len(piece)]
        at += len(piece)
    return "".join(pieces)


_LONGEST_TEXT = 10_000
_QUERY = "q", "show", "cause", "marker"  # which students a list shows

folder = cast(Folder, LocalProxy(lambda: current_app.extensions["folder"]))
# As they were when this request first asked for them.
grades = cast(Grades, LocalProxy(lambda: g.get("now") or g.setdefault("now", folder.grades())))


class Names:
    """What a page calls students: by name, or by a code while names are hidden."""

    def __init__(self) -> None:
        self.hidden = request.cookies.get("letterproof-names") == "hidden"
        self._known_as = grades.last_run.known_as

    def of(self, student: Student) -> str:
        return f"Student {student.ref[:6]}" if self.hidden else student.handin.student

    def in_message(self, text: str) -> str:
        """Return a message with each student called as `of` calls them."""
        students = grades.students.values() if self.hidden else ()
        for each in sorted(students, key=lambda student: -len(student.handin.student)):
            if (name := each.handin.student) in text:
                text, found = re.subn(rf"(?<!\w){re.escape(name)}(?!\w)", self.of(each), text)
                text = self.in_text(text, each.handin.key) if found else text
        return text

    def in_text(self, text: str, key: str) -> str:
        """Blank a student's name in plain text, if names are hidden."""
        return replaced(text, self._known_as[key], lambda _: "▒▒▒") if self.hidden else text

    def in_pane(self, html: Markup, *keys: str) -> Markup:
        """Blank these students' names, if names are hidden. Every pane of work comes here."""
        if not self.hidden:
            return html
        return Markup(blanked(html, sum((self._known_as[key] for key in keys), ())))


def selected(query: Mapping[str, str], including: Student | None = None) -> list[Student]:
    """List the students whom a query asks for. Hidden names go in the order of their codes."""
    names, groups, markers = Names(), grades.summary.groups, grades.markers
    show, cause, marker = map(query.get, ("show", "cause", "marker"))
    words = folded(query.get("q", "")).split()

    def is_found(student: Student) -> bool:
        own = " ".join([student.grade.result.reason, *student.causes.values()]), student.handin.key
        said = own, *((groups[each].text, groups[each].key) for each in student.causes)
        texts = names.of(student), *(names.in_pane(Markup(text), key) for text, key in said)
        known = " ".join(map(folded, [*texts, "" if names.hidden else student.grade.id]))
        return all(word in known for word in words)

    def is_selected(student: Student) -> bool:
        return student is including or (
            (not show or show in student.marks)
            and (not cause or cause in student.causes)
            and (not marker or marker == markers.get(student.handin.key))
            and (not words or is_found(student))
        )

    found = list(filter(is_selected, grades.students.values()))
    if names.hidden:
        found.sort(key=lambda student: student.ref)
    return found


def student_at(ref: str) -> Student:
    """Return the student whom an address names, or answer 404."""
    return grades.students.get(ref) or abort(404)


def who() -> str:
    """Return the marker's name: the one that this browser gave, or else the login name."""
    return unquote(request.cookies.get("letterproof-who", "")) or login_name()


def link(path: str, **query: object) -> str:
    """Return the address of a path within the app."""
    asked = urlencode({name: value for name, value in query.items() if value})
    return request.script_root + (f"{path}?{asked}" if asked else path)


def text(name: str) -> str:
    """Return a field of the form, without the spaces around it."""
    value = request.form.get(name, "").replace("\r\n", "\n").strip()
    if len(value) > _LONGEST_TEXT:
        raise InputError("that text is too long", f"Keep it under {_LONGEST_TEXT:,} characters.")
    return value


def number(name: str, least: float = -1e6, most: float = 1e6) -> float:
    """Return the number in a field of the form, or 0 if the field is empty."""
    typed = text(name) or "0"
    try:
        value = float(typed.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        bounds = f" from {least:g} to {most:g}" if least > -1e6 else ", such as 2 or -0.5"
        raise InputError(f'"{typed}" will not do for the points', f"Write a number{bounds}.")
    return int(value) if value.is_integer() else value


def seen() -> int:
    """Return how many decisions the log held when the form was shown."""
    return max(request.form.get("seen", 0, type=int), 0)


def seen_header() -> dict[str, str]:
    """Return the header that brings a form's `seen` up to date."""
    return {"Letterproof-Seen": str(len(folder.grades().logged))}


def decide(*decided: Decision) -> Answer:
    """Save the decisions, and go back to the form's page."""
    folder.decide(decided, who(), seen())
    return back()


def preview(decision: Decision, student: Student | None = None) -> Answer:
    """Start trying a decision on one student or on all, and go to the page that shows it."""
    name = folder.start_trial(decision, seen(), student.handin.key if student else "")
    return redirect(link(f"/previews/{name}"), 303)


def back() -> Answer:
    """Answer a form by going back to its page, unless our script has stayed there."""
    if request.headers.get("Letterproof-Script") == "stays":
        return Response(status=204, headers=seen_header())
    path = request.form.get("back", "")
    return redirect(link(path if path.startswith("/") and path.isprintable() else "/"), 303)


def page(template: str, **values: object) -> str:
    """Render a template within the frame that every page has."""
    folder.regrade_if_needed(grades)
    # The page may miss what changed while it was made. With no version, it is fetched again.
    state = now if (now := folder.state()) == g.state else now | {"version": ""}
    values["left"] = sum("unmarked" in each.marks for each in grades.students.values())
    values |= {"grades": grades, "jobs": folder.jobs, "state": state, "link": link}
    values |= {"who": who(), "names": Names(), "here": request.full_path.removesuffix("?")}
    values["query"] = {name: request.args.get(name, "") for name in _QUERY}
    return environment(__package__).get_template("frame.html").render(values, template=template)
