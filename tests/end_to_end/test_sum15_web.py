"""The sample server and its page, in a browser and against APIs that misbehave."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import chromium, errors, find, scrolls_sideways, texts, until, visit
from support import LETTERPROOF, ROOT, cli, need, require, write

SERVE = (sys.executable, "-E", "-S", str(ROOT / "reference/sum15/serve.py"))
DTD = "/usr/share/xml/w3c-sgml-lib/schema/dtd/REC-xhtml1-20020801/xhtml1-strict.dtd"
OK = b"HTTP/1.0 200 OK\r\n\r\n"
NUMBER_CHOSEN = "Now choose a square for your number."
WON = "01-12-24-33-46-55-88"
STATES = {
    "empty": "",
    "playing": "?moves=22-01",
    "chosen": "?moves=22-01&number=7",
    "win": f"?moves={WON}",
    "loss": "?moves=18-07-29-36-74",
    "draw": "?moves=22-01-43-14-78-37-69-55-86",
    "no number": "?moves=22-01&square=4",
    "waiting": "?moves=22-%3Cb%3E%22%FF",
    "after the end": f"?moves={WON}&square=7&number=9",
}


@contextmanager
def serving(*arguments, program=SERVE, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*program, *arguments], **pipes, **options) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0], process
        finally:
            process.terminate()
        assert process.stderr.read() == ""


@contextmanager
def mock_api(*answers):
    """Gives the answers in turn. Each is bytes, pieces to trickle out, or a function to call."""
    asked, pending, finished = [], list(answers), threading.Event()

    class Handler(StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().split()[1].decode())
            while self.rfile.readline().strip():
                pass
            answer = pending.pop(0) if pending else b""
            answer = answer() if callable(answer) else answer
            with suppress(OSError):
                for piece in answer if isinstance(answer, list) else [answer]:
                    self.wfile.write(piece)
                    finished.wait(0.05 * isinstance(answer, list))

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/api", asked
        finally:
            finished.set()
            server.shutdown()


def fetched(url, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=30)
    connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
    return connection.getresponse()


def get(url, **headers):
    with fetched(url, **headers) as response:
        if response.status == 303:
            return get(urljoin(url, response.headers["Location"]), **headers)
        return response.read().decode()


def shown(page):
    """The page's message, and the moves that it holds."""
    status = ElementTree.fromstring(page).find(".//*[@id='status']")
    return status.findtext("{*}p"), status.find("*[@name='moves']").get("value")


@pytest.fixture(scope="module")
def site():
    with serving() as (url, _):
        yield url


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@contextmanager
def next_page(browser):
    browser.execute_script("window.stale = true")
    yield
    loaded = "return !window.stale && document.readyState == 'complete'"
    until(
        browser,
        lambda: browser.execute_script(f"{loaded} && !document.querySelector('#choices a')"),
    )


def press(browser, selector):
    with next_page(browser):
        find(browser, selector).click()


def play(browser, moves):
    for square, number in moves.split():
        find(browser, f"label[for=n{number}]").click()
        press(browser, f"button[value='{square}']")


@pytest.mark.parametrize(
    ("moves", "headline", "pieces", "line"),
    [
        ("01 24 46 88", "You win!", 7, ["1", "6", "8"]),
        ("18 29 74", "The computer wins", 6, ["7", "6", "2"]),
        ("22 43 78 69 86", "It is a draw", 9, []),
    ],
    ids=["win", "loss", "draw"],
)
def test_a_game_ends_and_resets(site, browser, moves, headline, pieces, line):
    visit(browser, site, width=320, height=640)
    play(browser, moves)
    assert texts(browser, "#status h2") == [headline]
    assert len(texts(browser, ".piece")) == pieces
    assert texts(browser, ".line .piece") == line
    assert texts(browser, "button:enabled, [type=radio]") == []
    press(browser, "[name=reset]")
    assert len(texts(browser, "button:enabled, [type=radio]:enabled")) == 18
    assert errors(browser) == []


def test_used_squares_and_numbers_are_disabled_and_the_players_differ_in_shape(site, browser):
    visit(browser, site)
    play(browser, "22")
    assert texts(browser, "button:disabled .piece") == ["1", "2"]
    assert texts(browser, "[type=radio]:disabled + label") == ["1", "2"]
    mine, theirs = (find(browser, f".{player} .piece") for player in ("p1", "p2"))
    for style in ("border-radius", "color"):
        assert mine.value_of_css_property(style) != theirs.value_of_css_property(style)


