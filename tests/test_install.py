"""The package as users get it, away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import letterproof
from support import MISSING_SPACE, RIGHT, ROOT, need, require


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def wheel():
    assert run(sys.executable, "-m", "build", "--outdir", "dist", ROOT).returncode == 0
    [path] = Path("dist").glob("*.whl")
    top_names = {name.partition("/")[0] for name in zipfile.ZipFile(path).namelist()}
    assert {name for name in top_names if not name.endswith(".dist-info")} == {"letterproof"}
    return path


def git_url():
    need("git")
    require((ROOT / ".git").exists(), "a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_package_runs_the_main_job(source):
    assert run(sys.executable, "-m", "venv", "env").returncode == 0
    installed = run("env/bin/pip", "install", source())
    assert installed.returncode == 0, installed.stderr
    for arguments, status in (([], 0), ([RIGHT], 0), ([MISSING_SPACE], 1)):
        done = run("env/bin/letterproof", "check", "cootie", *arguments)
        assert done.returncode == status, done.stdout + done.stderr


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs/api.md").read_text()
    for name in letterproof.__all__:
        assert getattr(letterproof, name).__doc__
        assert f"`{name}" in manual
