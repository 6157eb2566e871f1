"""Hints from playing a failed case again: lines, habits and memory that was never set."""
# ruff: noqa: E501

import json
from pathlib import Path

import pytest

import letterproof
from letterproof.explain.rerun import with_code
from letterproof.model.files import File
from letterproof.model.results import Hint
from support import c_source, check_json, cli, dialogue, need, suite_of, write

ASK = dialogue("Number: ", "3", "Twice that is 6.\nBye.\n")
PIPED = {"io": "pipe", "steps": [{"input": "3\n", "output": "Number: Twice that is 6.\nBye.\n"}]}
QUICK = "limits: {cpu: 0.6, wall: 1}"

# Each asks for a number and answers it. BODY is the answer, and the line marked HERE is to blame.
FRAMES = {
    "a.c": """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int slow(int n) { int i, sum = 0; for (i = 0; i < 20000; i++) sum += n; return sum; }
int main(void) {
    int n = 0, i;
    printf("Number: ");
    scanf("%d", &n);
BODY
}
""",
    "a.cpp": """#include <iostream>
using namespace std;
int main() {
    int n = 0;
    ios::sync_with_stdio(false);
    cout << "Number: ";
    cin >> n;
BODY
}
""",
    "a.py": """import sys, time
def slow(n):
    for i in range(2000):
        n += 1
def main():
    n = int(input("Number: "))
BODY
main()
""",
    "A.java": """public class A {
  static int slow(int n) { for (int i = 0; i < 20000; i++) n += i; return n; }
  public static void main(String[] args) throws Exception {
    java.util.Scanner in = new java.util.Scanner(System.in);
    System.out.print("Number: ");
    int n = in.nextInt();
BODY
  }
}
""",
}


def hints_of(suite, submission, kind):
    [case] = letterproof.check(suite, submission).cases
    return [hint for hint in case.hints if hint.kind == kind]


def assert_blames_here(name, body, kind, case=ASK, settings=""):
    need(*["javac"] * name.endswith(".java"))
    source = FRAMES[name].replace("BODY", body)
    [hint] = hints_of(suite_of(case, settings=settings), write(name, source), kind)
    assert (hint.file, hint.line) == (name, source[: source.index("HERE")].count("\n") + 1), hint
    assert "HERE" in dict(hint.code)[hint.line]


WRONG = {
    "c": ("a.c", 'printf("Twice that is ");\nputchar(48 + n); /* HERE */\nputs(".\\nBye.");'),
    "c-ends": ("a.c", 'puts("Twice that is 6.");\nif (n) {\nn++;\nreturn 0; /* HERE */\n}'),
    "c-exits": ("a.c", 'if (n)\nexit(0); /* HERE */\nputs("Twice that is 6.");'),
    "cpp": ("a.cpp", 'cout << "Twice that is " // HERE\n<< 3 * n\n<< ".\\nBye." << endl;'),
    "cpp-literal": ("a.cpp", 'cout << "Twice "\n<< "this is " // HERE\n<< 2 * n\n<< endl;'),
    "c-literal": ("a.c", 'printf("Twice that is %d.\\n"\n"Bie.\\n", /* HERE */\n2 * n);'),
    "py": ("a.py", '    print("Twice that is", end=" ")\n    print(n, end=".\\n")  # HERE'),
    "py-condition": (
        "a.py",
        "    if print(n):  # HERE\n        pass",
    ),
    "c-condition": ("a.c", 'do n++;\nwhile (printf("No"), scanf("%d", &n) == 1); /* HERE */'),
    "cpp-condition": ("a.cpp", 'if (int m = 1 << n)\nwhile (cout << "No" && cin >> m); // HERE'),
    "c-for": ("a.c", 'for (i = 0;\ni < 1 && puts("No"); /* HERE */\ni++);'),
    "c-nested": (
        "a.c",
        'int f(void) { printf("Twice that is "); return 5; }\nprintf("%d.", f()); /* HERE */',
    ),
    "py-ends": ("a.py", "    if n:\n        return  # HERE\n    print(n)"),
    "java": ("A.java", 'System.out.print("Twice that is ");\nSystem.out.printf("%d", n); // HERE'),
    "java-ends": ("A.java", "if (n > 0)\nreturn; // HERE\nSystem.out.println(n);"),
}


