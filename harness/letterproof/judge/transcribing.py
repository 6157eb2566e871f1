"""From what a program did to the transcript that expects it."""

from letterproof.judge.endings import abnormal_ending
from letterproof.model.assignment import Limits
from letterproof.model.recording import Ending, Recording
from letterproof.model.transcript import Channel, End, Script, Step, Transcript


class Unrecordable(Exception):
    """A crash or a limit, which is never written down as expected. The message says which."""


def transcribe(name: str, script: Script, recording: Recording, limits: Limits) -> Transcript:
    """Inputs that the program did not read are left out."""
    if stopped := abnormal_ending(recording, limits):
        raise Unrecordable(stopped[1])
    if missing := [file for file in script.collects if file not in recording.files]:
        raise Unrecordable(f'The file "{missing[0]}" was not created.')
    on_terminal = script.channel is Channel.TERMINAL
    inputs = (None, *script.inputs) if on_terminal else script.inputs or (None,)
    return Transcript(
        name=name,
        steps=tuple(map(Step, inputs, recording.replies)),
        end=End.WAITS if recording.ending is Ending.WAITING else End.EXITS,
        channel=script.channel,
        args=script.args,
        files=script.files,
        creates=recording.files,
    )
