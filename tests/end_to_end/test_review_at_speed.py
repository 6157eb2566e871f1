"""A quick marker on a slow line, with a Canvas class whose students make two mistakes each."""

import re
import shutil
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import chromium, errors, find, scrolls_sideways, texts, toasts, until, visit
from reviewing import CASES, FORGETS, NO_SPACE, PROGRAM, grade, logged, reviewing
from support import made_once, suite_of, write

pytestmark = pytest.mark.slow

# By the name that Canvas gives: how they sign, the file's name, and their second mistake.
CLASS = {
    "doejane": ("Jane Doe <jd41@example.edu>", "add.c", FORGETS),
    "liwei": ("Wei Li", "add.c", ("The total is", "Wei says")),
    "nunezjose": ("José Núñez", "add.c", ("return 0;", "return jose_nunez")),
    "okaforamara": ("Amara Okafor", "AmaraOkafor_lab1.txt", FORGETS),
}
NAMES = r"(?i)jane|\bdoe\b|doejane|jd41|\bwei\b|(?<![</])\bli\b|jos[eé]|n[uú][nñ]ez|amara|okafor"
HEAD = "Student,ID,SIS User ID,SIS Login ID,Section,Lab (8)\nPoints Possible,,,,,105\n"


@pytest.fixture(scope="module")
def slow_browser():
    with chromium() as driver:
        driver.set_network_conditions(latency=150, throughput=10**8)
        yield driver


@pytest.fixture
def driver(slow_browser):
    def make(folder):
        suite_of(
            *CASES,
            settings="submit: [add.c]\nmanual: [{name: Style, points: 5}]",
            folder=folder / "suite",
        )
        for number, (student, (name, file, mistake)) in enumerate(CLASS.items()):
            source = PROGRAM.replace("NAME", name).replace(*NO_SPACE).replace(*mistake)
            write(folder / "class" / f"{student}_4100{number}_9000{number}_{file}", source)
        grade(cwd=folder)
        (folder / "moved").mkdir()
        for name in ("suite", "class", "out"):
            (folder / name).rename(folder / "moved" / name)

    shutil.copytree(made_once("signed", make) / "moved", ".", dirs_exist_ok=True)
    yield slow_browser
    slow_browser.get("about:blank")
    slow_browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
    errors(slow_browser)


def press(driver, *keys):
    ActionChains(driver, duration=0).send_keys(*keys).perform()


def settled(driver):
    until(
        driver,
        lambda: driver.execute_script("return !actions.length") and not texts(driver, ".working"),
    )


def decided(kind, field):
    return [(each["student"], each[field]) for each in logged() if each["kind"] == kind]


def test_every_key_and_click_lands_on_its_own_student(driver):
    with reviewing() as server:
        server.post("marking/0/new", item="Style", text="Terse.", points=-1)
        visit(driver, server.address + server.page_of("doejane"))
        press(driver, "1j1jm2", Keys.ENTER, "nSee me", Keys.ENTER, "jfjf")
        settled(driver)
        assert [student for student, _ in decided("give", "reusable")] == ["doejane", "liwei"]
        assert decided("mark", "points") == [("nunezjose", 2), ("okaforamara", 5)]
        assert decided("note", "text") == [("nunezjose", "See me")]
        assert "was ignored" in find(driver, "#toast").text

        press(driver, "m3")
        find(driver, "[name=full]").click()
        settled(driver)
        assert [points for _, points in decided("mark", "points")[2:]] == [3, 5]
        press(driver, "m")
        server.post(server.page_of("okaforamara") + "/marks/0", item="Style", value=1)
        until(driver, lambda: texts(driver, ".item .mark") == ["1"])
        press(driver, "0", Keys.ENTER, "H")
        settled(driver)
        assert decided("mark", "points")[-1] == ("okaforamara", 0)

        ActionChains(driver).click(find(driver, ".history button")).click().perform()
        settled(driver)
        assert [each["kind"] for each in logged()].count("undo") == 1
        assert driver.switch_to.active_element.text == "Restore"
        press(driver, "M")
        settled(driver)
        find(driver, "[name=delete]").click()
        assert "2 students" in driver.switch_to.alert.text
        driver.switch_to.alert.dismiss()
        assert errors(driver) == []


def test_marking_shows_what_is_unsaved_and_a_restored_comment_keeps_its_key(driver):
    with reviewing() as server:
        for text in "ABC":
            server.post("marking/0/new", item="Style", text=text, points=-1)
        visit(driver, server.address + "marking")
        find(driver, ".wording .short").send_keys(Keys.CONTROL, "a", Keys.NULL, "x", Keys.ENTER)
        settled(driver)
        assert len(texts(driver, "[data-unsaved]")) == 1
        find(driver, ".wording .short").send_keys(Keys.BACKSPACE, "-3", Keys.ENTER)
        settled(driver)
        assert not texts(driver, "[data-unsaved]")
        find(driver, "[name=delete]").click()
        press(driver, "H")
        settled(driver)
        find(driver, ".history button").click()
        press(driver, "Sj", Keys.ENTER)
        settled(driver)
        assert texts(driver, ".reusable") == ["1A-3", "2B-1", "3C-1"]