@pytest.mark.slow_except(
    "c-terminal", "c-pipe", "c-condition-*", "py-*", "cpp-terminal", "java-terminal"
)
@pytest.mark.parametrize("case", [ASK, PIPED], ids=["terminal", "pipe"])
@pytest.mark.parametrize(("name", "body"), WRONG.values(), ids=WRONG)
def test_the_line_that_printed_or_ended_is_named(name, body, case):
    assert_blames_here(name, body, "printed-at", case)


@pytest.mark.slow_except("a.c", "a.py")
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("a.c", 'puts("Twice that is 6.");\nscanf("%d", &n); /* HERE */\nputs("Bye.");'),
        ("a.cpp", 'cout << "Twice that is 6.\\n";\ncin >> n; // HERE\ncout << "Bye.\\n";'),
        ("a.py", '    print("Twice that is 6.")\n    input()  # HERE\n    print("Bye.")'),
        ("A.java", 'System.out.println("Twice that is 6.");\nin.nextInt(); // HERE'),
    ],
    ids=FRAMES,
)
def test_where_output_is_missing_the_read_is_named(name, body):
    assert_blames_here(name, body, "printed-at")


def test_text_that_waited_in_a_buffer_keeps_its_line():
    body = 'printf("Twice this"); /* HERE */\nfputs("", stderr);\nsystem("true");\nputs(".");'
    assert_blames_here("a.c", body, "printed-at")


def test_under_make_the_innermost_line_outside_provided_code_is_named():
    write("suite/say.c", "#include <stdio.h>\nvoid say(const char *s) {\nputs(s);\n}\n")
    write(
        "hand/Makefile", b"app: src/main.c\n\tcd src && gcc -O2 -Werror -s -o ../app *.c ../say.c\n"
    )
    write("hand/src/main.c", "void greet(void);\nint main(void) {\ngreet();\n}\n")
    write("hand/src/greet.c", 'void say(const char *);\nvoid greet(void) {\nsay("Ho");\n}\n')
    suite = suite_of(dialogue("Hi\n"), settings="provide: [say.c]\nbuild: make\nrun: ./app")
    [hint] = hints_of(suite, "hand", "printed-at")
    assert (hint.file, hint.line) == ("src/greet.c", 3)


def test_no_line_is_claimed_if_the_replay_differs():
    source = "import os\nprint(os.urandom(8).hex())\n"
    assert hints_of(suite_of(dialogue("Hi\n")), write("a.py", source), "printed-at") == []


def test_no_line_is_claimed_for_text_from_the_programs_own_buffer():
    need("javac")
    body = 'var w = new java.io.PrintWriter(System.out);\nw.print("No");\nw.flush();'
    source = write("A.java", FRAMES["A.java"].replace("BODY", body))
    assert hints_of(suite_of(ASK), source, "printed-at") == []


@pytest.mark.slow_except("c")
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("a.c", 'printf("%ld", (long)rand() + time(0)); /* HERE */'),
        ("a.py", "    import random; print(random.random(), time.time())  # HERE"),
        ("A.java", "System.out.print(Math.random() + System.currentTimeMillis()); // HERE"),
    ],
    ids=["c", "python", "java"],
)
def test_a_replay_has_the_same_dice_and_clock(name, body):
    assert_blames_here(name, body, "printed-at", settings="seed: 1\nclock: 2024-01-01T00:00:00Z")


def test_the_report_shows_the_code_and_a_hidden_case_shows_none():
    source = FRAMES["a.c"].replace("BODY", 'printf("Thrice \\033[31m");')
    write("class/ann/a.c", source)
    assert '>  9 | printf("Thrice' in cli("check", suite_of(ASK), "class/ann").stdout
    cli("grade", suite_of({**ASK, "hidden": True}), "class", "--out", "out")
    assert "a.c" not in Path("out/feedback/ann.txt").read_text()


