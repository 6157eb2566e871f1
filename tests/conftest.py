import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import AS_NOBODY, LETTERPROOF, ROOT, need

pytest_plugins = ["pytester"]
collect_ignore = ["released"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["kernel", "portable"])
def any_driver(request, monkeypatch):
    monkeypatch.setenv("LETTERPROOF_PORTABLE", "1" if request.param == "portable" else "")
    return request.param


@pytest.fixture
def public_folder(monkeypatch):
    """A scratch folder, and the current one, that another user can work in."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        yield Path(folder)


@pytest.fixture(scope="session")
def as_ordinary_user():
    """An installed letterproof command that does not run as root."""
    if os.geteuid():
        yield LETTERPROOF
        return
    need("setpriv", "/usr/bin/python3")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        subprocess.run(["/usr/bin/python3", "-m", "venv", folder], check=True)
        subprocess.run([f"{folder}/bin/pip", "install", "--quiet", ROOT], check=True)
        yield (*AS_NOBODY, f"{folder}/bin/letterproof")
