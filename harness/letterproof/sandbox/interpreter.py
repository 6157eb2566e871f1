"""The Python that runs our own code inside a sandbox."""

import os
import sys
from pathlib import Path

_BASE_PYTHON = Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
# Our own interpreter, from outside any virtual environment.
PYTHON = os.path.realpath(_BASE_PYTHON if _BASE_PYTHON.exists() else sys.executable)
# For a spare user who cannot reach that one.
PYTHON_ON_PATH = "python3"