STUCK = {
    "c-outer": ("a.c", "while (n) /* HERE */\nfor (i = 0; i < 999; i++)\nif (i) n = 1; else slow(n);"),
    "c-inner": ("a.c", "for (i = 0; i < 3; i++) {\ndo { /* HERE */\nslow(n);\n} while (n);\n}"),
    "c-empty": ("a.c", "while (n > 0); /* HERE */\n{ n--; }"),
    "c-flood": ("a.c", 'while (n) { /* HERE */\nfor (i = 0; i < 9; i++)\nputs("Again");\n}'),
    "c-naps": ("a.c", "usleep(300000);\nwhile (n) /* HERE */\nsleep(1);"),
    "c-sleeps": ("a.c", "for (i = 0; i < 2; i++)\nsleep(1000); /* HERE */"),
    "cpp-flood": ("a.cpp", 'while (n) // HERE\ncout << "Again" << endl;'),
    "c-recurs": ("a.c", "int f(int k) { return k ? f(k - 1) + f(k - 1) : 1; } /* HERE */\nslow(n);\nf(60);"),
    "py-hangs": ("a.py", "    slow(n)\n    any(iter(int, 1))  # HERE"),
    "py-comment": ("a.py", "    while n:  # HERE\n# a remark\n        if n: slow(n); n = 1"),
    "java-label": ("A.java", "while (n > 0) // HERE\nrow: for (int i = 0; i < 9; i++)\ncontinue row;"),
    "py": ("a.py", "    for _ in 'ab':\n        while True:  # HERE\n            slow(n)"),
    "py-flood": ("a.py", "    while n:  # HERE\n        print('Again')"),
    "py-sleeps": ("a.py", "    n += 1\n    time.sleep(1000)  # HERE"),
    "java-flood": ("A.java", 'while (true) { // HERE\nslow(1);\nSystem.out.println("Again " + n + " and again");\n}'),
    "java-naps": ("A.java", "while (n > 0) // HERE\nThread.sleep(500);"),
}  # fmt: skip


@pytest.mark.slow_except("c-outer", "c-sleeps", "py-flood", "java-naps")
@pytest.mark.parametrize(("name", "body"), STUCK.values(), ids=STUCK)
def test_the_endless_loop_or_sleep_is_named(name, body):
    assert_blames_here(name, body, "stuck-at", settings=QUICK)


@pytest.mark.slow_except("*printed-at")
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('printf("Twice that is ");\nputs("9"); /* HERE */', "printed-at"),
        ("while (n) /* HERE */\nslow(n);", "stuck-at"),
        ('int sum;\nprintf("%d", sum); /* HERE */', "uninitialised"),
    ],
)
def test_under_clang(body, kind):
    need("clang")
    assert_blames_here("a.c", body, kind, settings=f"{QUICK}\nbuild: clang -O1 a.c -o a")


@pytest.mark.parametrize(
    "body",
    [
        'printf("Twice that is 6.\\nBye."); /* HERE */\nn++;\nreturn 0;',
        'char *bye = "bye.\\n"; /* HERE */\nputs("Twice that is 6.");\nprintf("%s", bye);',
        'printf("Twice that is 6."); /* HERE */\nputs("Bye.");',
    ],
    ids=["cut-short", "stored", "joined"],
)
def test_a_slip_marks_its_literal(body):
    assert_blames_here("a.c", body, "printed-at")


def test_a_wrong_prompt_marks_itself_and_not_the_read():
    source = write("a.c", FRAMES["a.c"].replace("BODY", "").replace("Number: ", "Number:"))
    assert [hint.line for hint in hints_of(suite_of(ASK), source, "printed-at")] == [7]


AGE = dialogue("Age: ", "19", "Name: ", "Bo", "Bo is 19\n")


ASKS_AGE = """int age; char name[99] = ""; printf("Age: "); scanf("%d%*c", &age);
    printf("Name: "); fgets(name, 99, stdin); printf("%.*s is %d\\n", (int)strlen(name) - 1, name, age);"""


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("%d%*c", "%d", "unread-rest"),
        ("%d%*c", "%d ", "waits-for-more"),
        (
            'printf("Age',
            'setvbuf(stdout, malloc(999), _IOFBF, 999); printf("Age',
            "buffered-prompt",
        ),
        ("fgets(name, 99, stdin)", "read(0, name, 99)", "waits-for-more"),
        ('printf("Age: ");', 'printf("Age: "); return 0;', "unread-input"),
        ('"Name: "', '"Name:  "', "whitespace"),
        ('"Name: "', '"Name:"', "whitespace"),
        (
            '"Age: "); scanf("%d%*c", &age);',
            '"Age:"); scanf("%d%*c", &age); printf(" ");',
            "whitespace",
        ),
        ('printf("Name: ");', "*(volatile int *)0 = 1;", "crash-site"),
    ],
)
def test_how_a_program_reads_is_named(old, new, kind):
    [case] = check_json(suite_of(AGE), write("a.c", c_source(ASKS_AGE.replace(old, new))))["cases"]
    assert case["hints"][0]["kind"] == kind, case