def test_a_search_finds_a_cause_as_it_is_typed_and_a_row_tells_each_mistake_once(driver):
    with reviewing() as server:
        visit(driver, server.address + "students")
        press(driver, "/wei says")
        settled(driver)  # on the way, "wei" finds the same student by name
        assert driver.current_url.endswith("?q=wei+says")
        assert texts(driver, "[data-row]") == ["liwei"]
        assert driver.switch_to.active_element.get_attribute("id") == "search"
        assert len(set(mistakes := texts(driver, ".reason p"))) == len(mistakes) == 2


def test_a_search_finds_no_hidden_name(driver):
    with reviewing() as server:
        for query, count in ("says", 1), ("wei", 0):
            page = server.ask(f"students?q={query}", Cookie="letterproof-names=hidden").text
            assert page.count("data-row") == count


def test_a_mend_survives_back_and_hidden_names_and_moves_no_comment(driver):
    with reviewing() as server:
        page = server.page_of("nunezjose")
        server.post(f"{page}/comment", file=0, line=4, text="Why?")
        visit(driver, server.address + page)
        press(driver, "Ne")
        settled(driver)
        find(driver, "textarea").send_keys(Keys.CONTROL, Keys.HOME, Keys.NULL, "int x;\n/**/")
        for _ in range(2):
            find(driver, "#hide-names").click()
            settled(driver)
        find(driver, ".primary").click()
        settled(driver)
        assert not re.search(NAMES, find(driver, "main").text)
        driver.back()
        until(driver, lambda: texts(driver, "textarea"))
        assert find(driver, "textarea").get_attribute("value").startswith("int x;\n/**//* By ▒")
        find(driver, ".primary").click()
        settled(driver)
        press(driver, "a")
        settled(driver)
        assert texts(driver, "#file1-5 .comment")
    assert logged()[-1]["files"]["add.c"].startswith("int x;\n/**//* By José Núñez */")
    assert "line 5: Why?" in Path("out/feedback/nunezjose.txt").read_text()


def test_a_misnamed_file_is_renamed_and_a_rival_mend_is_shown(driver):
    with reviewing() as server:
        for charge in "12":
            visit(driver, f"{server.address}{server.page_of('okaforamara')}/mend")
            find(driver, "[list]").send_keys(Keys.CONTROL, "a", Keys.NULL, "add.c")
            find(driver, "#deduct").send_keys(Keys.BACKSPACE, charge, Keys.ENTER)
            settled(driver)
            assert len(texts(driver, "#replaced")) == (charge == "2")
            press(driver, "a")
            settled(driver)
        assert "space is missing" in find(driver, "#mistakes").text


def test_no_page_shows_a_hidden_name_or_leaves_a_phone(driver):
    with reviewing() as server:
        pages = [server.page_of(name) for name in CLASS]
        pages += [f"{page}/mend" for page in pages] + re.findall(r"causes/\w+", server.ask("").text)
        visit(driver, server.address)
        assert re.search(NAMES, find(driver, "main").text)
        press(driver, "N")
        settled(driver)
        for path in ("", "students", "marking", "history", "finish", *pages):
            visit(driver, server.address + path, width=360)
            assert not re.findall(NAMES, driver.page_source), path
            assert not scrolls_sideways(driver), path


def test_a_gradebook_is_filled_and_its_sections_go_to_their_markers(driver):
    rows = "".join(f"{name},4100{n},,,S{n // 2},\n" for n, name in enumerate(CLASS))
    with reviewing() as server:
        visit(driver, server.address + "finish")
        for text, said in [("a,b\n", "book.csv"), (HEAD + rows, "Saved")]:
            told = toasts(driver)
            find(driver, "#export-file").send_keys(str(write("book.csv", text).absolute()))
            find(driver, "#write").click()
            until(driver, lambda said=said, told=told: said in told())
            settled(driver)
        press(driver, "M")
        settled(driver)
        find(driver, "summary").click()
        find(driver, "#split-markers").send_keys(Keys.TAB, "Ann", Keys.TAB, "Bo", Keys.ENTER)
        find(driver, "#who").send_keys(Keys.CONTROL, "a", Keys.NULL, "bo", Keys.ENTER)
        press(driver, "ufufM")
        settled(driver)
        assert texts(driver, "#markers li") == ["Ann0 of 2 marked", "Bo (you)2 of 2 marked"]
        press(driver, "Fw")
        settled(driver)
        filled = server.ask("files/gradebook-filled.csv").text.splitlines()
        assert [row.rpartition(",")[2] for row in filled[2:]] == ["", "", "5", "5"]
