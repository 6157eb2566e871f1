"""The WSGI application: the pages, their stylesheets and `p2turn.php`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from computer import choose_move
from game import Ask, play_round
from pages import game_page, home_page
from protocol import read_board, write_move
from rules import Illegal, is_over

API_PATH = "/p2turn.php"


@dataclass(frozen=True)
class App:
    ask: Ask
    need_three: bool

    def __call__(
        self, environ: dict[str, Any], start_response: Callable[..., object]
    ) -> Iterable[bytes]:
        method = environ["REQUEST_METHOD"]
        if method in ("GET", "HEAD"):
            status, kind, text = self._get(environ["PATH_INFO"], environ.get("QUERY_STRING", ""))
        else:
            status, kind, text = HTTPStatus.METHOD_NOT_ALLOWED, "plain", "Use GET.\n"
        body = text.encode()
        headers = [
            ("Content-Type", f"text/{kind}; charset=utf-8"),
            ("Content-Length", str(len(body))),
            ("Allow", "GET, HEAD"),
        ]
        start_response(f"{status.value} {status.phrase}", headers)
        return [] if method == "HEAD" else [body]

    def _get(self, path: str, query: str) -> tuple[HTTPStatus, str, str]:
        """The status, the subtype of text, and the body."""
        if path == "/":
            game = play_round(dict(parse_qsl(query)), self.need_three, self.ask)
            return HTTPStatus.OK, "html", game_page(game)
        if path == "/home.html":
            return HTTPStatus.OK, "html", home_page(self.need_three)
        if path in ("/site.css", "/game.css"):
            return HTTPStatus.OK, "css", Path(__file__).with_name(path[1:]).read_text("utf-8")
        if path == API_PATH:
            try:
                return HTTPStatus.OK, "plain", self._computer_turn(query)
            except Illegal as problem:
                return HTTPStatus.BAD_REQUEST, "plain", f"{problem}\n"
        return HTTPStatus.NOT_FOUND, "plain", "There is no such page.\n"

    def _computer_turn(self, query: str) -> str:
        board = read_board(query)
        if is_over(board, self.need_three):
            raise Illegal("The game is over.")
        return write_move(choose_move(board, self.need_three))