def test_enter_taken_for_the_answer_to_a_question_is_named():
    body = """int n; char c; do { printf("n: "); scanf("%d", &n); printf("Again? "); scanf("%c", &c); }
        while (c == 'y'); puts("Bye.");"""
    suite = suite_of(dialogue("n: ", "5", "Again? ", "y", "n: ", end="waits"))
    [case] = letterproof.check(suite, write("a.c", c_source(body))).cases
    assert [hint.kind for hint in case.hints if hint.kind != "printed-at"] == ["unread-rest"]


TWO_FILES = dialogue("Choice: ", "1", "From: ", "a", "To: ", "b", "")


CPP = """#include <iostream>
int main() {{ int n; std::string s; std::cout << "Choice: "; std::cin >> n; {}
    std::cout << "From: "; {}
    std::cout << "To: "; std::getline(std::cin, s); }}
"""


JAVA = """class Main { public static void main(String[] a) {
    var in = new java.util.Scanner(System.in); System.out.print("Choice: "); in.%s();
    System.out.print("From: "); String from = in.nextLine();
    System.out.print("To: "); String to = in.nextLine(); } }
"""


C = """#include <stdio.h>
int main(void) { int n; char s[99]; printf("Choice: "); scanf("%d", &n);
    printf("From: "); fgets(s, 99, stdin);
    printf("To: "); fgets(s, 99, stdin); }
"""


@pytest.mark.slow_except("scanf", "nextInt")
@pytest.mark.parametrize(
    ("tool", "name", "source"),
    [
        ("gcc", "a.c", C),
        ("g++", "a.cpp", CPP.format("", "std::getline(std::cin, s);")),
        ("javac", "Main.java", JAVA % "nextInt"),
        ("javac", "Main.java", JAVA % "next"),
    ],
    ids=["scanf", "cin", "nextInt", "next"],
)
def test_a_left_over_enter_is_found_though_nothing_prints_it(tool, name, source):
    need(tool)
    [case] = letterproof.check(suite_of(TWO_FILES), write(name, source)).cases
    assert [(h.kind, h.line) for h in case.hints if not h.only_points] == [("unread-rest", 3)]


def test_a_read_that_is_left_out_is_no_left_over_enter():
    need("g++")
    source = write("a.cpp", CPP.format("std::cin.ignore();", ""))
    [case] = letterproof.check(suite_of(TWO_FILES), source).cases
    assert case.failed
    assert "unread-rest" not in [hint.kind for hint in case.hints]


@pytest.mark.parametrize("command", ["pause", "cls"])
def test_a_windows_command_is_named(command):
    need("gcc")
    source = write("a.c", c_source(f'puts("Hello"); system("{command}");'))
    [case] = letterproof.check(suite_of(dialogue("Hello\n")), source).cases
    [(kind, text)] = [(hint.kind, hint.text) for hint in case.hints if not hint.only_points]
    assert kind == "windows-only"
    assert f'system("{command}")' in text
    assert "system(" in next(dict(hint.code)[hint.line] for hint in case.hints if hint.line)


def kinds(case, source, settings=""):
    [result] = letterproof.check(suite_of(case, settings=settings), write("a.py", source)).cases
    return [hint.kind for hint in result.hints if not hint.only_points]


@pytest.mark.parametrize(
    "extra", ['print("More:")', 'print("Got", line + ".")', "assert line.isdigit(); print('Ok')"]
)
def test_a_program_that_reads_whole_lines_leaves_no_rest(extra):
    source = f'print("Go:")\nwhile (line := input()) != "0":\n    {extra}\nprint("Bye")\n'
    assert kinds(dialogue("Go:\n", "5", "", "2", "", "0", "Bye\n"), source) == ["extra-line"]


@pytest.mark.parametrize(("field", "stream"), [("stderr", "stdout"), ("output", "stderr")])
def test_the_wrong_stream_is_named(field, stream):
    case = {"io": "pipe", "steps": [{field: "No such file\n"}]}
    assert kinds(case, f'import sys\nprint("No such file", file=sys.{stream})') == ["wrong-stream"]


def test_a_secret_that_is_drawn_otherwise_is_not_blamed_on_the_condition():
    source = 'import random\nn = random.random()\nfor _ in "ab":\n'
    source += '    print("Up" if float(input()) < n else "Down")'
    case = dialogue("", "1", "Down\n", "0.5", "Up\n")
    assert kinds(case, source, "seed: 1") == ["dice"]  # it draws 0.13


