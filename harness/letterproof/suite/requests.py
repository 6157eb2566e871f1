"""The keys of a step that is an HTTP request."""

import re
from dataclasses import replace

from letterproof.model.transcript import Request, Step
from letterproof.notation.nodes import Node

REQUEST_KEYS = ("request", "request_headers", "request_body", "status", "headers")


def with_request(step: Step, fields: dict[str, Node], body: bytes | None) -> Step:
    # Only a path: a transcript cannot name another host.
    line = re.fullmatch(r"(?:([A-Z]+) +)?(/[!-~]*)", fields["request"].text("request").strip())
    if not line:
        raise fields["request"].error(
            "request must be a method and a path",
            'Write it like "GET /page?a=1", with %20 for a space and %XX for other characters.',
        )
    request = Request(line[1] or "GET", line[2], _headers(fields, "request_headers"), body)
    status = fields["status"].integer("status", 200, 599) if "status" in fields else 200
    return replace(step, input=request, status=status, headers=_headers(fields, "headers"))


def _headers(fields: dict[str, Node], key: str) -> tuple[tuple[str, str], ...]:
    headers = []
    for name, node in fields[key].fields(key).items() if key in fields else ():
        value = node.text(name)
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[ -~]*", value):
            raise node.error(f"the header {name} cannot be sent", "Use one line of plain ASCII.")
        headers.append((name, value.strip()))
    return tuple(headers)
