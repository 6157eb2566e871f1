import json

import pytest

from exports.labs import DOUBLE, SETTINGS
from support import c_source, compiled, dialogue, suite_of, write


@pytest.fixture
def suite(public_folder):
    compiled(c_source(DOUBLE, "#define FACTOR 2"), "sample")
    write("suite/factor.h", "#define FACTOR 2\n")
    write("suite/handout.md", "Double it.\n")
    secret = "# 48613 is secret\n" + json.dumps(dialogue("n? ", "48613", "97226\n", hidden=True))
    return suite_of(secret, dialogue("n? ", "1", "2\n", name="One"), settings=SETTINGS)