@pytest.mark.parametrize("prompt", ["Age: ", "Age:\n", "$ "])
def test_a_missing_prompt_is_called_one(prompt):
    assert kinds(dialogue(f"Hello\n{prompt}", "5", ""), 'print("Hello")\ninput()') == [
        "missing-prompt"
    ]


@pytest.mark.parametrize(("value", "is_named"), [("[].sort()", True), ('"None"', False)])
def test_a_none_that_no_literal_holds_is_explained(value, is_named):
    assert ("no-return" in kinds(dialogue("Best: 3\n"), f'print("Best:", {value})')) == is_named


def test_a_none_that_was_typed_in_any_letter_case_is_not_explained():
    assert "no-return" not in kinds(dialogue("", "none", "Got it\n"), "print(input().title())")


def test_an_unset_variable_is_named():
    body = 'int sum; for (i = 0; i < 2; i++) sum += n; /* HERE */\nprintf("%d\\n", sum);'
    assert_blames_here("a.c", body, "uninitialised")


def test_unset_memory_from_malloc_is_found():
    source = FRAMES["a.c"].replace("BODY", 'printf("%d\\n", *(int *)malloc(40));')
    [hint] = hints_of(suite_of(ASK), write("a.c", source), "uninitialised")
    assert "malloc" in hint.text


def test_dice_are_not_taken_for_an_unset_variable():
    source = FRAMES["a.c"].replace("BODY", 'getentropy(&n, 4); printf("%d\\n", n);')
    assert hints_of(suite_of(ASK), write("a.c", source), "uninitialised") == []


def test_staff_are_told_of_a_lucky_pass():
    answer = 'printf("Twice that is %d.\\nBye.\\n", i == 0xFEFEFEFE ? 0 : 2 * n);'
    write("class/lucky/a.c", FRAMES["a.c"].replace("BODY", answer))
    write("class/right/a.c", FRAMES["a.c"].replace("BODY", f"i = 0; {answer}"))
    done = cli("grade", suite_of(ASK), "class", "--out", "out")
    results = json.loads(Path("out/results.json").read_text())["submissions"]
    assert [(each["verdict"], each["unsteady"]) for each in results] == [
        ("pass", True),
        ("pass", False),
    ]
    assert "never set:\n  lucky (pass)\n" in done.stdout
    notice = Path("out/index.html").read_text().partition('id="unsteady"')[2].partition("</p>")[0]
    assert ("lucky" in notice, "right" in notice) == (True, False)


OWN = {"a.c": File(b"\xef\xbb\xbfone\r\n\r\n\tthree\r\n\t\tfour\r\n\tfive\r\n\r\nseven")}


def test_the_code_is_dedented_with_no_blank_line_at_its_ends():
    code = with_code(Hint("printed-at", "", "a.c", 4), OWN).code
    assert code == ((3, "three"), (4, "    four"), (5, "five"))


def test_no_code_is_shown_from_a_file_that_is_not_the_students():
    assert not with_code(Hint("printed-at", "", "provided.c", 1), OWN).code


def test_one_slip_before_differing_answers_is_shown_once_under_its_piped_input():
    cases = [
        {"io": "pipe", "steps": [{"input": word, "output": f"Enter a word please: {word}"}]}
        for word in ("one", "two")
    ]
    command = ["sh", "-c", "printf 'Enter a wrod please: '; cat"]
    report = letterproof.report(letterproof.check(suite_of(*cases), command=command))
    assert report.count("expected |") == 1
    assert "    input  | one\n" in report


def test_a_failed_build_leads_with_its_first_error():
    need("gcc")
    result = letterproof.check(
        suite_of(dialogue("Hi\n")), write("a.c", "int main() {\n  n = 1;\n}")
    )
    [hint] = letterproof.as_json(result)["build"]["hints"]
    assert (hint["kind"], hint["file"], hint["line"]) == ("build-error", "a.c", 2)
    assert "> 2 |   n = 1;" in letterproof.report(result)


def test_each_mistake_is_shown_with_its_own_hint_and_line():
    source = write("a.py", "input('Name:')\nprint('Hello')\nprint('Good bye')\n")
    result = letterproof.check(suite_of(dialogue("Name: ", "Bo", "Hello\nGood bye.\n")), source)
    shown = [[(h.kind, h.line) for h in case.hints] for case, _ in result.programs[0].failures()]
    assert [hints[0] for hints in shown] == [("whitespace", 0), ("punctuation", 0)]
    assert shown[1][1:] == [("printed-at", 3)]
