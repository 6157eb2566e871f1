"""Letting the API think on while the player is shown a page that says so."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Lock, Thread

from rules import Board, Move

_KEPT_FOR = 10  # seconds after an answer is due; by then the player has left


class StillThinking(Exception):
    """The answer has not come yet. Asking again waits for that same answer."""


class Questions:
    """Those that the API was asked, until their answers are collected."""

    def __init__(self, ask: Callable[[Board], Move], timeout: float) -> None:
        self._ask = ask
        self._lifetime = timeout + _KEPT_FOR
        self._open: dict[Board, tuple[float, Future[Move]]] = {}
        self._lock = Lock()

    def answer(self, board: Board, patience: float | None) -> Move:
        """Waits for at most `patience` seconds, or with None until the API's own timeout."""
        now = time.monotonic()
        with self._lock:
            self._open = {each: kept for each, kept in self._open.items() if kept[0] > now}
            if board not in self._open:
                self._open[board] = now + self._lifetime, self._started(board)
            _, move = self._open[board]
        if not wait([move], patience).done:
            raise StillThinking
        with self._lock:
            self._open.pop(board, None)
        return move.result()

    def _started(self, board: Board) -> Future[Move]:
        move: Future[Move] = Future()

        def think() -> None:
            try:
                move.set_result(self._ask(board))
            except Exception as problem:  # raised again in whoever collects the answer
                move.set_exception(problem)

        Thread(target=think, daemon=True).start()  # a pool's threads would hold up Ctrl-C
        return move
