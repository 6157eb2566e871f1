"""From what a program did to the transcript that expects it."""

from letterproof.channels.base import Unrecordable
from letterproof.channels.registry import channel_of
from letterproof.judge.endings import abnormal_ending
from letterproof.model.assignment import Limits
from letterproof.model.recording import Ending, Recording
from letterproof.model.transcript import End, Script, Transcript

__all__ = ["Unrecordable", "transcribe"]


def transcribe(name: str, script: Script, recording: Recording, limits: Limits) -> Transcript:
    """Inputs that the program did not read are left out."""
    if stopped := abnormal_ending(recording, limits, script.channel):
        raise Unrecordable(stopped[1])
    if missing := [file for file in script.collects if file not in recording.files]:
        raise Unrecordable(f'The file "{missing[0]}" was not created.')
    channel = channel_of(script)
    inputs = (None, *script.inputs) if channel.is_dialogue else script.inputs or (None,)
    return Transcript(
        name=name,
        steps=tuple(map(channel.step_kind, inputs, recording.replies)),
        end=End.WAITS if recording.ending is Ending.WAITING else End.EXITS,
        channel=script.channel,
        args=script.args,
        files=script.files,
        creates=recording.files,
        seed=script.seed,
    )
