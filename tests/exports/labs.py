"""Two labs that double a number, one in C and one in Python."""

from pathlib import Path

from letterproof.exports.bundle import export_student
from letterproof.suite.discovery import load_suite
from support import dialogue, suite_of, write

DOUBLE = 'int n; printf("n? "); scanf("%d", &n); printf("%d\\n", FACTOR * n);'
HEADER = '#include "factor.h"'
SETTINGS = """
    reference: ../sample
    submit: [twice.c]
    provide: [factor.h]
    rules: [no-globals, forbidden-functions: [gets]]
    leniency: [{forgive: numbers, within: 0.00001, deduct: 2.5%}]
    limits: {output: 0.3}
    clock: 5
    points: 10
"""


SOLUTION = '''"""The model answer."""
n = int(input("Number: "))  # Ask.
print("Twice that is", n << 1)
'''
HIDDEN = dialogue("Number: ", "31337", "Twice that is 62674\n", name="Big", hidden=True)
VISIBLE = dialogue("Number: ", "3", "Twice that is 6\n")
REFERENCE = "reference: python3 ref.py\n"


def export(settings, files, *hidden):
    for name, content in {"ref.py": SOLUTION, "data/words.txt": "word", **files}.items():
        write(f"suite/{name}", content)
    suite = load_suite(suite_of(VISIBLE, *hidden or [HIDDEN], settings=settings))
    return export_student(suite, Path("course"), None)
