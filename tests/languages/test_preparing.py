"""Building a submission: projects, rebuilds, and what a failed build says."""

import pickle
import shutil
from pathlib import Path

import pytest

from building import GAME_C, NO_GLOBALS, NO_WARNINGS, OTHER_C, Work, as_files, forbid
from letterproof.explain.rerun import Failure, crash_site
from letterproof.languages import UnclearSubmission
from letterproof.languages.preparing import first_error, prepare, rebuild
from letterproof.languages.rules import check_rules
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Assignment
from letterproof.model.files import File
from letterproof.model.results import CaseResult, Verdict
from letterproof.model.transcript import Step, Transcript
from letterproof.sandbox.host import Host
from letterproof.submission.intake import arrange
from support import c_source, cli, dialogue, need, suite_of, write


def test_a_code_page_is_converted_only_where_it_would_be_refused(host):
    assert Work(host, {"a.py": b"print('\xe9')"}).prints() == "é\n"
    assert Work(host, {"a.py": b"# coding: cp1251\nprint('\xe9')"}).prints() == "й\n"
    source = b'int main(void) { return sizeof "\xe9"; }'
    assert Work(host, {"a.c": source}).prepared.sources["a.c"].content == source


@pytest.mark.parametrize(
    "files",
    [{"a.py": "print(1)", "b.py": "print(2)"}, {"a.c": GAME_C, "b.c": OTHER_C}],
)
def test_a_real_doubt_says_how_to_settle_it(host, files):
    with pytest.raises(UnclearSubmission, match=r'a\.\w+, b\.\w+ \(name it main.*"run"'):
        Work(host, files)


PROJECT = {
    "src/main.c": '#include <stdio.h>\n#include "dice.h"\nint main(void) { puts(NAME); roll(); }\n',
    "lib/dice.c": '#include "dice.h"\nint rolls;\nvoid roll(void) {\nif (ZERO) *(int *)0 = 1; }\n',
    "include/dice.h": "void roll(void);\n",
    "old/draft.c": "int unbuilt;\n",
}
MAKEFILES = {
    "Makefile": "export CC = %s\nall:\n\t@$(MAKE) -s -C lib\n"
    "\t@$(CC) -Iinclude '-DNAME=\"a game\"' src/main.c lib/libdice.a -s -o game\n",
    "lib/Makefile": "CFLAGS = -I ../include -DZERO=0\nlibdice.a: dice.o\n\tar rc $@ $^\n",
}
CMAKE = """cmake_minimum_required(VERSION 3.10)
project(game C)
add_executable(game src/main.c lib/dice.c)
target_include_directories(game PRIVATE include)
target_compile_definitions(game PRIVATE "NAME=\\"a game\\"" ZERO=0)
"""


def project(kind):
    if kind == "cmake":
        need("cmake", "make")
        return PROJECT | {"CMakeLists.txt": CMAKE, "build/CMakeFiles/id.c": GAME_C}
    need("make", kind)
    return PROJECT | MAKEFILES | {"Makefile": MAKEFILES["Makefile"] % kind}


@pytest.mark.parametrize("kind", ["cc", "clang", "/usr/bin/gcc", "cmake"])
def test_a_project_gets_rules_and_a_crash_site(host, kind):
    files = project(kind)
    work = Work(host, files, rules=[NO_GLOBALS, forbid("puts"), NO_WARNINGS])
    assert work.prints() == "a game\n"
    assert work.prepared.program.files.items() >= work.prepared.sources.items()
    shared, forbidden, warned = work.complaints()
    assert shared.startswith("rolls (lib/dice.c, line 2) is a global variable.")
    assert "puts (src/main.c, line 3)" in forbidden
    assert warned == ""
    # What is stored must not depend on the folder that it was built in.
    stored = pickle.loads(pickle.dumps(work.prepared))
    edited = as_files({"lib/dice.c": files["lib/dice.c"].replace("(ZERO)", "(!ZERO)")})
    with Host() as other:
        assert check_rules(other, work.assignment, work.submission, stored)[0].message == shared
        crashing = rebuild(Subject(other, work.assignment, stored), edited=edited)
        case = Transcript("crash", (Step(None, b""),))
        crash = CaseResult("crash", "", Verdict.CRASH, signal="SIGSEGV")
        subject = Subject(other, work.assignment, crashing)
        hint = crash_site(Failure(subject, crashing.program, case, crash))
    assert hint.text == "It crashed at line 4 of lib/dice.c, where it uses a NULL pointer."


@pytest.mark.parametrize("compiler", ["$(PREFIX)/bin/gcc", "$(wildcard /usr/bin/gc[c])"])
def test_a_makefile_may_work_out_its_compilers_path(host, compiler):
    need("make", "/usr/bin/gcc")
    makefile = f"PREFIX = /usr\ngame:\n\t{compiler} -DSTART=main game.c -o game\n"
    files = {"game.c": GAME_C.replace("main", "START"), "Makefile": makefile}
    assert Work(host, files).prints() == "game\n"


