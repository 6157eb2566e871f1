"""`io: http`: each step sends a request to a server, and its output is the answer's body."""

import os
import select
import socket
import textwrap
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from math import inf

from letterproof.channels.base import Channel, Mismatch, Unrecordable, User, clipped, expected_turns
from letterproof.model.assignment import Limits
from letterproof.model.results import Turn, Verdict
from letterproof.model.text import decode
from letterproof.model.transcript import (
    KEPT_STDERR,
    Action,
    Ending,
    Recording,
    Script,
    Step,
    Transcript,
)
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program

Headers = tuple[tuple[str, str], ...]
Head = tuple[int, Mapping[str, str]]  # an answer's status, and its headers by lower-case name


@dataclass(frozen=True)
class Request(Action):
    """An HTTP request that a step sends."""

    method: str
    path: str
    headers: Headers = ()
    body: bytes | None = None

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True)
class HttpStep(Step):
    """A request, with the status, headers and body that must come back."""

    input: Request
    status: int = 200
    headers: Headers = ()
    follows_a_reply = False


@dataclass(frozen=True)
class HttpRecording(Recording):
    """A recording in which each reply is the body of an answer."""

    # One for each request that was sent, or None if it got no whole answer.
    heads: tuple[Head | None, ...] = ()


PORT_MARK = "{port}"
_LOOPBACK = "127.0.0.1"
# After a dropped connection, the time that a dying server gets to show how it died.
_WAITS_AFTER_A_DROP = 25


def on_port(program: Program) -> tuple[Program, int]:
    """Pick a free port, and return the program with it in $PORT and in place of the mark."""
    with socket.create_server((_LOOPBACK, 0)) as finder:
        port = int(finder.getsockname()[1])
    command = tuple(word.replace(PORT_MARK, str(port)) for word in program.command)
    return replace(program, command=command).with_variables({"PORT": str(port)}), port


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        # With nobody listening, a connection from the very same port reaches itself.
        return probe.connect_ex((_LOOPBACK, port)) == 0 and probe.getsockname()[1] != port


