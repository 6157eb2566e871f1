"""Which probes go into Python source."""

import pytest

from building import Work
from letterproof.languages.events import Operand, Role
from letterproof.languages.python.instrument import INSTRUMENTER


@pytest.mark.parametrize(
    ("source", "roles"),
    [
        ("a = float(input().strip())", {Role.CONVERSION}),
        ("a = list(map(int, input().split('/')))", {Role.CONVERSION, Role.SPLIT}),
        ("a = {}.get(input())", {Role.TEXTS}),
    ],
)
def test_what_becomes_of_a_line_is_logged(host, source, roles):
    _, events = Work(host, {"a.py": source}).logged()
    assert {site.role for site, e in events if isinstance(e, Operand) and e.text == "1"} == roles


def test_a_stray_file_that_is_not_python_gets_none(host):
    work = Work(host, {"main.py": "print(1)", "old.py": "x = 1\nprint 'old'"})
    assert {site.place.file for site in INSTRUMENTER.probed(work.subject).survey.sites} == {
        "main.py"
    }