def test_a_makefile_is_used_only_when_the_usual_build_fails(host):
    need("make")
    files = {"game.c": GAME_C, "Makefile": "game:\n\tcc -Dputs=abs game.c -w -o game\n"}
    assert Work(host, files).prints() == "game\n"
    assert Work(host, files, build="make").prints() == ""
    assert Work(host, files, run="./game").prints() == ""


@pytest.mark.parametrize("packed", [False, True])
def test_an_empty_folder_reaches_the_build_and_the_program(packed):
    need("make")
    write("work/game.c", c_source('return !fopen("saves/a", "w");'))
    write("work/Makefile", b"game:\n\tcc -c game.c -o obj/a.o\n\tcc obj/a.o -o bin/game\n")
    write("work/obj/old.o", b"\x7fELF")
    write("work/bin/.gitkeep", "")
    Path("work/saves").mkdir()
    Path("class").mkdir()
    if packed:
        shutil.make_archive("class/ada", "zip", ".", "work")
    else:
        shutil.move("work", "class/ada")
    suite = suite_of(dialogue("", status=0), settings="build: make")
    assert cli("grade", suite, "class", "--out", "out", "--jobs", "1").returncode == 0
    assert ",100,100,pass," in Path("out/grades.csv").read_text()
    assert Path("out/submissions/ada/saves").is_dir()


def test_an_empty_folder_does_not_stop_a_makefile_that_makes_it(host):
    need("make")
    files = {"game.c": GAME_C, "Makefile": "out:\n\tmkdir out\n\tcc game.c -o out/game\n"}
    assert Work(host, files | {"out/": "", "game.c/in/": ""}, build="make").prints() == "game\n"


def test_a_folder_that_the_build_makes_is_there_for_the_program(host):
    need("make")
    source = c_source('printf("%d", !!fopen("saves/a", "w"));')
    files = {"game.c": source, "Makefile": "game:\n\tmkdir saves\n\tcc game.c -o game\n"}
    assert Work(host, files, build="make").prints() == "1"


def test_a_providers_warning_in_a_sub_folder_is_not_the_students(host):
    need("make")
    provide = {"Makefile": "a:\n\tcd lib && cc -Wall kit.c ../a.c -o ../a\n"}
    provide["lib/kit.c"] = "static int idle;\n"
    assert Work(host, {"a.c": GAME_C}, provide, "make", rules=[NO_WARNINGS]).complaints() == [""]


def test_source_that_clang_quotes_is_not_a_warning(host):
    need("clang")
    provide = {"kit.h": 'void f(void) { char *idle = "a.c:1:1: warning: quoted"; }\n'}
    files = {"a.c": f'#include "kit.h"\n{GAME_C}'}
    assert Work(host, files, provide, "clang -Wall a.c", rules=[NO_WARNINGS]).complaints() == [""]


@pytest.mark.parametrize("build", ["gcc -DA=1 a.c", "./build.sh"])
def test_a_rebuild_changes_flags_and_sources(host, build):
    source = '#include <stdio.h>\nint main(void) { printf("%d", A); }'
    work = Work(host, {"a.c": source, "build.sh": "#!/bin/sh\ngcc -DA=1 a.c\n"}, build=build)
    assert [each.command for each in work.prepared.compilations] == [("gcc", "-DA=1", "a.c")]

    def again(**changes):
        return rebuild(Subject(host, work.assignment, work.prepared), **changes)

    assert work.prints(again(added=("-DA=2 + 3",), dropped=["-DA=*"])) == "5"
    assert work.prints(again(edited=as_files({"a.c": GAME_C}))) == "game\n"
    assert again(dropped=["-DA=*"]).program is None


@pytest.mark.wording
@pytest.mark.parametrize(
    ("files", "build", "error"),
    [
        ({"a.c": '#warning x\n#include "b.h"'}, "", "b.h: No such file or directory"),
        ({"a.c": "void f(void); int main(void) { f(); }"}, "", "undefined reference to `f'"),
        ({"A.java": "class A { int a = 1 }"}, "", "';' expected"),
        ({"a.c": GAME_C}, "make", "No targets specified and no makefile found"),
    ],
)
def test_a_failed_build_names_its_first_error(host, files, build, error):
    need("make", "javac")
    assert Work(host, files, build=build).prepared.build.error == error


# A beginner's errors, as the real compilers put them. The source marks the line with @.

MAIN = "int main(void) {{\n    int n = 1;\n    {}\n    return n;\n}}\n"
CLASS = "public class Main {{\npublic static void main(String[] a) {{\nint n = 1;\n{}\n}}\n}}\n"
c, java = MAIN.format, CLASS.format

