"""All that the server keeps between requests. None of it is a decision: those are on disk."""

import secrets
import threading
from pathlib import Path

from letterproof.model.digest import digest
from letterproof.review.folder import Folder
from letterproof.review.trials import Trial

_MOST_TRIALS = 20


class Desk:
    def __init__(self, out: Path) -> None:
        self.folder = Folder(out)
        self.trials: dict[str, Trial] = {}
        self.lock = threading.Lock()  # requests are short, so they simply take turns

    def keep(self, trial: Trial) -> str:
        """Returns its name. The oldest makes room."""
        if len(self.trials) >= _MOST_TRIALS:
            self.trials.pop(next(iter(self.trials))).job.stop()
        self.trials[name := secrets.token_hex(4)] = trial
        return name

    def state(self) -> dict[str, object]:
        """What open pages ask for, to learn of changes and of progress."""
        jobs = {"run": self.folder.run, **{name: each.job for name, each in self.trials.items()}}
        running = {name: job.progress for name, job in jobs.items() if job and job.is_running}
        return {"version": digest(self.folder.version(), list(running)), "progress": running}

    def stop(self) -> None:
        for job in filter(None, [self.folder.run, *(trial.job for trial in self.trials.values())]):
            job.stop()
