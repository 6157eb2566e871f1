"""Programs that are alike or not, and the pairs that are found among them."""

import random
from pathlib import Path

from letterproof.classroom.outputs import Work
from letterproof.classroom.similarity import find_similar
from letterproof.model.digest import digest
from support import RIGHT, write

OUT = Path("out")
ORIGINAL = RIGHT.read_text()


def invented(seed, lines=20):
    numbers = random.Random(seed)
    body = (f"    x = x * {numbers.random()} + {numbers.random()};\n" for _ in range(lines))
    return f"double f(double x) {{\n{''.join(body)}}}\n"


def similar(students, provided=None):
    """Each student has a dict of files, or the text of one."""
    names = {}
    for key, files in students.items():
        names[key] = files = files if isinstance(files, dict) else {"main.c": files}
        for name, text in files.items():
            write(OUT / "submissions" / key / name, text if type(text) is bytes else text.encode())
    works = {key: Work(files=tuple(files), code=digest(files)) for key, files in names.items()}
    found = find_similar(OUT, works, provided or {}, {key: key for key in names})
    return [pair for cluster in found for pair in cluster.pairs]


def keys(pairs):
    return [(pair.first, pair.second) for pair in pairs]
