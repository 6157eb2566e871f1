"""What a host gives each program: fresh folders, and the cores that it expects."""

from pathlib import Path

import pytest

import letterproof
from letterproof.executor import all_cores
from support import c_source, check_json, cli, dialogue, suite_of, write


def test_each_case_starts_in_a_fresh_folder():
    script = 'ls -A . "$TMPDIR" | grep -c x; mkdir -p x/y "$TMPDIR/../tmp/x"; chmod 0 x'
    suite = suite_of({"steps": [{"output": "0\n"}]}, {"steps": [{"output": "0\n"}]})
    script = script.replace('ls -A . "$TMPDIR"', '(ls -A; ls -A "$TMPDIR")')
    assert letterproof.check(suite, command=["sh", "-c", script]).passed


@pytest.mark.parametrize(
    "counting",
    [
        "cpu_set_t s; sched_getaffinity(0, sizeof s, &s); n = CPU_COUNT(&s);",
        'fscanf(popen("nproc", "r"), "%d", &n);',
    ],
)
def test_a_program_sees_the_same_cores_under_grade(counting):
    body = c_source(f'int n; {counting} printf("%d", n);')
    for student in range(all_cores()):
        write(
            f"class/s{student}/a.c", f"#define _GNU_SOURCE\n#include <sched.h>\n{body}//{student}"
        )
    suite = suite_of(dialogue(str(all_cores())))
    assert check_json(suite, "class/s0/a.c")["verdict"] == "pass"
    assert cli("grade", suite, "class", "--out", "out").returncode == 0
    assert Path("out/grades.csv").read_text().count(",pass,") == all_cores()
