"""Choosing the best sandbox that works here."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from letterproof.model.errors import HarnessError, InputError, suggest
from letterproof.sandbox.disk import DiskError
from letterproof.sandbox.host import Host, search_path
from letterproof.sandbox.trial import GUARDS, guards_that_hold
from letterproof.sandbox.trial_memory import held_before, remember_success
from letterproof.sandbox.users import spare_user
from letterproof.sandbox.view import View

BACK_ENDS = ("bubblewrap", "landlock")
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
        """A host for submissions."""
        return Host(self.view, self.name)

    @property
    def another(self) -> Callable[[], Host] | None:
        """Opens a host for use at the same time. Programs with no sandbox could meet."""
        return self.open if self.name in BACK_ENDS else None

    @property
    def replaced_tools(self) -> tuple[Path, ...]:
        """The user's tools that a submission does not get, since it cannot reach them."""
        path = search_path(self.view, self.name)
        on_path = (tool for tool in self.view.tools if tool.parent in self.view.programs)
        return tuple(tool for tool in on_path if shutil.which(tool.name, path=path) != str(tool))


def try_back_end(name: str, view: View) -> Containment:
    """Try each guard. Raises if the back end does not start, or leaves the user's files open."""
    if sys.platform != "linux":
        raise HarnessError("it needs Linux")
    with Host(view, name) as host:
        guards = guards_that_hold(host)
    if broken := [guard for guard in _ESSENTIAL if guard not in guards]:
        raise HarnessError(f"it starts, but the {broken[0]} guard does not hold")
    return Containment(view, name, guards)


def choose(view: View) -> Containment:
    """The first back end that works, or the one that LETTERPROOF_SANDBOX names."""
    wanted = os.environ.get("LETTERPROOF_SANDBOX")
    if wanted and wanted not in BACK_ENDS:
        raise InputError(f'LETTERPROOF_SANDBOX cannot be "{wanted}"', suggest(wanted, BACK_ENDS))
    problems = []
    for name in [wanted] if wanted else BACK_ENDS:
        try:
            return _tried_or_remembered(name, view)
        except DiskError:
            raise  # no back end's fault, and no reason to go without one
        except HarnessError as error:
            problems.append(f"{name}: {error.problem}")
    raise NoSandbox(
        "no sandbox works here",
        "\n".join(problems) + "\nInstall bubblewrap, or use Linux 5.13 or later with Landlock on."
        "\nTo run submissions with all your own rights, add --no-sandbox.",
    )


def _tried_or_remembered(name: str, view: View) -> Containment:
    whole = Containment(view, name, tuple(GUARDS))
    if held_before(name, view):
        return whole
    if (tried := try_back_end(name, view)) == whole:
        remember_success(name, view)
    return tried


def as_other_user(view: View) -> Containment:
    """For a machine that holds nothing of value but files that only root can reach."""
    if spare_user() is None:
        raise NoSandbox("no sandbox works here, and there is no other user to run programs as")
    with Host(view, "other-user") as host:
        return Containment(view, host.name, guards_that_hold(host))