# fmt: off
C = {
    "semicolon is probably missing": c("@n = 2"),
    "A { has no }": "int main(void) {\n@    return 0;",
    "a } too many": c("") + "@}\n",
    "outside any function": c("") + "@while (1) {}\n",
    "curly quote": c("@char *s = \u201cabc\u201d;"),
    "conio.h is only on Windows": "@#include <conio.h>\n" + c(""),
    "Windows.h is only on Windows": "@#include <Windows.h>\n" + c(""),
    "half is called before": c("@half(1);"),
    "A type is missing": "@main() { return 0; }\n",
    "A pointer and a number": c('@char letter = "y";'),
    "pointer is of the wrong type": "void f(char *s);\n" + c("char s[9];\n@f(&s);"),
    "must return a value": c("@return;"),
    "main is used but never": "int mian(void) { return 0; }\n",
    "draw is used but never defined": "void draw(void);\n" + c("draw();"),
}
CPP = {
    "semicolon is probably missing": c("@n = 2"),
    "draw is used but never defined": "void draw(int);\n" + c("draw(1);"),
}
JAVA = {
    "semicolon is probably missing": java("@n = 2"),
    "A { has no }": "public class Main {\n@void f() {}",
    "a } too many": java("") + "@}\n",
    "curly quote": java("@String s = \u201cabc\u201d;"),
    "end of the method above": java("@static void f() {}"),
    "No such class as Scanner": java("@Scanner in;"),
    "No such variable as total": java("@total = 2;"),
}
PYTHON = {
    "must end in a colon": "@if 1\n    pass\n",
    "curly quote": "@print(\u201cabc\u201d)\n",
    "cannot read this line": "n = 1\n@else: pass\n",
}
# fmt: on
# What is an error by default depends on the compiler's version.
OPTIONS = {
    "half is called before": ("-Werror",),
    "A type is missing": ("-Werror",),
    "A pointer and a number": ("-Werror",),
    "pointer is of the wrong type": ("-Werror",),
    "must return a value": ("-Wreturn-type", "-Werror"),
}
TOOLS = {
    "gcc": ("main.c", C),
    "clang": ("main.c", C),
    "g++": ("main.cpp", CPP),
    "clang++": ("main.cpp", CPP),
    "javac": ("Main.java", JAVA),
    "python3": ("main.py", PYTHON),
}


def hint_for(host, name, source, build=()):
    assignment = Assignment("test", Path(), build=build)
    files = {name: File(source.encode())}
    prepared = prepare(host, assignment, arrange(files, assignment))
    return first_error(prepared.build, prepared.language, files), prepared.build.log


@pytest.mark.wording
@pytest.mark.slow_except("gcc-*", "python3-*", "*-semicolon*")
@pytest.mark.parametrize(
    ("tool", "advice"), [(tool, advice) for tool, (_, rows) in TOOLS.items() for advice in rows]
)
def test_the_first_error_has_its_line_and_a_sentence(host, tool, advice):
    need(tool)
    name, rows = TOOLS[tool]
    before, mark, after = rows[advice].partition("@")
    build = (tool, *OPTIONS.get(advice, ()), name) if rows in (C, CPP) else ()
    hint, log = hint_for(host, name, before + after, build)
    assert advice in hint.text, log
    assert (hint.file, hint.line) == ((name, before.count("\n") + 1) if mark else ("", 0)), log


@pytest.mark.wording
def test_a_method_after_a_brace_too_many_is_explained(host):
    need("javac")
    hint, log = hint_for(host, "Main.java", java("") + "static void f() {}\n")
    assert "a } too many" in hint.text, log


OLDER_C = {
    "empty () where say": "void say();\n" + c('say("hi");') + "void say(char *text) {}\n",
    "bool is built into C23": "typedef int bool;\n" + c(""),
    "false is built into C23": "enum truth { false, true };\n" + c(""),
}


@pytest.mark.parametrize(
    ("name", "source"),
    [*(("a.c", source) for source in OLDER_C.values()), ("a.cpp", c("int concept = 1;"))],
)
def test_the_usual_build_takes_what_an_older_default_took(host, name, source):
    assert Work(host, {name: source}).prints() == ""


@pytest.mark.wording
@pytest.mark.parametrize("advice", OLDER_C)
def test_what_c23_refuses_is_explained(host, advice):
    prepared = Work(host, {"a.c": OLDER_C[advice]}, build="gcc a.c").prepared
    if prepared.program:
        pytest.skip("this gcc's default is older than C23")
    assert advice in first_error(prepared.build, "c", prepared.sources).text, prepared.build.log


@pytest.mark.wording
def test_an_error_with_no_advice_is_only_quoted(host):
    need("gcc")
    hint, _ = hint_for(host, "main.c", "\n#error Not done yet\n")
    assert hint.text == "The first error (main.c, line 2) is: #error Not done yet."