def _exchange(port: int, request: Request, most: int) -> tuple[Head | None, bytes]:
    """Send a request, and return the answer's head and body. A broken answer has no head."""
    import http.client  # slow to import

    with closing(http.client.HTTPConnection(_LOOPBACK, port)) as connection:
        try:
            connection.request(request.method, request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            body = response.read(most + 1)
        except (OSError, http.client.HTTPException, ValueError):
            return None, b""
    if response.length and len(body) <= most:  # it promised more than it sent
        return None, body
    headers = {name.lower(): ", ".join(response.msg.get_all(name, [])) for name in response.msg}
    return (response.status, headers), body


class HttpChannel(Channel[HttpStep]):
    name = "http"
    step_kind = HttpStep
    is_dialogue = False
    is_stopped = True
    reply_name = "answer"
    needs_network = True

    def play(self, host: Host, program: Program, script: Script, user: User) -> Recording:
        """Start a server on a free loopback port, send it the requests, and stop it."""
        from concurrent.futures import ThreadPoolExecutor  # slow to import

        program, port = on_port(program)
        reader, writer = os.pipe()
        os.set_blocking(reader, False)
        replies: list[bytes] = []
        heads: list[Head | None] = []
        log = bytearray()
        # The client blocks, so it gets a thread; killing the server at a limit sets it free.
        with (
            open(reader, "rb", 0) as printed,
            open(writer, "wb"),
            open(os.devnull, "r+b") as nothing,
            ThreadPoolExecutor(1) as client,
            host.start(program, (nothing.fileno(), writer, writer)) as run,
        ):
            events = select.poll()
            for descriptor in (reader, run.report_descriptor):
                events.register(descriptor, select.POLLIN)

            def wait_until(done: Callable[[], object], most_waits: float = inf) -> None:
                while not run.ending and not done() and (most_waits := most_waits - 1) >= 0:
                    run.wait(events, milliseconds=2)
                    log.extend((printed.read(KEPT_STDERR) or b"")[: KEPT_STDERR - len(log)])

            wait_until(lambda: _listens(port))
            listened = not run.ending and not run.late_for
            for request in script.inputs if listened else ():
                assert isinstance(request, Request)
                run.begin_step()
                answer = client.submit(_exchange, port, request, run.limits.output)
                wait_until(answer.done)
                head, body = answer.result()
                heads.append(head)
                replies.append(body[: run.limits.output])
                if is_too_long := len(body) > run.limits.output:
                    run.stop(Ending.OUTPUT_LIMIT)
                if not head or is_too_long or run.late_for:
                    wait_until(lambda: False, _WAITS_AFTER_A_DROP)
                    break
            log.extend((printed.read(KEPT_STDERR) or b"")[: KEPT_STDERR - len(log)])
        ending = run.ending or Ending.WAITING
        return HttpRecording(
            tuple(replies) or (b"",), ending, run.status, stderr=bytes(log), heads=tuple(heads)
        )

    def mismatch(
        self, step: HttpStep, recording: Recording, index: int, output_matches: bool
    ) -> Mismatch | None:
        if not (found := _as_answered(step, recording, index)):
            if recording.ending is Ending.EXITED:
                return Mismatch(Verdict.EXITED_EARLY, "The server ended before it answered.")
            return Mismatch(Verdict.WRONG_OUTPUT, "The server sent no whole answer.")
        if found == step:
            return None
        only_status = found.headers == step.headers and output_matches
        verdict = Verdict.WRONG_STATUS if only_status else Verdict.WRONG_OUTPUT
        reason = "A header differs." if found.status == step.status else "The HTTP status differs."
        return Mismatch(verdict, reason, (_head_text(step), _head_text(found)))

    def rerecorded(self, step: HttpStep, recording: Recording, index: int) -> HttpStep:
        if not (found := _as_answered(step, recording, index)):
            raise Unrecordable(f"The request on line {step.line} got no whole answer.")
        for name, _ in step.headers:
            if name not in dict(found.headers):
                raise Unrecordable(f"The answer on line {step.line} has no {name} header; edit it.")
        return found

    def stalled(self, recording: Recording, limits: Limits) -> str:
        was_asked = isinstance(recording, HttpRecording) and recording.heads
        what = "answer" if was_asked else "listen on 127.0.0.1, at {port} or $PORT,"
        return f"The server did not {what} within {limits.wall:g} s."

    def turns(
        self, transcript: Transcript, recording: Recording, index: int, kept: int
    ) -> tuple[Turn, ...]:
        line = clipped(str(transcript.steps[index].input))
        return tuple(Turn(piece, "input") for piece in textwrap.wrap(line, 72))

    def sample_run(self, transcript: Transcript) -> tuple[Turn, ...]:
        return super().sample_run(transcript)[1:]  # the first needs no gap before it

    def step_turns(self, step: HttpStep) -> tuple[Turn, ...]:
        request = step.input
        sent = [str(request), *map(": ".join, request.headers), decode(request.body or b"")]
        head = [f"Status: {step.status}", *map(": ".join, step.headers), "", ""]
        asked = Turn("\n\n", "frame"), *(Turn(line, "input") for line in sent if line)
        return *asked, Turn("\n".join(head), "frame"), *expected_turns(step.output)


def _as_answered(step: HttpStep, recording: Recording, index: int) -> HttpStep | None:
    """Return the step with a whole answer's status, and those of its headers that it names."""
    heads = recording.heads if isinstance(recording, HttpRecording) else ()
    if not heads or not (head := heads[index]):
        return None
    status, headers = head
    found = []
    for name, expected in step.headers:
        if (value := headers.get(name.lower())) is not None:
            if name.lower() == "content-type" and ";" not in expected:
                value = value.partition(";")[0].strip()  # PHP, for one, adds a charset unasked
            found.append((name, value))
    return replace(step, status=status, headers=tuple(found))


def _head_text(step: HttpStep) -> bytes:
    return "\n".join([f"status {step.status}", *map(": ".join, step.headers), ""]).encode()


HTTP = HttpChannel()
