"""feedback/NAME.html, as a student's browser shows it."""

import functools
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import browser
from letterproof.classroom import decisions
from letterproof.classroom.decisions import Log
from letterproof.model.digest import digest
from letterproof.model.files import File
from letterproof.model.results import Build, Hint, Outcome, ProgramResult, Result
from letterproof.reports.pages import environment, listings, source_of
from support import cli, dialogue, made_once, need, suite_of, write

RIGHT = """#include <stdio.h>
#include "limits_given.h"
int main(void) {
    int n; /* a comment of
              two lines </code><script>alert(1)</script> */
    printf("Size, as a whole number of centimetres from one to nine: ");
    scanf("%d", &n);
    printf("The area is %d\\n", n * n);
    return 0;
}
"""
PROMPT = "Size, as a whole number of centimetres from one to nine: "
CLASS = {
    "right": RIGHT,
    "José": RIGHT.replace("nine: ", "nine:"),
    "greedy": RIGHT.replace('"%d",', '"%d ",'),
    "secret": RIGHT.replace("return 0;", "if (n > 9) *(volatile int *)0 = 1;"),
    "broken": RIGHT.replace("&n);", "&n)"),
}
NAMES = ("area.c", "limits_given.h")
NOTE = 'student,note\ngreedy,"See me, <b>please</b>.\nBring your laptop."\n'


def grade(folder):
    done = cli("grade", folder / "suite", folder / "class", "--out", folder / "out")
    assert done.returncode == 0, done.stderr


def make(folder):
    suite_of(
        dialogue(PROMPT, "3", "The area is 9\n", name="Three"),
        dialogue(PROMPT, "7091", "The area is 50282281\n", name="Unseen", hidden=True),
        settings="name: Area\nprovide: [limits_given.h]\nmanual: [{name: Style, points: 5}]\n",
        folder=folder / "suite",
    )
    write(folder / "suite/limits_given.h", "/* staff only */\n")
    for student, source in CLASS.items():
        write(folder / "class" / student / "area.c", source)
        write(folder / "class" / student / "limits_given.h", "/* staff only */\n")
    write(folder / "out/adjustments.csv", NOTE)
    grade(folder)


@pytest.fixture(scope="module")
def graded():
    need("gcc")
    return made_once("feedback-pages", make)


