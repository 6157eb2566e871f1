"""Holding one submission to each of the assignment's rules."""

from collections.abc import Callable
from functools import cached_property

from letterproof.languages.c.rules.compiling import Compiled, compile_sources
from letterproof.languages.c.rules.forbidden import forbidden_uses
from letterproof.languages.c.rules.global_variables import global_variables
from letterproof.languages.preparing import Prepared
from letterproof.languages.python.global_variables import python_globals
from letterproof.languages.rules.authorship import Authorship
from letterproof.languages.rules.build_warnings import warnings_in
from letterproof.languages.rules.findings import CannotCheck, Finding, listed
from letterproof.languages.rules.listed_files import listed_files_rule
from letterproof.model.assignment import Assignment, Rule, RuleKind
from letterproof.model.results import RuleResult
from letterproof.model.submission import Submission
from letterproof.model.text import inert
from letterproof.sandbox.host import Host

_NEED_OBJECT_CODE = (RuleKind.NO_GLOBALS, RuleKind.FORBIDDEN_FUNCTIONS)


def check_rules(
    host: Host, assignment: Assignment, submission: Submission, prepared: Prepared
) -> tuple[RuleResult, ...]:
    """One result a rule, in order. After a failed build, those that need object code have none."""
    checker = _Checker(host, assignment, submission, prepared)
    return tuple(
        checker.check(rule)
        for rule in assignment.rules
        if prepared.program or rule.kind not in _NEED_OBJECT_CODE
    )


class _Checker:
    """Each rule's method returns what to tell the student, or nothing if the rule holds."""

    def __init__(
        self, host: Host, assignment: Assignment, submission: Submission, prepared: Prepared
    ) -> None:
        self._host = host
        self._assignment = assignment
        self._submission = submission
        self._prepared = prepared
        self._authorship = Authorship(prepared.sources, assignment.provide, host.seen_as(host.work))

    def check(self, rule: Rule) -> RuleResult:
        methods: dict[RuleKind, Callable[[], str]] = {
            RuleKind.NO_GLOBALS: self._no_globals,
            RuleKind.FORBIDDEN_FUNCTIONS: lambda: self._forbidden_functions(rule.names),
            RuleKind.NO_WARNINGS: self._no_warnings,
            RuleKind.ONLY_LISTED_FILES: self._only_listed_files,
        }
        try:
            message = methods[rule.kind]()
        except CannotCheck as reason:
            message = f"This rule could not be checked: {reason}."
            return RuleResult(rule.kind.value, False, inert(message), checked=False)
        return RuleResult(rule.kind.value, not message, inert(message))

    @cached_property
    def _compiled(self) -> Compiled:
        return compile_sources(self._host, self._assignment, self._prepared, self._authorship)

    def _no_globals(self) -> str:
        found: list[Finding]
        submit = self._assignment.submit
        own = {n: f for n, f in self._authorship.own.items() if not submit or n in submit}
        if not self._prepared.build and any(name.endswith(".py") for name in own):
            found = python_globals(own)
        else:
            found = self._compiled.search(lambda unit: global_variables(unit, self._authorship))
        if not found:
            return ""
        what, them = ("is a global variable", "it")
        if len(found) > 1:
            what, them = ("are global variables", "them")
        return f"{listed(found)} {what}. Move {them} into a function, or make {them} constant."

    def _forbidden_functions(self, names: tuple[str, ...]) -> str:
        found = forbidden_uses(names, self._compiled, self._authorship)
        if not found:
            return ""
        return f"Your program uses {listed(found)}, which this assignment does not allow."

    def _no_warnings(self) -> str:
        found = warnings_in(self._prepared.build, self._authorship)
        if not found:
            return ""
        what = "a warning" if len(found) == 1 else "warnings"
        return f"The build gave {what}, and this assignment allows none: {listed(found, 3)}."

    def _only_listed_files(self) -> str:
        return listed_files_rule(self._assignment, self._submission).message