def test_keyboard_plays_and_enter_on_a_number_only_chooses_it(site, browser):
    visit(browser, site)
    with next_page(browser):
        ActionChains(browser).send_keys(Keys.TAB * 3, Keys.RIGHT, Keys.ENTER).perform()
    assert texts(browser, ".piece, :checked + label") == ["2"]
    assert texts(browser, "#status h2, #status p") == ["Your move", NUMBER_CHOSEN]
    with next_page(browser):
        ActionChains(browser).send_keys(Keys.TAB * 6, Keys.ENTER).perform()
    assert find(browser, "[name=moves]").get_attribute("value") == "22-01"


def test_two_tabs_are_two_games(site, browser):
    visit(browser, site)
    play(browser, "22")
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    browser.get(site)
    play(browser, "18")
    assert texts(browser, ".p1 .piece") == ["8"]
    browser.close()
    browser.switch_to.window(first)
    play(browser, "43")
    assert texts(browser, ".p1 .piece") == ["2", "3"]


@pytest.mark.parametrize("size", [(1200, 400), (320, 480), (480, 320), (240, 200)])
def test_home_is_linked_and_the_header_and_footer_stay_put(site, browser, size):
    visit(browser, site, *size)
    places = [find(browser, part).rect for part in ("#navigation", "#footer")]
    press(browser, "#navigation a")
    assert texts(browser, "h2") == ["How to play"]
    assert [find(browser, part).rect for part in ("#navigation", "#footer")] == places
    press(browser, "#content a")
    assert len(texts(browser, "button")) == 9


def test_going_home_and_back_keeps_the_game(site, browser):
    visit(browser, f"{site}?moves=22-01")
    for way_back in ("#navigation li:last-child a", "#content a"):
        press(browser, "#navigation a")
        press(browser, way_back)
        assert texts(browser, ".piece") == ["1", "2"]


@pytest.mark.parametrize(
    "size",
    [
        (320, 480),
        (480, 320),
        (450, 450),
        (540, 450),
        (568, 320),
        (667, 375),
        (720, 900),
        (1280, 800),
    ],
)
def test_board_is_square_and_stays_put_and_all_fits_in_every_state(site, browser, size):
    places = []
    for query in STATES.values():
        visit(browser, site + query, *size)
        assert not scrolls_sideways(browser)
        assert browser.execute_script("return document.documentElement.scrollHeight") == size[1]
        assert browser.execute_script("return content.scrollHeight - content.clientHeight") == 0
        assert browser.execute_script("return content.scrollWidth - content.clientWidth") == 0
        places.append(find(browser, "#board").rect)
    assert places == places[:1] * len(STATES)
    assert places[0]["width"] == pytest.approx(places[0]["height"], abs=1)
    assert places[0]["width"] > 3 * 44


def test_the_chosen_number_stands_out_in_forced_colours(site, browser):
    visit(browser, f"{site}?number=7")
    forced = {"features": [{"name": "forced-colors", "value": "active"}]}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", forced)
    fills = [find(browser, f"[for=n{n}]").value_of_css_property("background-color") for n in "567"]
    assert fills[0] == fills[1] != fills[2]


@pytest.mark.parametrize(
    ("moves", "sums", "marked"),
    [
        ("08-14-27", "8 + 7 = 15.", ["8", "7"]),
        ("11-52-28-73-39-84-06", "6 + 1 + 8 = 15 and 6 + 9 = 15.", ["6", "1", "8", "9"]),
    ],
)
def test_a_win_marks_just_the_numbers_in_its_sums(site, browser, moves, sums, marked):
    visit(browser, f"{site}?moves={moves}")
    assert texts(browser, "#status p, .line .piece") == [sums, *marked]


@pytest.mark.parametrize("start", ["played", "?moves=45", "?square=4&number=5"])
def test_a_reload_asks_nothing_of_an_api_that_varies_or_has_gone_down(browser, start):
    answers = OK + b"0\n1\n", OK + b"8\n2\n"
    with mock_api(*answers) as (api, asked), serving("--api", api) as (url, _):
        visit(browser, url + start.removeprefix("played"))
        if start == "played":
            play(browser, "45")
        until(browser, lambda: browser.current_url == f"{url}?moves=45-01")
        for _ in range(2):
            browser.refresh()
            assert texts(browser, ".piece") == ["1", "5"]
    assert len(asked) == 1


