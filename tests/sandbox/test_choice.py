"""Trying the guards, and going without a sandbox."""

from functools import partial

from letterproof.sandbox.choice import SandboxSpec, guards_that_hold
from letterproof.sandbox.paths import visible_paths
from support import c_source, cli, dialogue, suite_of, write


def test_the_trial_can_tell_a_guard_that_does_not_hold():
    with SandboxSpec(visible_paths()).open() as host:
        assert guards_that_hold(host) == ("leftovers", "file-size")


def test_without_a_sandbox_grade_refuses_and_check_warns(tmp_path):
    write("bin/bwrap", "#!/bin/sh\necho 'bwrap: not permitted' >&2; exit 1\n").chmod(0o755)
    environment = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "LETTERPROOF_SANDBOX": "bubblewrap"}
    run = partial(cli, env=environment)
    suite, source = suite_of(dialogue("")), write("class/ada.c", c_source(""))
    refusal = run("grade", suite, "class", "--out", "out")
    assert refusal.returncode == 3
    assert "not permitted" in refusal.stderr
    assert "--no-sandbox" in refusal.stderr
    assert run("grade", suite, "class", "--out", "out", "--no-sandbox").returncode == 0
    checked = run("check", suite, source)
    assert (checked.returncode, "No sandbox works here" in checked.stdout) == (0, True)
    assert run("doctor").returncode == 3
