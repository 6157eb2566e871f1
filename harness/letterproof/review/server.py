"""The web server: the Flask app, who may reach it, and opening it in a browser."""

import hmac
import io
import logging
import os
import re
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from flask import Flask, g
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server
from werkzeug.wrappers import Request
from werkzeug.wrappers import Response as Answer

from letterproof.classroom.decisions import Overtaken
from letterproof.model.errors import InputError, LetterproofError
from letterproof.model.files import CANVAS_TOKEN, MB
from letterproof.model.text import escape_controls
from letterproof.review import pages, visit
from letterproof.review.folder import Folder

# Any port, since an SSH tunnel may have another at its near end.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LARGEST_FORM = 8 * MB
_LOOPBACK = "127.0.0.1"
_SIGNS_OF_A_DESKTOP = "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"


def _application(folder: Folder, key: str) -> Any:
    """Return the app, served under /KEY/ only. Its own paths and logs do not hold the key."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_FORM_MEMORY_SIZE=_LARGEST_FORM)
    # Taken out of the environment, which the browser and every regrade inherit.
    app.extensions.update(folder=folder, token=os.environ.pop(CANVAS_TOKEN, ""))
    app.before_request(lambda: setattr(g, "state", folder.state()))
    app.register_blueprint(pages.routes)
    for kind in (HTTPException, OSError, LetterproofError):
        app.register_error_handler(kind, _refusal)
    turn = threading.Lock()  # requests are short, so they simply take turns

    @Request.application
    def guard(asked: Request) -> Answer:
        given, _, path = asked.environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if why := _why_forbidden(asked.environ, hmac.compare_digest(given.encode(), key.encode())):
            return Answer(f"{why}\n", 403, _HEADERS, mimetype="text/plain")
        asked.max_content_length = _LARGEST_FORM
        body = io.BytesIO(asked.get_data())  # read first, so that a slow sender holds nobody up
        inner = {"SCRIPT_NAME": f"/{key}", "PATH_INFO": f"/{path}", "wsgi.input": body}
        with turn:
            answer = Answer.from_app(app, asked.environ | inner)
        answer.headers.extend(each for each in _HEADERS.items() if each[0] not in answer.headers)
        return answer

    return guard


def _why_forbidden(environ: dict[str, Any], has_key: bool) -> str:
    host = environ.get("HTTP_HOST", "")
    site, origin = environ.get("HTTP_SEC_FETCH_SITE"), environ.get("HTTP_ORIGIN")
    # With neither, it is from no browser. A page that sends no Referer has the origin "null".
    is_own = origin in (None, f"http://{host}") or (origin, site) == ("null", "same-origin")
    is_from_us = is_own and site in (None, "same-origin")
    if not _LOOPBACK_HOST.fullmatch(host):
        return "Only 127.0.0.1 and localhost are served. From elsewhere, use an SSH tunnel."
    if not has_key:
        return "Open the whole address that letterproof review printed. It is new at each start."
    if environ["REQUEST_METHOD"] not in ("GET", "HEAD") and not is_from_us:
        return "Another site cannot make changes here."
    return ""


def _refusal(error: Exception) -> Answer:
    """Answer an error in plain text, with its remedy."""
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        problem, remedy, status = error.name, error.description, error.code
    elif isinstance(error, LetterproofError):
        try:
            problem, remedy = visit.Names().in_message(error.problem), error.remedy
            status = 409 if isinstance(error, Overtaken) else 400
            headers = visit.seen_header() if status == 409 else {}
        except LetterproofError as unreadable:
            problem, remedy, status = unreadable.problem, unreadable.remedy, 503
    else:
        problem, remedy, status = str(error), "Check its permissions, and the disk's room.", 500
    text = escape_controls(f"Not done: {problem}.\n{remedy}\n", keep="\n")
    return Answer(text, status, headers, mimetype="text/plain")


def serve(out: Path, port: int, announce: Callable[[str], None], *, browser: bool) -> None:
    """Serve until Ctrl-C. `announce` is given the address once it can be opened."""
    folder, key = Folder(out), secrets.token_urlsafe(18)
    grades = folder.grades()  # a folder that cannot be shown is refused here, with the remedy
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        problem = f"port {port} cannot be used: {os.strerror(error.errno or 0)}"
        remedy = "Name another with --port, or let --port 0 pick a free one."
        raise InputError(problem, remedy) from None
    with listener:
        port, app = listener.getsockname()[1], _application(folder, key)
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    logging.getLogger("werkzeug").disabled = True  # every request's line holds the key
    announce(address := f"http://{_LOOPBACK}:{port}/{key}/")
    # With no desktop, a text browser would take the terminal.
    has_desktop = sys.platform == "darwin" or any(map(os.environ.get, _SIGNS_OF_A_DESKTOP))
    try:
        folder.regrade_if_needed(grades)
        with _opened(address, out) if browser and has_desktop else nullcontext():
            server.serve_forever()
    finally:
        for job in list(folder.jobs.values()):
            job.stop()


@contextmanager
def _opened(address: str, out: Path) -> Iterator[None]:
    """Open the address by way of a private file, since anyone can read a command line."""
    # A browser from a snap has its own /tmp, and reads no hidden folder.
    place = Path.home() if os.access(Path.home(), os.W_OK) else out.absolute()
    with tempfile.NamedTemporaryFile("w", prefix="letterproof-", suffix=".html", dir=place) as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        page.flush()
        uri = Path(page.name).as_uri()
        threading.Thread(target=webbrowser.open, args=(uri,), daemon=True).start()
        yield
