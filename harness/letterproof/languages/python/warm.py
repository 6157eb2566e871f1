"""Starting Python once, and forking it for each case: see warm_hook.py."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from letterproof.model.assignment import File
from letterproof.sandbox.program import Program, WarmStart


@dataclass(frozen=True)
class HaltedInSite(WarmStart):
    def suits(self, program: Program) -> bool:
        python, script = (*program.command, "")[:2]
        return (
            (os.path.isabs(python) or "/" not in python)
            and os.path.normpath(script) in program.files
            and not script.startswith("-")
            # The working folder is its home, where ~/.local or .python-version would count.
            and not any(name.startswith((".local", ".py")) for name in program.files)
            and not program.preload
            and not {"PYTHONPATH", "LD_PRELOAD"} & program.environment.keys()
            and all(name in ("sitecustomize.py", "sleep") for name in program.hidden)
        )

    def halting(self, program: Program, keeper: str, variable: str) -> Program:
        hook = Path(__file__).with_name("warm_hook.py").read_text("utf-8")
        has_world = "PYTHONPATH" in program.searches
        start = f"start_up({keeper!r}, {variable!r}, {has_world})\n"
        bare = replace(program, searches=tuple(set(program.searches) - {"PYTHONPATH"}))
        return bare.finding("PYTHONPATH", "sitecustomize.py", File((hook + start).encode()))
