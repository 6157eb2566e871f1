"""A submission that is built in a test, and small programs for it."""

import shlex
from pathlib import Path

from letterproof.languages.events import LOG, read_log
from letterproof.languages.instrument import instrumenter_for
from letterproof.languages.preparing import prepare
from letterproof.languages.rules import check_rules
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Assignment, Rule, RuleKind
from letterproof.model.files import File
from letterproof.sandbox.host import play_on_pipes
from letterproof.submission.intake import arrange

NO_GLOBALS, NO_WARNINGS = Rule(RuleKind.NO_GLOBALS), Rule(RuleKind.NO_WARNINGS)
GAME_C = '#include <stdio.h>\nint main(void) { puts("game"); return 0; }\n'
OTHER_C = GAME_C.replace("game", "other")
GUARD = 'if __name__ == "__main__":\n    '


class Work:
    """A submission, built."""

    def __init__(self, host, files, provide=None, build="", run="", rules=(), submit=()):
        self.host = host
        self.assignment = Assignment(
            "test",
            Path(),
            submit=submit,
            provide=as_files(provide or {}),
            build=tuple(shlex.split(build)),
            run=tuple(shlex.split(run)),
            rules=tuple(rules),
        )
        self.submission = arrange(as_files(files), self.assignment)
        self.prepared = prepare(host, self.assignment, self.submission)
        self.subject = Subject(host, self.assignment, self.prepared)

    def prints(self, prepared=None):
        prepared = prepared or self.prepared
        assert prepared.program, prepared.build.log
        return self.plays(prepared.program)

    def plays(self, program):
        return play_on_pipes(self.host, program, b"1\n", merge=True).replies[0].decode()

    def logged(self):
        """The probed program's output, and each of its events after the site of it."""
        probed = instrumenter_for(self.prepared.language).probed(self.subject)
        printed, sites = self.plays(probed.program), probed.survey.sites
        events = read_log(self.host.temporary.read(LOG, 100_000))
        return printed, [(sites[event.site], event) for event in events]

    def complaints(self):
        assert self.prepared.program, self.prepared.build.log
        results = check_rules(self.host, self.assignment, self.submission, self.prepared)
        assert all(result.checked for result in results), results
        return [result.message for result in results]


def as_files(texts):
    return {name: File(t if isinstance(t, bytes) else t.encode()) for name, t in texts.items()}


def forbid(*names):
    return Rule(RuleKind.FORBIDDEN_FUNCTIONS, names)


def java(name, says, more=""):
    main = f'public static void main(String[] a) {{ {more} System.out.println("{says}"); }}'
    return f"class {name} {{ {main} }}\n"
