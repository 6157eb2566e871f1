"""Asking an API for the computer's move.

`http.client` uses no proxy and follows no redirect, so only the given address is contacted.
"""

import socket
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Timer
from urllib.parse import urlsplit

from protocol import read_move, write_board
from rules import COMPUTER, Board, Illegal, Move, place

_LONGEST_ANSWER = 1024


class NoMove(Exception):
    """The API gave no legal move. The message is for the player."""


def ask(api: str, timeout: float, board: Board) -> Move:
    deadline = time.monotonic() + timeout
    try:
        status, answer = _get(api, write_board(board), deadline)
    except (OSError, HTTPException, ValueError):
        status, answer = None, b""
    if time.monotonic() >= deadline:
        raise NoMove("The computer took too long.")
    if status is None:
        raise NoMove("The computer cannot be reached.")
    if status != 200:
        raise NoMove(f"The computer answered with HTTP status {status}.")
    try:
        move = read_move(answer.decode("utf-8-sig", "replace"))
        place(board, COMPUTER, move)
    except Illegal:
        raise NoMove("The computer's answer is not a legal move.") from None
    return move


def _get(api: str, query: str, deadline: float) -> tuple[int, bytes]:
    url = urlsplit(api)
    target = f"{url.path or '/'}?{url.query}{'&' if url.query else ''}{query}"
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    with closing(kind(url.netloc, timeout=deadline - time.monotonic())) as connection:
        connection.connect()
        # A socket's timeout starts again with each byte, so a trickle would outlast it.
        alarm = Timer(deadline - time.monotonic(), _hang_up, [connection.sock])
        alarm.start()
        try:
            connection.request("GET", target)
            with connection.getresponse() as response:
                return response.status, response.read(_LONGEST_ANSWER)
        finally:
            alarm.cancel()


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