@pytest.fixture(scope="module")
def show(graded):
    """Served with no charset, as a course's web server may do."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=graded / "out/feedback")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.chromium() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def show(name):
            browser.visit(driver, f"http://127.0.0.1:{server.server_port}/{name}", width=340)
            return driver

        yield show
        server.shutdown()


def test_the_note_comes_first_and_the_guilty_line_is_marked(show):
    page = show("greedy.html")
    assert browser.texts(page, "h2")[:2] == ["From the instructor", "Points"]
    assert browser.find(page, "#staff-note p").text == "See me, <b>please</b>.\nBring your laptop."
    assert [text.strip() for text in browser.texts(page, ".ledger td")] == ["0/100", "0/5"]
    assert browser.find(page, ".ledger").is_displayed()
    source = CLASS["greedy"].splitlines()
    assert browser.texts(page, ".source code") == source
    assert browser.texts(page, ".noted code") == [source[6]]
    assert source[6].strip() in browser.find(page, ".failure .code").text


def test_a_phone_keeps_the_compilers_caret_and_draws_no_line_under_a_space(show):
    heights = {
        row.size["height"] for row in show("broken.html").find_elements("css selector", ".log div")
    }
    assert len(heights) == 1
    space = browser.find(page := show("José.html"), ".diff .wanted")
    assert space.value_of_css_property("text-decoration-line") == "none"
    assert browser.texts(page, ".source .hint") == ["A space is missing at the end of the line."]


def test_the_costliest_mistake_is_first_and_lateness_and_an_empty_file_are_explained():
    case = dialogue("Size: ", "3", "The area is 9\n")
    rules = "rules: [forbidden-functions: {names: [eval], deduct: 5}]"
    suite = suite_of(case, settings=f"scoring: by-mistake\nlate: 10 points\n{rules}")
    write("class/ann_LATE_1_1_a.py", 'n = eval(input("Size:"))\nprint("The area is", n + n)\n')
    write("class/bo_2_2_a.py", "")
    cli("grade", suite, "class", "--out", "out")
    page = Path("out/feedback/ann.html").read_text()
    assert page.index("the number 6") < page.index("uses eval") < page.index("A space is missing")
    assert "A rule is broken: eval" in page
    assert (page.count("score would be"), page.count("late (")) == (1, 0)
    assert "Check that you saved" in Path("out/feedback/bo.html").read_text()


@pytest.mark.parametrize("student", CLASS)
def test_a_page_fits_a_phone_and_needs_nothing(show, student):
    page = show(f"{student}.html")
    assert not browser.scrolls_sideways(page)
    assert not browser.texts(page, "script, link, img, iframe, a:not([href^='#'])")
    assert not [error for error in browser.errors(page) if "favicon" not in error]


@pytest.mark.parametrize("suffix", ["html", "txt"])
def test_marks_and_names_survive_a_server_that_names_no_charset(show, suffix):
    text = browser.find(show(f"José.{suffix}"), "body").text
    assert "José" in text
    assert "nine:·" in text


def test_a_plain_text_has_no_byte_order_mark(graded):
    assert (graded / "out/feedback/right.txt").read_bytes().startswith(b"Area\nStudent: right\n")


def test_no_page_tells_of_a_hidden_case_or_a_provided_file(graded):
    pages = {path.stem: path.read_text() for path in graded.glob("out/feedback/*.html")}
    assert pages.keys() == CLASS.keys()
    for secret in ("7091", "50282281", "Unseen", "staff only"):
        assert secret not in "".join(pages.values())
    assert "Hidden cases: 1 failed." in pages["secret"]
    assert 'class="noted"' not in pages["secret"]


def test_staffs_comments_and_mending_are_shown_on_the_graded_copy(graded):
    shutil.copytree(graded, "copy")
    files = {name: File(Path("copy/class/broken", name).read_bytes()) for name in NAMES}
    log = Log(Path("copy/out"))
    log.add(decisions.Mend(student="broken", original=digest(files), files={"area.c": RIGHT}), "ta")
    for line in (7, 99):
        log.add(
            decisions.CommentOnLine(student="right", file="area.c", line=line, text=f"<{line}>"),
            "ta",
        )
    grade(Path("copy"))
    mended, right = (Path(f"copy/out/feedback/{n}.html").read_text() for n in ("broken", "right"))
    assert '+    scanf("%d", &amp;n);' in mended
    assert re.search(r'"file1-7" class="noted".*\n<p class="comment">.*&lt;7&gt;', right)
    assert "line 99: &lt;99&gt;" in right


def test_a_regrade_follows_the_class(graded):
    shutil.copytree(graded, "copy")
    shutil.rmtree("copy/class/broken")
    write("copy/class/greedy/area.c", "/* again */\n" + CLASS["greedy"])
    grade(Path("copy"))
    assert not list(Path("copy/out").rglob("broken*"))
    assert "/* again */" in Path("copy/out/feedback/greedy.html").read_text()


def test_any_source_keeps_its_lines_and_stays_text():
    source = source_of("a.c", b'\n\n"""<b>\r\n\xff\x1b\x0c\x00"""\n\n')
    lines = re.findall(
        "</i><code>(.*)</code>",
        environment().get_template("report.html").module.source_listing(source),
    )
    assert len(lines) == 5
    assert "&lt;" in lines[2]
    assert all(line.isprintable() and "<b>" not in line for line in lines)


def test_a_note_finds_its_file_in_the_folder_of_its_part():
    sources = [source_of(name, b"x\n") for name in ("poem/main.py", "sum/main.py")]
    note = Hint("any", "Here.", "main.py", 1)
    program = ProgramResult("sum", build=Build(False, "", hints=(note,)))
    found = listings(sources, Result(Outcome.FAIL, "", 100, programs=(program,)))
    assert [listing.notes for listing in found] == [{}, {1: [note]}]