def test_a_loss_survives_a_reload_once_the_api_is_down(browser):
    with mock_api(OK + b"1\n8\n") as (api, _), serving("--api", api) as (url, _):
        visit(browser, f"{url}?moves=81-07")
        play(browser, "42")
        browser.refresh()
        assert texts(browser, "#status h2") == ["The computer wins"]


def test_while_a_slow_api_thinks_the_move_stands_and_no_square_can_be_clicked():
    released = threading.Event()

    def slowly():
        released.wait(30)
        return OK + b"0\n1\n"

    with mock_api(slowly) as (api, asked), serving("--api", api, "--timeout", "60") as (url, _):
        pages = [get(f"{url}?square=4&number=5") for _ in ("click", "reload")]
        released.set()
        onward = ElementTree.fromstring(pages[0]).find(".//*[@id='choices']//{*}a").get("href")
        with fetched(urljoin(url, onward)) as last:
            assert (last.status, last.headers["Location"]) == (303, "./?moves=45-01")
    assert [shown(page) for page in pages] == [("The computer is thinking.", "45")] * 2
    assert pages[0].count('disabled="disabled"') == 9
    assert len(asked) == 1
    assert_valid(pages[0])


def test_a_slow_apis_move_arrives_by_itself_and_back_takes_the_round_back(browser):
    slow = [*[b""] * 15, OK + b"0\n1\n"]
    with mock_api(slow) as (api, asked), serving("--api", api, "--timeout", "60") as (url, _):
        visit(browser, url)
        play(browser, "45")
        assert browser.current_url == f"{url}?moves=45-01"
        browser.back()
        assert (browser.current_url, texts(browser, ".piece")) == (url, [])
    assert len(asked) == 1


def test_a_slow_answer_that_was_shown_stands_until_the_game_is_reset():
    released = threading.Event()
    answers = (lambda: released.wait(30) and OK + b"0\n1\n"), OK + b"8\n2\n"
    with mock_api(*answers) as (api, _), serving("--api", api, "--timeout", "60") as (url, _):
        assert shown(get(f"{url}?square=4&number=5"))[1] == "45"
        released.set()
        for address in ("?moves=45", "?square=4&number=5", "?moves=45"):  # as Back and Forward do
            assert shown(get(url + address))[1] == "45-01"
        get(f"{url}?moves=45-01&reset=Reset")
        assert shown(get(f"{url}?moves=45"))[1] == "45-82"


def test_no_message_names_a_number_that_a_click_can_change(site, browser):
    visit(browser, f"{site}?number=7")
    find(browser, "label[for=n3]").click()
    assert texts(browser, "#status h2, #status p") == ["Your move", NUMBER_CHOSEN]
    assert browser.title == "Your move - Sum to 15"


@pytest.mark.parametrize("path", [*STATES.values(), "home.html"], ids=[*STATES, "home"])
def test_page_is_valid_xhtml_strict(site, path):
    assert_valid(get(site + path))


def assert_valid(text):
    need("xmllint")
    require(os.path.exists(DTD), "the XHTML DTD")
    page = write("page.html", text.encode())
    # The system's catalog maps the page's own DOCTYPE to that file.
    done = subprocess.run(["xmllint", "--nonet", "--noout", "--valid", page], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "XHTML 1.0 Strict" in page.read_text()
    assert "<script" not in page.read_text()


@pytest.mark.parametrize(
    ("query", "message", "kept"),
    [
        ("moves=22-01&square=4", "Choose a number first", "22-01"),
        ("moves=22-01&choose=Choose", "Choose a number first", "22-01"),
        ("moves=22-01&square=0&number=5", "Square 0 is taken", "22-01"),
        ("moves=22-01&square=4&number=1", "Number 1 is used", "22-01"),
        ("moves=22-01&square=9&number=5", "A move is", "22-01"),
        ("moves=22-01&square=4&number=%D9%A5", "A move is", "22-01"),
        ("moves=22-01-25-88&square=4&number=5", "The form was changed", "22-01"),
        ("moves=%3Cb%3E", "The form was changed", ""),
        ("moves=22&square=4&number=5", "not your turn", "22"),
        (f"moves={WON}&square=7&number=9", "The game is over", WON),
        (f"moves={WON}-79", "The form was changed", WON),
    ],
)
def test_bad_form_gets_a_message_and_keeps_the_board(site, query, message, kept):
    said, moves = shown(get(f"{site}?{query}"))
    assert message in said
    assert moves == kept


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (b"", "cannot be reached"),
        (b"not HTTP\r\n", "cannot be reached"),
        (b"HTTP/1.0 500 Oops\r\n\r\n0\n1\n", "status 500"),
        (OK + b"4\n1\n", "not a legal move"),
        (OK + b"0\n5\n", "not a legal move"),
        (OK + b"9\n1\n", "not a legal move"),
        (OK + b"<b>\xff" * 10_000, "not a legal move"),
        (OK + b"0\n1\n" + b" " * 2000 + b"2", "not a legal move"),
        (b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\n0\n1", "cut off"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n0\n1\r\n", "cut off"),
        ([b""] * 2000, "took too long"),
        ([OK + b"0\n1\n", *[b" "] * 1000], "took too long"),
    ],
    ids=[
        "mute",
        "noise",
        "500",
        "taken",
        "used",
        "range",
        "junk",
        "long",
        "cut",
        "chunk",
        "slow",
        "trickle",
    ],
)
def test_failing_api_gets_a_message_and_keeps_the_move(answer, message):
    timeout = "0.3" if isinstance(answer, list) else "20"
    with mock_api(answer) as (api, _), serving("--api", api, "--timeout", timeout) as (url, _):
        said, moves = shown(get(f"{url}?moves=45"))
    assert message in said
    assert moves == "45"


