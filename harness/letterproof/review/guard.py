"""Who may ask: only a browser that knows the key, by a loopback name, from our own pages."""

import hmac
import re
from collections.abc import Callable, Iterable
from typing import Any

_Application = Callable[[dict[str, Any], Any], Iterable[bytes]]

# Any port, since an SSH tunnel may have another at its near end.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = {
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


def guarded(application: _Application, key: str) -> _Application:
    """The application, under /KEY/. Its own paths, and so its logs, do not hold the key."""

    def guard(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        given, _, path = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if refusal := _refusal(environ, hmac.compare_digest(given.encode(), key.encode())):
            headers = {"Content-Type": "text/plain; charset=utf-8", **HEADERS}
            start_response("403 Forbidden", list(headers.items()))
            return [f"{refusal}\n".encode()]
        environ.update(SCRIPT_NAME=f"/{key}", PATH_INFO=f"/{path}")
        return application(environ, start_response)

    return guard


def _refusal(environ: dict[str, Any], has_key: bool) -> str:
    host = environ.get("HTTP_HOST", "")
    if not _LOOPBACK.fullmatch(host):
        return "Only 127.0.0.1 and localhost are served. From elsewhere, use an SSH tunnel."
    if not has_key:
        return "Open the whole address that letterproof review printed. It is new at each start."
    if environ["REQUEST_METHOD"] not in ("GET", "HEAD") and not _is_from_us(environ, host):
        return "Another site cannot make changes here."
    return ""


def _is_from_us(environ: dict[str, Any], host: str) -> bool:
    """A script, such as curl, sends neither header. Another port of this machine is not us."""
    site, origin = environ.get("HTTP_SEC_FETCH_SITE"), environ.get("HTTP_ORIGIN")
    if site not in (None, "same-origin"):
        return False
    # A page that sends no Referer posts its forms with the origin "null".
    return origin in (None, f"http://{host}") or (origin, site) == ("null", "same-origin")
