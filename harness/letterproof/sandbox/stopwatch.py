"""How much of the time that passes is a program's own doing."""

from letterproof.sandbox.usage import Usage

# A machine that stalls, as a virtual one does, can add this much to a program's time unseen.
_UNSEEN_STALL = 0.25
_STALLS_TO_A_DOUBT = 4


class Stopwatch:
    """It is told of each look at the program."""

    def __init__(self) -> None:
        self.elapsed = 0.0
        self.own = 0.0  # running or asleep, not held up by the machine
        self.charged = 0.0  # that, less what it may have spent waiting for us to read
        self._asleep = self._cpu = 0.0
        self._longest_stall = _UNSEEN_STALL

    def advance(self, seconds: float, usage: Usage, *, waited_for_us: bool) -> None:
        self.elapsed += seconds
        self._asleep += 0 if usage.is_held_up else seconds
        gain = max(min(self.elapsed, self._asleep + usage.cpu) - self.own, 0)
        self.own += gain
        self.charged += 0 if waited_for_us else gain
        self._longest_stall = max(self._longest_stall, gain)
        self.note_cpu(usage.cpu)

    def note_cpu(self, seconds: float) -> None:
        """The kernel bills a stall to whoever was running, so a leap may be one."""
        self._longest_stall = max(self._longest_stall, seconds - self._cpu)
        self._cpu = max(self._cpu, seconds)

    def stalls_could_explain(self, seconds: float) -> bool:
        return seconds < _STALLS_TO_A_DOUBT * self._longest_stall
