"""What a person would type to reach a failure."""

from letterproof.channels.registry import channel_of
from letterproof.model.text import decode
from letterproof.model.transcript import Key, Transcript

_LONGEST = 10_000  # bytes; nobody types more


def typed_before(transcript: Transcript, index: int) -> tuple[str, ...] | None:
    """Every line before the reply at `index`. None if that is not plain lines, or too many."""
    if (inputs := channel_of(transcript).lines(transcript.script, index)) is None:
        return None
    lines = [b"(Ctrl-D)" if line is Key.END_OF_INPUT else line for line in inputs]
    texts = [line for line in lines if isinstance(line, bytes)]
    if len(texts) < len(lines) or len(texts) + sum(map(len, texts)) > _LONGEST:
        return None
    return tuple(decode(text).removesuffix("\n") for text in texts)