def test_api_that_is_down_gets_a_message():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with serving("--api", f"http://127.0.0.1:{unheard.getsockname()[1]}/") as (url, _):
            assert shown(get(f"{url}?moves=45")) == ("The computer cannot be reached.", "45")


def test_asking_again_carries_on(browser):
    with mock_api(b"", OK + b"8\r\n3") as (api, asked), serving("--api", f"{api}?k=1") as (url, _):
        visit(browser, f"{url}?moves=09")  # after a click, a late failure is asked again unseen
        assert texts(browser, "button:enabled") == []
        press(browser, "[name=retry]")
        assert texts(browser, ".piece") == ["9", "3"]
    assert asked == ["/api?k=1&c0=p1&v0=9" + "".join(f"&c{s}=&v{s}=" for s in range(1, 9))] * 2


def test_api_is_not_asked_after_a_human_win():
    with mock_api() as (api, asked), serving("--api", api) as (url, _):
        assert shown(get(f"{url}?moves=06-41&square=2&number=9")) == ("6 + 9 = 15.", "06-41-29")
    assert asked == []


def test_only_the_set_address_is_contacted():
    with mock_api() as (canary, asked):
        with serving(env=os.environ | {"http_proxy": canary, "no_proxy": ""}) as (url, _):
            assert shown(get(f"{url}?moves=22", Host=urlsplit(canary).netloc))[1] == "22-01"
        moved = f"HTTP/1.0 302 Found\r\nLocation: {canary}\r\n\r\n".encode()
        with mock_api(moved) as (api, _), serving("--api", api) as (url, _):
            assert "status 302" in shown(get(f"{url}?moves=22"))[0]
    assert asked == []


def test_need_three_holds_for_the_page_and_the_api():
    with serving("--need-three") as (url, _):
        said, _ = shown(get(f"{url}?moves=06-41-29"))
    assert said.startswith("The computer put")


def test_php_gets_a_move_with_file(site):
    need("php")
    query = "c0=p2&v0=3&c1=p1&v1=1&c3=p1&v3=2&%20c4=p2&v4=5&c7=p1&v7=4"
    script = "echo json_encode(file($argv[1]));"
    done = cli("-r", script, f"{site}p2turn.php?{query}", program=["php"])
    assert done.stdout == r'["8\n","7\n"]'


def test_run_serves_on_the_named_port():
    with socket.create_server(("127.0.0.1", 0)) as finder:
        port = finder.getsockname()[1]
    with serving("run", "sum15-web", "--", "--port", str(port), program=LETTERPROOF) as (url, _):
        assert url == f"http://127.0.0.1:{port}/"
        assert shown(get(f"{url}?moves=22"))[1] == "22-01"


def test_ctrl_c_is_quiet():
    # A test run in the background inherits an ignored SIGINT.
    with serving(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as (_, process):
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def test_taken_port_is_a_clear_error(site):
    done = cli("--port", urlsplit(site).port, program=SERVE)
    assert done.returncode == 2
    assert f"cannot listen on port {urlsplit(site).port}" in done.stderr


@pytest.mark.parametrize(
    "option",
    ["--port=65536", "--timeout=nan", "--api=api.php", "--api=http://127.0.0.1:x/"],
)
def test_bad_option_is_a_clear_error(option):
    done = cli(option, program=SERVE)
    assert done.returncode == 2
    assert f"argument {option.partition('=')[0]}" in done.stderr
