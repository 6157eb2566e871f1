"""What the tests' own workers rely on."""

import subprocess
import sys

import pytest

from support import ROOT, SHARED_FOLDER, made_once

WORKER = """
import time, support

def make(folder):
    print("made")
    time.sleep(0.3)
    (folder / "file").write_text("whole")

print((support.made_once("thing", make) / "file").read_text())
"""


@pytest.fixture(autouse=True)
def own_shared_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(SHARED_FOLDER, str(tmp_path))


def test_one_worker_makes_a_shared_folder_and_the_others_wait_for_it():
    command = [sys.executable, "-c", WORKER]
    workers = [
        subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    said = [word for worker in workers for word in worker.communicate()[0].split()]
    assert sorted(said) == ["made", "whole", "whole", "whole"]


def test_a_half_made_folder_is_made_again():
    def fail(folder):
        (folder / "half").touch()
        raise OSError

    with pytest.raises(OSError):
        made_once("thing", fail)
    folder = made_once("thing", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]
