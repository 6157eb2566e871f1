"""The real program, as the learner sees it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from letterproof.authoring.explore.machine import After, Reply, Word
from letterproof.authoring.explore.observations import Inconsistent
from letterproof.channels.play import play
from letterproof.judge.endings import abnormal_ending
from letterproof.judge.transcribing import printed_error
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.recording import Ending
from letterproof.model.text import shorten
from letterproof.model.transcript import Script
from letterproof.notation.quoting import quoted
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program

_AFTER = {Ending.WAITING: After.WAITS, Ending.EXITED: After.EXITS, Ending.SIGNALLED: After.CRASHES}
_CONTEXT = 40


def with_room(program: Program) -> Program:
    """Limits are meant for a case, and some of the learner's runs are far longer than one."""
    limits = program.limits
    return replace(program, limits=replace(limits, cpu=limits.cpu * 5, output=limits.output * 10))


def play_word(host: Host, program: Program, inputs: Sequence[bytes], word: Word) -> list[Reply]:
    """A limit ends the exploring, since each further run might take as long to reach it."""
    recording = play(host, program, Script(tuple(inputs[typed] for typed in word)))
    *earlier, last = recording.replies
    if error := printed_error(recording):
        if not error.reply:
            raise InputError(
                f"the reference fails before it reads any input. {error}",
                'There is nothing to explore. If it needs a data file, list that under "provide".',
            )
        return [*(Reply(t, After.WAITS) for t in earlier[: error.reply]), Reply(b"", After.CRASHES)]
    if recording.ending not in _AFTER and (stopped := abnormal_ending(recording, program.limits)):
        if recording.ending is Ending.STARVED:
            raise HarnessError(stopped[1], "Try again when it is less busy.")
        raise InputError(
            f"the reference reached a limit {after(inputs, word[: len(earlier)])}. {stopped[1]}",
            "Nothing was written. Fix the program, leave that input out, or raise the limit.",
        )
    if not earlier and recording.ending is not Ending.WAITING:
        ending = "crashes" if recording.ending is Ending.SIGNALLED else "ends"
        raise InputError(
            f"the reference {ending} before it reads any input, having printed {_brief(last)}",
            'There is nothing to explore. If it needs a data file, list that under "provide".',
        )
    # Whether output gets out just before a crash is not to be relied on.
    final = Reply(b"" if recording.ending is Ending.SIGNALLED else last, _AFTER[recording.ending])
    return [*(Reply(text, After.WAITS) for text in earlier), final]


def after(inputs: Sequence[bytes], word: Word) -> str:
    repeats = [(_brief(inputs[typed]), len(list(same))) for typed, same in groupby(word)]
    listed = ", ".join(text if n == 1 else f"{text} ({n} times)" for text, n in repeats)
    return f"after {listed}" if word else "before any input"


def inconsistency(inputs: Sequence[bytes], error: Inconsistent) -> InputError:
    first, second = error.first, error.second
    pairs = enumerate(zip(first.text, second.text, strict=False))
    same = next((n for n, (a, b) in pairs if a != b), min(len(first.text), len(second.text)))
    start = max(0, same - _CONTEXT)
    told = [f"prints {_brief(r.text[start:])} and {r.after.name.lower()}" for r in (first, second)]
    return InputError(
        f"the reference does not answer the same way twice: {after(inputs, error.word)},"
        f" one run {told[0]}, and another {told[1]}",
        'Nothing was written. In assignment.yaml, set "seed: 1" if it draws random numbers, and'
        ' "clock:" if it shows the time.',
    )


def _brief(text: bytes) -> str:
    return quoted(shorten(text.decode(errors="replace"), 2 * _CONTEXT))
