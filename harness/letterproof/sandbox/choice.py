"""Choosing the best sandbox that works here."""

import os
import sys
from dataclasses import dataclass

from letterproof.model.errors import HarnessError, InputError, suggest
from letterproof.sandbox.base import OtherUser, Unconfined, spare_user
from letterproof.sandbox.bubblewrap import Bubblewrap
from letterproof.sandbox.host import Host
from letterproof.sandbox.landlock import Landlock
from letterproof.sandbox.trial import guards_that_hold
from letterproof.sandbox.view import View

BACK_ENDS: dict[str, type[Unconfined]] = {"bubblewrap": Bubblewrap, "landlock": Landlock}
_ESSENTIAL = ("read", "write")


class NoSandbox(HarnessError):
    """No back end works on this machine."""


@dataclass(frozen=True)
class Containment:
    """All that it takes to open the same sandbox again, in any process."""

    view: View
    name: str = "none"
    guards: tuple[str, ...] = ()

    def open(self) -> Host:
        kinds: dict[str, type[Unconfined]] = {**BACK_ENDS, OtherUser.name: OtherUser}
        return kinds.get(self.name, Unconfined)(self.view)


def try_back_end(name: str, view: View) -> Containment:
    if sys.platform != "linux":
        raise HarnessError("it needs Linux")
    with BACK_ENDS[name](view) as host:
        guards = guards_that_hold(host)
    if broken := [guard for guard in _ESSENTIAL if guard not in guards]:
        raise HarnessError(f"it starts, but the {broken[0]} guard does not hold")
    return Containment(view, name, guards)


def choose(view: View) -> Containment:
    wanted = os.environ.get("LETTERPROOF_SANDBOX")
    if wanted and wanted not in BACK_ENDS:
        raise InputError(f'LETTERPROOF_SANDBOX cannot be "{wanted}"', suggest(wanted, BACK_ENDS))
    problems = []
    for name in [wanted] if wanted else BACK_ENDS:
        try:
            return try_back_end(name, view)
        except HarnessError as error:
            problems.append(f"{name}: {error.problem}")
    raise NoSandbox(
        "no sandbox works here",
        "\n".join(problems) + "\nInstall bubblewrap, or use Linux 5.13 or later with Landlock on."
        "\nTo run submissions with all your own rights, add --no-sandbox.",
    )


def as_other_user(view: View) -> Containment:
    """For a machine that holds nothing of value but files that only root can reach."""
    if spare_user() is None:
        raise NoSandbox("no sandbox works here, and there is no other user to run programs as")
    with OtherUser(view) as host:
        return Containment(view, host.name, guards_that_hold(host))
