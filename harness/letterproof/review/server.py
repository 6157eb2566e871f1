"""Serving the app on the loopback address, and showing it in a browser."""

import os
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from werkzeug.serving import WSGIRequestHandler, make_server

from letterproof.model.errors import InputError
from letterproof.review.app import make_app
from letterproof.review.desk import Desk
from letterproof.review.guard import guarded

_LOOPBACK = "127.0.0.1"


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Every request's line holds the key."""


def serve(out: Path, port: int, announce: Callable[[str], None], *, browser: bool) -> None:
    """Until Ctrl-C. `announce` is given the address once it can be opened."""
    desk, key = Desk(out), secrets.token_urlsafe(18)
    desk.folder.grades()  # a folder that cannot be shown is refused here, with the remedy
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        app = guarded(make_app(desk), key)
        server = make_server(
            _LOOPBACK, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
        )
    address = f"http://{_LOOPBACK}:{port}/{key}/"
    announce(address)
    try:
        desk.folder.catch_up(desk.folder.grades())
        with _opened(address) if browser and _has_desktop() else nullcontext():
            server.serve_forever()
    finally:
        desk.stop()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0)}",
            "Name another with --port, or let --port 0 pick a free one.",
        ) from None


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal."""
    signs = "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"
    return sys.platform == "darwin" or any(map(os.environ.get, signs))


@contextmanager
def _opened(address: str) -> Iterator[None]:
    """By way of a private file, since every user can read the browser's command line."""
    with tempfile.NamedTemporaryFile("w", prefix="letterproof-", suffix=".html") as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        page.flush()
        uri = Path(page.name).as_uri()
        threading.Thread(target=webbrowser.open, args=(uri,), daemon=True).start()
        yield
