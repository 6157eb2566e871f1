"""Which Python programs may be forked from a waiting interpreter."""

from importlib.resources import files

import pytest

from letterproof.languages.preparing import program_for
from letterproof.languages.python.language import HaltedInSite
from letterproof.languages.python.safe_list import PROBES
from letterproof.model.assignment import Assignment
from letterproof.model.files import File

SAFE = [
    "print(f'{int(input().strip()) * 2:>4}', end='')",
    "import random, math as m, time\ntime.sleep(m.floor(random.Random(1).random()))",
    "import sys\nfor line in sys.stdin: sys.stdout.write(line)\nsys.exit(1)",
    "from sys import argv, exit\nexit(len(argv))",
    "import os\nos.remove('clear' if os.path.exists('a') else 'cls')",
    "from os import path\nimport os.path\nprint(path.join('a', os.path.basename('b')))",
    "from math import *\nprint(sqrt(pi))",
    "with open('a', 'w') as file: file.writelines(['a'])",
    "class A:\n  def __init__(self, id): super().__init__(); self.id = id\nprint(A(1).id)",
    "from dataclasses import dataclass\n@dataclass\nclass A:\n  x: int\nprint(A(1).x)",
    "import collections\nP = collections.namedtuple('P', 'x y')\nprint(P(1, 2).y)",
    "from collections import Counter\nfor a, b in Counter('a').most_common(): pass",
    "import re, string\nprint(re.match('a', string.digits).group())",
    "for key, value in sorted({}.items()): print(key in {}.keys())",
    "print(input() in {'y', 'n'}, len(set(input())), list({1, 2}))",
    "try: pass\nexcept ValueError as error: print(error.args, type(error).__name__)",
    "import helper\nfrom helper import twice\nif __name__ == '__main__': helper.twice(twice(1))",
    f"if {PROBES}.test(1, ('a' in {PROBES}.operand(2, ({{}}.keys())))): pass",
]
UNKNOWN = [
    "print('a'",
    "import gc",
    "import numpy",
    "import threading",
    "import os.nothing",
    "def f():\n  import weakref",
    "from sys import getrefcount",
    "from sys import *",
    "import sys\nclass A: modules = 1\nprint(sys.modules)",
    "import sys as s\nother = s",
    "import sys\nsys.stdout = None",
    "import os\nprint(os.times())",
    "import os\nprint(os.getppid())",
    "import os\nos.system('sleep 9 &')",
    "import sys\nprint(sys.orig_argv)",
    "import os\nprint(os.path.os)",
    "import dataclasses\nprint(dataclasses.sys)",
    "from random import _os",
    "from helper import sys as s",
    "import helper\nprint(helper.sys)",
    "from helper import *\nprint(sys.modules)",
    "print(id(1))",
    "print(id)\nid = 1",
    "def f(): return hash(f)",
    "class A:\n  print(id)\n  id = 1",
    "eval('1')",
    "getattr(1, 'real')",
    "__import__('gc')",
    "print(__builtins__)",
    "print(print.__self__)",
    "print((n for n in []).gi_frame)",
    "class A:\n  def __del__(self): pass",
    "print({object(), object()})",
    "print(list(map(set, [])))",
    "view = {}.keys()\nprint(view - [])",
    "print(open('/proc/self/stat').read())",
]


def may_be_forked(source, **others):
    texts = {
        "main": source,
        "helper": "import sys\ndef twice(n): return 2 * n",
        "letterproof_probes": (files("letterproof.languages.python") / "probes.py").read_text(),
        **others,
    }
    sources = {f"{name}.py": File(text.encode()) for name, text in texts.items()}
    return HaltedInSite().suits(program_for(("python3", "main.py"), Assignment("a", "."), sources))


@pytest.mark.parametrize("source", SAFE)
def test_an_ordinary_program_may_be_forked(source):
    assert may_be_forked(source)


@pytest.mark.parametrize("source", UNKNOWN)
def test_what_is_not_known_to_be_safe_starts_cold(source):
    assert not may_be_forked(source)


def test_a_file_cannot_stand_in_for_a_built_in_module_or_for_our_probes():
    assert not may_be_forked("import gc", gc="")
    assert not may_be_forked("", letterproof_probes="import gc")
