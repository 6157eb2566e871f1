"""What keeps a program away from the rest of the machine. A `Host` holds one isolation."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from letterproof.model.assignment import Command
from letterproof.sandbox.seccomp import program_filter
from letterproof.sandbox.view import View


@dataclass(frozen=True)
class Site:
    """What an isolation is set up around."""

    view: View
    work: Path
    temporary: Path
    accounts: Path  # holds a `passwd` and a `group` that name the programs' user
    user: int | None  # the user id that programs run as, if not ours


class Isolation(Protocol):
    """The defaults change nothing."""

    def wrapper(self) -> Command:
        """The words before the keeper's command."""
        return ()

    def seen_as(self, folder: Path) -> str:
        """The path by which programs know the working or the temporary folder."""
        return str(folder)

    def keeper_settings(self) -> dict[str, Any]:
        """What the keeper must do to complete this isolation."""
        return {}

    def mount_points(self) -> tuple[str, ...]:
        """The names in the temporary folder that must stay when it is emptied."""
        return ()

    def rulesets(self, stdin: int) -> tuple[int, ...]:
        """Landlock rulesets for the program that reads from this descriptor."""
        return ()

    def close(self) -> None:
        """Release what was held open."""
        return


class NoIsolation(Isolation):
    """Programs have all the user's rights."""


class OtherUser(Isolation):
    """No namespaces and no Landlock: only a system-call filter and a spare user id."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def keeper_settings(self) -> dict[str, Any]:
        return settings_without_namespaces(self._site, landlock_abi=0)


def settings_without_namespaces(site: Site, landlock_abi: int) -> dict[str, Any]:
    """A filter for each program makes up for what this version of Landlock leaves open."""
    code = program_filter(
        own_user=site.user is not None,
        covers_truncation=landlock_abi >= 3,
        covers_signals=landlock_abi >= 6,
    )
    accounts = None if site.user is None else str(site.accounts)
    return {"spawns": False, "program_filter": code, "accounts": accounts}
