"""A probed program behaves as its source does, and as each mutant as a real edit would."""

import pytest

from building import Work, as_files
from letterproof.languages.edits import EditKind, edits
from letterproof.languages.events import with_setting
from letterproof.languages.instrument import instrumenter_for
from letterproof.languages.preparing import rebuild
from support import need

BRACED = """{
    int total = 3;
    for (int n = 0; n < 6; n++) {
        if (n > 1 && !(n == 3 || n >= 5)) total += n;
        else total -= 1;
        PRINT;
    }
}"""
SOURCES = {
    "a.py": """
total = 3
for n in range(6):
    if 0 < n <= 4 and not (n == 3 or n == 1):
        total += n
    else:
        total -= 1
    print(total)
""",
    "a.c": "#include <stdio.h>\nint main(void) " + BRACED.replace("PRINT", 'printf("%d ", total)'),
    "A.java": "class A { public static void main(String[] words) "
    + BRACED.replace("PRINT", "System.out.println(total)")
    + "}",
}


@pytest.mark.slow_except("a.py")
@pytest.mark.parametrize("name", SOURCES)
def test_one_build_acts_as_each_of_its_mutants(host, name):
    need(*["javac"] * name.endswith(".java"))
    source = SOURCES[name].encode()
    work = Work(host, {name: source})
    instrumenter = instrumenter_for(work.prepared.language)
    probed = instrumenter.probed(work.subject)
    assert work.plays(probed.program) == work.prints()
    real = dict[str, set[EditKind]]()
    for edit in edits(instrumenter.grammar, instrumenter.grammar.parse(name, source)):
        if edit.kind is not EditKind.STRING and edit.text != b"--":
            edited = as_files({name: source[: edit.start] + edit.text + source[edit.end :]})
            if built := rebuild(work.subject, edited=edited).program:  # javac refuses dead code
                real.setdefault(work.plays(built), set()).add(edit.kind)
    acted = {work.plays(with_setting(probed.program, *each)) for each in probed.survey.mutants}
    assert acted <= real.keys()
    assert len(acted) >= 10
    kinds = set().union(*map(real.get, acted))
    assert kinds >= set(EditKind) - {EditKind.CONSTANT, EditKind.STRING, EditKind.VARIABLE}


# In each, a statement or a test stands where no call may be put around it.
FRAGILE = {
    "value.c": "int main(void) { int n = ({ int m = 1; m - 1; }); return n; }",
    "pragma.c": "int main(void) {\n#pragma GCC unroll 2\nfor (int n = 0; n < 2; n++);\nreturn 0; }",
    "fixed.cpp": "consteval int zero() { return 0; }\nint main() { return zero(); }",
    "A.java": """class A { public static void main(String[] words) {
        java.util.function.IntUnaryOperator f = n -> switch (n) { default -> 1; };
        int one = words.length > 0 ? 1 : switch (words.length) { default -> 1; };
        if (!((Object) "a" instanceof String text)) return;
        text.length();
    } }""",
}


@pytest.mark.slow_except("value.c")
@pytest.mark.parametrize("name", FRAGILE)
def test_code_that_takes_no_calls_still_builds(host, name):
    need(*["javac"] * name.endswith(".java"))
    build = f"g++ -std=c++20 {name}" if name.endswith(".cpp") else ""
    work = Work(host, {name: FRAGILE[name]}, build=build)
    instrumenter = instrumenter_for(work.prepared.language)
    assert work.plays(instrumenter.traced(work.subject).program) == work.prints()
    assert work.logged()[0] == work.prints()
