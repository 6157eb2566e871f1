"""Finding submissions that are much alike."""

import subprocess
import sys
from pathlib import Path

import pytest

from browser import chromium, errors, scrolls_sideways, texts, visit
from copying import ORIGINAL, OUT, invented, keys, similar
from letterproof.classroom.similarity import MOST_PAGES, compared, read_clusters, require_detector
from letterproof.model.errors import InputError
from letterproof.model.files import File
from support import cli, dialogue, suite_of, write


def test_provided_code_is_not_a_match_and_old_pages_go():
    students = {"ann": ORIGINAL + invented(1, 3), "bob": ORIGINAL + invented(2, 3)}
    assert keys(similar(students)) == [("ann", "bob")]
    assert similar(students, {"start.c": File(ORIGINAL.encode())}) == []
    assert list(OUT.glob("similarity/*")) == []


def test_a_large_ring_does_not_crowd_out_a_pair():
    ring = {f"ring{n}": invented("ring") for n in range(25)}
    others = {f"s{n}": invented(n, 3) for n in range(80)}
    two = {name: invented("two") + invented(name, 5) for name in ("ann", "bob")}
    pairs = similar(ring | others | two)
    assert len(list(OUT.glob("similarity/*.html"))) == MOST_PAGES
    assert (OUT / pairs[-1].page).is_file()
    assert keys(pairs)[-1] == ("ann", "bob")


def test_the_page_marks_the_copied_lines_and_keeps_text_as_text():
    copied = invented("copied")
    hostile = b"\r\n\r\n// </li><script>alert(1)</script>\0\x1b\xff\r\nint unrelated[9];\r\n"
    bob = {"<i>.c": hostile + copied.replace("\n", "\r\n").encode() + b"\r\n\r\nint after;"}
    [pair] = similar({"ann": copied, "<b>bob": bob})
    with chromium() as driver:
        visit(driver, (OUT / pair.page).absolute().as_uri(), width=360)
        assert texts(driver, "h2, h3") == ["ann", "main.c", "<b>bob", "<i>.c"]
        assert texts(driver, ".matched code") == copied.splitlines() * 2
        assert "// </li><script>alert(1)</script>\\x00\\x1b\ufffd" in texts(driver, "code")
        assert texts(driver, "main script, b, code i") == errors(driver) == []
        assert not scrolls_sideways(driver)


def test_pairs_join_into_clusters_and_any_two_members_can_be_compared():
    one, two, three = invented(1), invented(2), invented(3)
    similar({"ann": one, "bob": one + two, "cy": two, "di": three, "ed": three, "fay": invented(4)})
    assert sorted(sorted(each.members) for each in read_clusters(OUT)) == [
        ["ann", "bob", "cy"],
        ["di", "ed"],
    ]
    [bob], [cy] = compared(OUT, "bob", "cy")
    assert bob.matched >= set(range(25, 44)) and cy.matched >= set(range(3, 22))
    assert not bob.matched & set(range(3, 21))
    assert compared(OUT, "ann", "fay") is compared(OUT, "ann", "../bob") is None


def test_later_runs_keep_it_true_until_it_is_forgotten():
    def graded(*flags):
        done = cli("grade", "suite", "class", "--out", OUT, *flags)
        assert done.returncode == 0, done.stderr
        pages = {page.stat().st_mtime_ns for page in OUT.glob("similarity/*.html")}
        return 'id="similar"' in (OUT / "index.html").read_text(), pages

    suite_of(dialogue(""), folder=Path("suite"))
    code = "".join(f"x = {n} * {n**3} + {n / 7}\n" for n in range(20))
    for name in ("ann", "bob"):
        write(f"class/{name}/a.py", code)
    first = graded("--similarity")
    assert all(first)
    assert graded() == first
    write("class/bob/a.py", "pass\n")
    assert graded() == (False, set())
    write("class/bob/a.py", code)
    assert graded("--forget") == (False, set())
    assert not (OUT / "similarity").exists()


def test_without_the_detector_what_was_found_lasts_until_the_files_change(monkeypatch):
    similar({"ann": invented(1), "bob": invented(1)})
    monkeypatch.setitem(sys.modules, "copydetect", None)
    assert len(similar({"ann": invented(1), "bob": invented(1)})) == 1
    with pytest.raises(InputError, match="--forget"):
        similar({"ann": invented(1)})


def test_a_missing_detector_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "copydetect", None)
    with pytest.raises(InputError, match=r"\[similarity\]"):
        require_detector()


def test_the_detector_is_not_imported_until_it_is_used():
    code = "import sys, letterproof.classroom.similarity; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
