"""The status and headers of an HTTP answer, against those that a step names."""

from letterproof.model.recording import Head
from letterproof.model.transcript import Step


def as_compared(step: Step, head: Head) -> tuple[tuple[str, str | None], ...]:
    """The answer's value for each header that the step names."""
    found = []
    for name, expected in step.headers:
        value = head.headers.get(name.lower())
        if value and name.lower() == "content-type" and ";" not in expected:
            value = value.partition(";")[0].strip()  # PHP, for one, adds a charset unasked
        found.append((name, value))
    return tuple(found)


def head_text(status: int | None, headers: tuple[tuple[str, str | None], ...]) -> bytes:
    lines = [f"status {status}", *(f"{n}: {value}" for n, value in headers if value is not None)]
    return "".join(f"{line}\n" for line in lines).encode()
