"""The ways of talking to a program, by the value of `io`. Each is a module and an entry here."""

from typing import Any

from letterproof.channels.base import Channel
from letterproof.channels.calls import CALLS
from letterproof.channels.http import HTTP
from letterproof.channels.pipe import PIPE
from letterproof.channels.screen import SCREEN
from letterproof.channels.terminal import TERMINAL
from letterproof.model.transcript import Script, Transcript

CHANNELS: dict[str, Channel[Any]] = {
    channel.name: channel for channel in (TERMINAL, SCREEN, PIPE, HTTP, CALLS)
}


def channel_of(case: Transcript | Script) -> Channel[Any]:
    """Return the channel that the case is played on."""
    return CHANNELS[case.channel]
