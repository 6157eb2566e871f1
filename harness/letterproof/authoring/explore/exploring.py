"""From a program and some inputs to replayed cases, and an account of what they cover."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

from letterproof.authoring.explore.learner import learn
from letterproof.authoring.explore.machine import After, Machine, Reply, Word
from letterproof.authoring.explore.observations import Inconsistent, Observations
from letterproof.authoring.explore.reference import after, inconsistency, play_word, with_room
from letterproof.authoring.explore.tours import tours
from letterproof.authoring.recording.recorder import Recorder
from letterproof.check.own import OwnProgram
from letterproof.judge.transcribing import Unrecordable
from letterproof.model.errors import InputError
from letterproof.model.text import decode, encode, shorten
from letterproof.model.transcript import LONGEST_TERMINAL_LINE, Script, Transcript


@dataclass(frozen=True)
class Exploration:
    inputs: Sequence[bytes]
    machine: Machine
    finished: bool
    runs: int
    budget: int
    cases: list[Transcript]
    covered: int  # pairs of a state and an input that the cases are seen to try
    counters: list[bytes]  # a line that shows each
    crashes: list[Word]
    warnings: Sequence[str]


def lines_to_try(texts: Sequence[str]) -> list[bytes]:
    lines = list(dict.fromkeys(map(encode, texts)))
    for line in lines:
        named = f'--try "{shorten(decode(line), 30)}"'.replace("\n", "\\n")
        if b"\n" in line:
            raise InputError(
                f"{named} holds a newline", "Enter is implied. Give each line its own --try."
            )
        if len(line) > LONGEST_TERMINAL_LINE:
            raise InputError(
                f"{named} is {len(line):,} bytes, and a terminal line takes"
                f" {LONGEST_TERMINAL_LINE:,}",
                "Shorten it.",
            )
    return lines


def explore(
    own: OwnProgram,
    inputs: Sequence[bytes],
    budget: int,
    names: Iterator[str],
    progress: Callable[[int, int], None],
) -> Exploration:
    def player(word: Word) -> list[Reply]:
        progress(seen.runs, budget)
        return play_word(own.host, playing, inputs, word)

    seen = Observations(player, budget)
    try:
        playing = with_room(own.program)
        learned = learn(seen, len(inputs))
        playing = own.program  # a case must hold within the real limits
        played, covered = _play_tours(seen, learned.machine, learned.finished)
    except Inconsistent as error:
        raise inconsistency(inputs, error) from None
    machine = learned.machine
    crashes = [(*machine.routes[s], typed) for s, typed in machine.transitions(After.CRASHES)]
    if not played:
        raise InputError(
            f"the reference crashes {after(inputs, crashes[0])}"
            if crashes
            else "the budget ran out before any input was explored",
            "Nothing was written. " + ("Fix the program." if crashes else "Raise --budget."),
        )
    recorder = Recorder(own)
    scripts = [(next(names), Script(tuple(inputs[n] for n in word))) for word in played]
    try:
        cases = recorder.cases(scripts)
    except Unrecordable as problem:
        raise InputError(
            f"a case could not be recorded. {problem}", "Nothing was written."
        ) from None
    return Exploration(
        inputs=inputs,
        machine=machine,
        finished=learned.finished,
        runs=seen.runs,
        budget=budget,
        cases=cases,
        covered=covered,
        counters=seen.counters.examples(),
        crashes=crashes,
        warnings=recorder.warnings(cases),
    )


def _play_tours(seen: Observations, machine: Machine, finished: bool) -> tuple[list[Word], int]:
    """Each tour is played twice in all, and kept as far as the machine is right about it."""
    played = set()
    covered = set()
    # Replays may reveal a counter, after which replies would no longer blur like the machine's.
    blur = deepcopy(seen.counters).blur
    for word in tours(machine):
        if not finished:
            seen.play(word)
        replies = seen.play(word)[1:]
        length = 0
        for (state, typed, move), reply in zip(machine.follow(word), replies, strict=False):
            if move.reply != (blur(reply.text), reply.after):
                break
            covered.add((state, typed))
            length += 1
        played.add(word[:length])
    return sorted(played, key=lambda word: (len(word), word)), len(covered)
