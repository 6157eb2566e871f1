"""A marker's everyday jobs in `letterproof review`, in a real browser."""

import signal
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import chromium, errors, find, scrolls_sideways, texts, toasts, visit
from reviewing import (
    ADAEZE,
    BENOIT,
    CLEO,
    FAY,
    MARKUP,
    PROGRAM,
    eventually,
    graded_class,
    logged,
    reviewing,
    written_scores,
)
from support import cli, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def one_browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def driver(one_browser):
    graded_class()
    yield one_browser
    one_browser.get("about:blank")
    one_browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
    errors(one_browser)


def press(driver, *keys):
    ActionChains(driver).send_keys(*keys).perform()


def sees(driver, selector, text):
    def is_there():
        is_ready = driver.execute_script("return document.readyState") == "complete"
        return is_ready and any(text in each for each in texts(driver, selector))

    eventually(is_there)


def test_forgiving_shows_who_moves_and_can_be_undone(driver):
    with reviewing() as server:
        visit(driver, server.address)
        press(driver, "j", Keys.ENTER)
        sees(driver, "h2", "2 students")
        assert texts(driver, "tbody th") == [BENOIT, CLEO]
        press(driver, "f", "5", Keys.ENTER)
        sees(driver, "h2", "2 grades will move")
        assert texts(driver, "td.good") == ["+95", "+45"]
        assert texts(driver, ".changes .mark") == ["pass", "fail"]
        assert logged() == []
        press(driver, "a")
        sees(driver, "#summary a", "Cases pass 2")
        press(driver, "H")
        sees(driver, ".history", "Forgave")
        find(driver, ".history button").click()
        press(driver, "C")
        sees(driver, "#summary a", "Cases pass 1")
        assert errors(driver) == []


def test_marking_by_keyboard_through_to_the_files(driver):
    with reviewing() as server:
        visit(driver, server.address + server.page_of(ADAEZE))
        told = toasts(driver)
        find(driver, "#who").send_keys(Keys.CONTROL, "a", Keys.NULL, "Zoë", Keys.ENTER)
        eventually(lambda: "Saved" in told())
        press(driver, "r", "Too terse.", Keys.TAB, "-2", Keys.ENTER)
        sees(driver, ".total", "93")
        press(driver, "x", "yes", Keys.ENTER, "n", "Good.")
        find(driver, "#note-value").send_keys(
            Keys.SHIFT, Keys.ENTER, Keys.NULL, "Very.", Keys.ENTER
        )
        sees(driver, ".total", "103")
        find(driver, "#file1-5 i").click()
        press(driver, "Split this line.", Keys.ENTER)
        sees(driver, "#file1-5 .comment", "Split this line.")
        press(driver, "u")
        sees(driver, "h1", BENOIT)
        assert texts(driver, ".noted > i") == ["5"]
        press(driver, "1", "j")
        sees(driver, "h1", CLEO)
        press(driver, "m", "4.5", Keys.ENTER, "j")
        sees(driver, "h1", FAY)
        press(driver, "f")
        sees(driver, ".badge", "1")
        press(driver, "M")
        sees(driver, "h1", "1 student left")
        find(driver, "[id^=points-]").send_keys(Keys.BACKSPACE, "1", Keys.ENTER)
        eventually(lambda: server.scores()[BENOIT] == 4)
        press(driver, "F")
        sees(driver, "#unmarked a", "1 student")
        press(driver, "w")
        sees(driver, "h2", "The files are up to date")
        assert errors(driver) == []
    assert written_scores() == {ADAEZE: 104, BENOIT: 4, CLEO: 4.5, FAY: 5, MARKUP: 50}
    feedback = Path("out/feedback/Adaeze.html").read_text()
    assert all(said in feedback for said in ("Good.<br>Very.", "Split this line.", "Too terse."))
    assert {each["who"] for each in logged()} == {"Zoë"}


def test_mending_a_semicolon_for_a_charge(driver):
    original = Path("class/Fay/add.c").read_text()
    with reviewing() as server:
        visit(driver, server.address + server.page_of(FAY))
        press(driver, "e")
        sees(driver, "h1", "Mend a copy")
        place = "arguments[0].focus(); arguments[0].setSelectionRange(arguments[1], arguments[1])"
        driver.execute_script(place, find(driver, "textarea"), original.index("return 0") + 8)
        press(driver, ";")
        find(driver, "#deduct").send_keys("three", Keys.ENTER)
        sees(driver, "#toast", "Write a number")
        find(driver, "#deduct").send_keys(Keys.BACKSPACE * 5, "3", Keys.ENTER)
        sees(driver, "td.good", "+97")
        press(driver, "a")
        sees(driver, ".total", "97")
        sees(driver, "#file1-6", "return 0;")
        server.idle()
    assert Path("out/submissions/Fay/add.c").read_text() == original
    assert "+    return 0;" in Path("out/feedback/Fay.txt").read_text()


