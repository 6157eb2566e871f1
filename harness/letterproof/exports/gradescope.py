"""`export gradescope`: an autograder zip."""

import stat
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from letterproof.check.preflight import graded_cases
from letterproof.exports.bundle import script, suite_files, tool_files
from letterproof.model.assignment import Suite
from letterproof.model.files import replacing


def export_gradescope(suite: Suite, out: Path) -> None:
    assignment = suite.assignment
    words = (*assignment.submit, *assignment.build[:1], *assignment.run[:1])
    may_be_java = any("java" in word for word in words) or not words
    setup = script("setup.sh")
    java = b"javac:default-jdk-headless" if may_be_java else b""
    files = {
        "setup.sh": replace(setup, content=setup.content.replace(b"JAVA", java)),
        "run_autograder": script("run_autograder"),
        **suite_files(suite, graded_cases(suite)),
        **tool_files("letterproof.exports.autograder"),
    }
    with replacing(out) as stream, ZipFile(stream, "w") as archive:
        for name, file in files.items():
            member = ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(member, file.content, ZIP_DEFLATED)