def test_two_tabs_follow_each_other_and_neither_overwrites_unseen(driver):
    with reviewing() as server:
        page, first = server.address + server.page_of(CLEO), driver.current_window_handle
        visit(driver, page)
        press(driver, "p", "1")
        # Switching tabs would leave the field, which saves it; so the rival here is a request.
        server.post(server.page_of(CLEO) + "/points", value=2)
        sees(driver, ".total", "2 /")
        # Paused, so that "j" comes while the save is under way, however slow the browser is.
        server.process.send_signal(signal.SIGSTOP)
        try:
            press(driver, Keys.ENTER, "j")
        finally:
            server.process.send_signal(signal.SIGCONT)
        sees(driver, "#toast", "has just changed this: Adjusted by +2")
        assert (texts(driver, "h1"), server.scores()[CLEO]) == ([CLEO], 2)
        press(driver, "p", Keys.ENTER)
        sees(driver, ".total", "1 /")
        driver.switch_to.new_window("tab")
        visit(driver, page)
        press(driver, "f")
        sees(driver, ".total", "6 /")
        driver.close()
        driver.switch_to.window(first)
        sees(driver, ".total", "6 /")


def test_a_kill_loses_nothing_and_the_next_start_finishes_the_work(driver):
    with reviewing() as server:
        visit(driver, server.address + server.page_of(CLEO))
        press(driver, "f")
        sees(driver, ".total", "5 /")
        preview = server.post("drop", case="Adds").headers["Location"]
        server.idle()
        server.post(f"{preview}/apply")
        server.process.kill()
        press(driver, "p", "9", Keys.ENTER)
        sees(driver, "#toast", "does not answer")
        find(driver, "#points-value").send_keys(Keys.BACKSPACE)
    with reviewing() as server:
        server.idle()
        assert (server.scores()[CLEO], written_scores()[MARKUP]) == (5, 100)


def test_back_keeps_the_list_and_names_can_be_hidden(driver):
    with reviewing() as server:
        visit(driver, server.address + "students?show=fail")
        press(driver, "/", "space", Keys.ENTER)
        eventually(lambda: texts(driver, "tbody th") == [BENOIT, CLEO])
        press(driver, "j", "j", Keys.ENTER)
        sees(driver, "#heading", "2 of 2")
        press(driver, "N")
        sees(driver, "h1", "Student ")
        assert CLEO not in driver.title + driver.current_url + driver.page_source
        driver.back()
        sees(driver, "#filters [aria-current]", "Fail")
        assert find(driver, "#search").get_attribute("value") == "space"
        assert [name[:8] for name in texts(driver, "tbody th")] == ["Student "] * 2


def test_every_page_keeps_markup_as_text_and_fits_the_window(driver):
    with reviewing() as server:
        page = server.page_of(MARKUP)
        server.post(f"{page}/note", value=f"</textarea>{MARKUP}")
        server.post(f"{page}/comment", file=0, line=1, text=MARKUP)
        server.post("marking/0/new", item="Style", text=f'">{MARKUP}', student=page[9:])
        for path in ("", "students", "marking", "history", "finish", page):
            visit(driver, server.address + path, width=800)
            assert (texts(driver, "img, body script"), errors(driver)) == ([], []), path
            assert not scrolls_sideways(driver), path
        assert texts(driver, "h1") == [MARKUP]
        visit(driver, f"{server.address}{page}/mend")
        source = Path("class", MARKUP, "add.c").read_text()
        assert find(driver, "textarea").get_attribute("value") == source


def test_similar_work_is_shown_side_by_side(driver):
    pytest.importorskip("copydetect")
    copied = "".join(
        f"int f{n}(int a) {{\n while (a {'<>!'[n % 3]}= {n}) a = {'a + ' * n}1;\n return a;\n}}\n"
        for n in range(30)
    )
    write(f"class/{ADAEZE}/add.c", PROGRAM + copied)
    write(f"class/{FAY}/add.c", PROGRAM + "\n" * 40 + copied)
    assert cli("grade", "suite", "class", "--out", "out", "--similarity").returncode == 0
    with reviewing() as server:
        visit(driver, server.address)
        sees(driver, "#similar .chips a", ADAEZE)
        find(driver, "#similar .chips a").click()
        sees(driver, ".panes h2", ADAEZE)
        assert all(texts(driver, f".panes section:nth-child({n}) .matched") for n in (1, 2))
        assert errors(driver) == []
