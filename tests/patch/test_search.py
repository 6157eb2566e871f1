"""A fix is tried before it is shown, and only a slip is forgiven."""

import json
import random
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from letterproof.model.assignment import Assignment
from letterproof.model.files import File, Submission
from letterproof.model.results import CaseResult, Verdict
from letterproof.model.transcript import Step, Transcript
from letterproof.patch.search import changes_for, edited, literals_in
from letterproof.patch.slips import Messages
from letterproof.reports.feedback import for_student
from letterproof.sandbox.host import Host
from letterproof.score.verdict import first_difference
from letterproof.submission.checking import Job, check_job
from letterproof.suite.discovery import load_suite
from support import check_json, cli, dialogue, need, suite_of, write


def likeliest(name, source, actual, expected, elsewhere=""):
    """The source as the first candidate leaves it, and whether that mends a slip."""
    files = {name: File(source if isinstance(source, bytes) else source.encode())}
    literals = literals_in(Assignment("", None), files)
    difference = first_difference(expected.encode(), actual.encode())
    case = CaseResult("", "", Verdict.WRONG_OUTPUT, difference=difference)
    steps = Step(None, expected.encode()), Step(b"", elsewhere.encode())
    changes = changes_for(case, literals, literals, Messages((Transcript("", steps),)))
    if not changes:
        return None, False
    return edited(files, literals, changes[0])[name].content.decode("cp1252"), changes[0].is_slip


@pytest.mark.parametrize(
    ("name", "source", "actual", "expected", "mended"),
    [
        ("a.c", r'printf("%d+%d=%d\n")', "1+2=3\n", "1 + 2 = 3\n", r'printf("%d + %d = %d\n")'),
        ("a.c", 'printf("Score > ")', "Score > Stdent", "Score >Student", 'printf("Score >")'),
        ("a.c", r'printf("%d")', "123\n", "1 2 3\n", r'printf("%d ")'),
        ("a.c", r'printf("%.1f%%")', "2.5%", "2.5%\n", r'printf("%.1f%%\n")'),
        ("a.c", r'printf("Hi %s\n\n")', "Hi Al Bo\n\n", "Hi, Al Bo!\n", r'printf("Hi, %s!\n")'),
        ("a.c", r'puts("\x41\tbcd")', "A\tbcd\n", 'A\t"bcd"\n', r'puts("\x41\t\"bcd\"")'),
        ("a.c", r'printf("End\n"); puts("\nMenu")', "End\n\nMenu\n", "End\nMenu\n", None),
        ("a.c", '// "Hi\n#define A "Hi"\n', "Hi", "Hi!", '// "Hi\n#define A "Hi!"\n'),
        ("a.c", 'puts("ab\\\r\ncd")', "abcd\n", "abcd.\n", 'puts("ab\\\r\ncd.")'),
        ("a.cpp", "cout << 1'000 << ','", "1000,a", "1000, a", 'cout << 1\'000 << ", "'),
        ("a.cpp", 'cout << R"x(a"\\n)x"', 'a"\\n', 'A"\\n', 'cout << R"x(A"\\n)x"'),
        ("A.java", 'printf("Sum:%d%n")', "Sum:3\n", "Sum: 3\n", 'printf("Sum: %d%n")'),
        ("A.java", '"""\n  Name:\n  """', "Name:\n", "Name: \n", '"""\n  Name:\\s\n  """'),
        ("a.py", "f\"{d['k']:>3}{{x}}\"", "  7{x}", "  7 {x}", "f\"{d['k']:>3} {{x}}\""),
        ("a.py", '"{0} wns".format(a)', "Al wns", "Al wins", '"{0} wins".format(a)'),
        ("a.py", 'input("""Menu\r\n\r\n>""")', "Menu\n\n>", "Menu\n>", None),
        ("a.c", '#define A(x) puts(#x "Hi")\n', "aHi\n", "aHi!\n", '#define A(x) puts(#x "Hi!")\n'),
        ("a.py", 'match a:\n case 1: b = "Hi"\n case 2: pass', "Hi", "Hi!", None),
        ("a.py", 'print(x, end="")', "12", "1 2", 'print(x, end=" ")'),
        ("a.py", b"print('caf\xe9')", "café\n", "Café\n", "print('Caf\xe9')"),
        ("a.py", "\ufeffprint('Cant')", "Cant\n", "Can't\n", "ï»¿print('Can\\'t')"),
    ],
)
def test_a_slip_is_mended_in_place(name, source, actual, expected, mended):
    found, is_slip = likeliest(name, source, actual, expected)
    assert is_slip
    assert found == mended if mended else found.count("\n") == source.count("\n")


@pytest.mark.parametrize(
    ("actual", "expected", "is_slip"),
    [
        ("Enter teh name", "Enter the name", True),
        ("Recieved", "Received", True),
        ("Total = 5", "Total: 5", True),
        ("Name> ", "Name: ", True),
        ("=====", "=======", True),
        ("Good bye", "Goodbye.", True),
        ("Entr yor nme", "Enter your name", False),
        ("Colr", "Colours", False),
        ("It is valid", "It is invalid", False),
        ("It is prime", "It is not prime", False),
        ("It is prime", "It isn't prime", False),
        ("You can vote", "You can't vote", False),
        ("The min is 3", "The max is 3", False),
        ("X wins", "O wins", False),
        ("a < b", "a > b", False),
        ("3 = 4", "3 != 4", False),
        ("Grade: A", "Grade: A-", False),
        ("Grade: A", "Grade: A+", False),
        ("Total: 5", "Total: -5", False),
        ("Total: 5", "Total: $5", False),
        ("Pi is 3,14", "Pi is 3.14", False),
        ("Pi is 314", "Pi is 3.14", False),
        ("1 to 10", "1 to 100", False),
    ],
)
def test_what_a_slip_is(actual, expected, is_slip):
    assert likeliest("a.c", f'puts("{actual}")', f"{actual}\n", f"{expected}\n")[1] == is_slip


@pytest.mark.parametrize("elsewhere", ["Al has 1 item\n", "Bo has 1 item\n"])
def test_another_of_the_samples_messages_is_no_slip(elsewhere):
    mistake = "a.py", 'print(f"{a} has {n} item")', "Al has 2 item\n", "Al has 2 items\n"
    assert likeliest(*mistake)[1]
    assert not likeliest(*mistake, elsewhere)[1]


@pytest.mark.parametrize("source", ['scanf("Hi")', 'strcmp(a, "Hi")', 'a == "Hi"', '/* "Hi" */'])
def test_a_literal_that_is_not_printed_is_left_alone(source):
    assert likeliest("a.cpp", source, "Hi", "hi") == (None, False)


@pytest.mark.parametrize("name", ["a.c", "A.java", "a.py"])
@pytest.mark.parametrize(
    "junk", ["/* ", 'R"(', "a ", '"', "'\\", '"""\n', "(", "\0", '"\\N{', "f'{"]
)
def test_a_file_of_junk_is_read_to_its_end(name, junk):
    assert likeliest(name, junk * 1000, "Hi", "Ho") == (None, False)


FORGIVE = "leniency:\n  - {forgive: slips, deduct: 2}\n"


def parity(number, word, **keys):
    reply = f"{number} is {word}.\nGoodbye, friend!\n"
    return dialogue("Enter a number: ", str(number), reply, name=f"case {number}", **keys)


CASES = (parity(4, "even"), parity(7, "odd"), parity(10, "even"))
SECRET = dialogue("Enter a number: ", "-31", "Negative values are refused.\n", hidden=True)
PROGRAMS = {
    "main.c": """#include <stdio.h>
#define BYE "Goodbye, " "friend!"
int main(void) {
    int n; /* "Enter a number: " */
    printf("Enter a number: ");
    scanf("%d", &n);
    if (n < 0) return puts("Negative values are refused."), 0;
    printf("%d is %s.\\n", n, n % 2 ? "odd" : "even");
    puts(BYE);
}
""",
    "main.cpp": """#include <iostream>
int main() {
    int n;
    std::cout << "Enter a number: ";
    std::cin >> n;
    std::cout << n << " is " << (n % 2 ? "odd" : "even") << ".\\n";
    std::cout << R"(Goodbye, friend!)" << '\\n';
}
""",
    "main.py": """n = int(input("Enter a number: "))
if n < 0:
    print("Negative values are refused.")
else:
    word = "odd" if n % 2 else "even"
    print(f"{n} is {word}.\\n", end="")
    print('Goodbye, ' 'friend!')
""",
    "Main.java": """public class Main {
    public static void main(String[] args) {
        System.out.print("Enter a number: ");
        int n = new java.util.Scanner(System.in).nextInt();
        System.out.printf("%d is %s.\\n", n, n % 2 == 1 ? "odd" : "even");
        System.out.print(\"\"\"
            Goodbye, friend!
            \"\"\");
    }
}
""",
}
SLIPS = ('number: "', 'number:"'), (".\\n", " ."), ("friend!", "Freind!")


def planted(name, *changes):
    source = PROGRAMS[name]
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    return source


def checked(source, *cases, name="main.py", settings=FORGIVE):
    """Our own programs, so with no sandbox."""
    suite = load_suite(suite_of(*(cases or CASES), settings=settings))
    content = source if isinstance(source, bytes) else source.encode()
    with Host() as host:
        return check_job(suite, host, Job(Submission({name: File(content)}))).result


def slips_in(result):
    return [slip for program in result.programs for slip in program.slips]


@pytest.mark.slow_except("main.c", "main.py")
@pytest.mark.parametrize("name", PROGRAMS)
def test_one_fix_holds_the_slips_behind_the_first(name):
    need({"c": "gcc", "cpp": "g++", "py": "python3", "java": "javac"}[name.split(".")[1]])
    source = planted(name, *SLIPS)
    result = check_json(suite_of(*CASES), write(name, source.replace("\n", "\r\n").encode()))
    assert (result["verdict"], result["score"], result["slips_from_full_marks"]) == ("fail", 0, 3)
    lines = zip(source.split("\n"), PROGRAMS[name].split("\n"), strict=True)
    edits = [
        {"file": name, "line": number, "before": before, "after": after}
        for number, (before, after) in enumerate(lines, 1)
        if before != after and "/*" not in before
    ]
    assert result["fix"] == {"edits": edits, "passes": True}
    assert Path(name).read_bytes() == source.replace("\n", "\r\n").encode()


def test_the_report_shows_the_diff():
    source = write("main.py", planted("main.py", SLIPS[0]).encode())
    report = cli("check", suite_of(*CASES), source).stdout
    assert '1 - n = int(input("Enter a number:"))\n' in report
    assert '1 + n = int(input("Enter a number: "))\n' in report
    assert "With that change, all 3 cases pass." in report


def test_each_slip_is_charged_once():
    result = checked(planted("main.py", *SLIPS))
    assert (result.passed, result.score) == (True, 94)
    names = [item.name for item in result.items[1:]]
    assert names == [f"Forgiven: a slip in main.py:{line}" for line in (1, 6, 7)]


def test_one_literal_in_several_places_is_one_slip():
    source = "n = int(input('Enter a number: '))\n" + "".join(
        f"if n % 2 == {rest}:\n    print(n, 'is {word}.')\n    print('Godbye, friend!')\n"
        for rest, word in enumerate(("even", "odd"))
    )
    result = checked(source)
    assert result.score == 98
    assert [[edit.line for edit in slip.edits] for slip in slips_in(result)] == [[4, 7]]


def test_a_slip_never_costs_more_than_failing():
    source = planted("main.py", ('"odd"', '"Odd"'), ('"even"', '"Even"'))
    cases = parity(4, "even", points=99), parity(7, "odd")
    assert [item.points for item in checked(source, *cases).items] == [100, -2, -1]


def test_a_slip_is_forgiven_beside_a_logic_bug_that_still_fails():
    result = checked(planted("main.py", SLIPS[0], ("n % 2", "n % 2 or n > 9")))
    assert [case.failed for case in result.cases] == [False, False, True]
    assert result.score == 64.67
    assert result.cases[2].actual.startswith("10 is odd")


def test_other_wording_is_a_fix_but_is_not_forgiven():
    result = checked(planted("main.py", ("Enter a number", "Type an integer")))
    assert result.score == 0
    assert result.programs[0].fix.passes


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("answer", ["'4 is even.'", "f'{n + 1} is even.'", "f'{n // 10} is even.'"])
def test_an_answer_is_never_written_in(answer, count):
    source = f"n = int(input('Enter a number: '))\nprint({answer})\nprint('Goodbye, friend!')\n"
    cases = [parity(number, "even") for number in (16, 18, 22)[:count]]
    assert checked(source, *cases).programs[0].fix is None


def test_a_fix_that_rescues_no_case_is_not_shown():
    source = planted("main.py", SLIPS[0], ("{n} is", "{n + 1} is"))
    assert checked(source).programs[0].fix is None


def test_no_fix_makes_a_case_worse():
    assert checked(planted("main.py", ("n % 2", "n == 3"))).programs[0].fix is None


def test_a_literal_that_also_decides_is_not_forgiven():
    source = "STOP = 'Quit'\nif input(f'Type {STOP}: ') == STOP:\n    print('Bye')\n"
    result = checked(source, dialogue("Type quit: ", "quit", "Bye\n"))
    assert result.score == 0
    assert result.programs[0].fix.passes


def test_a_scanf_format_is_left_alone():
    source = planted("main.c", ('scanf("%d"', 'scanf("%d\\n"'))
    assert checked(source, name="main.c").score == 0


def test_source_in_a_windows_code_page_keeps_its_bytes():
    source = "/* caf\xe9 */ " + planted("main.c", SLIPS[2]).replace("#include", "\n#include")
    assert checked(source.encode("cp1252"), name="main.c").score == 98


def test_a_slip_in_a_hidden_case_is_forgiven_and_stays_hidden():
    write("class/ann/main.py", planted("main.py", ("refused", "refussed"), SLIPS[0]).encode())
    cli("grade", suite_of(*CASES, SECRET, settings=FORGIVE), "class", "--out", "out")
    [ann] = json.loads(Path("out/results.json").read_text())["submissions"]
    assert (ann["verdict"], ann["score"]) == ("pass", 96)
    assert [edit["line"] for edit in ann["fix"]["edits"]] == [1]
    text = Path("out/feedback/ann.txt").read_text()
    assert "1 + n = int" in text
    assert not any(secret in text for secret in ("refused", "main.py:3", "-31"))
    page = Path("out/feedback/ann.html").read_text()
    assert "mended in the graded copy" in page
    assert not any(secret in page for secret in ("refused", "main.py:3", "-31"))


def test_a_hidden_slip_shows_in_no_visible_failure():
    source = planted("main.py", ("refused", "refussed"), ("n < 0", "n < 0 or n == 10"), SLIPS[0])
    result = checked(source, *CASES, SECRET)
    assert result.score == 71
    assert "refused" not in repr(for_student(result))


def done(typed, reply, **keys):
    return dialogue("N: ", typed, f"{reply}\n", name=f"case {typed}", **keys)


def verdicts(result):
    return {case.name: case.verdict.value for case in result.cases}


VISIBLE = done("1", "All done.")
# Each has a program, the cases that students do not get, and the verdicts of those.
UNSEEN = {
    "a hidden case has the other message": (
        'n = input("N: ")\nprint("All done" + "!" if n == "9" else "All done!")\n',
        [done("9", "All done!", hidden=True), done("2", "All done.", hidden=True)],
        ["pass", "wrong-output"],
    ),
    "an ungraded case has the other message": (
        'input("N: ")\nprint("All done!")\n',
        [done("9", "All done!", graded=False)],
        ["skipped"],
    ),
    "the edit breaks a hidden case": (
        'n = input("N: ")\nEND = "All done"\nprint(END + " twice" * (n == "9"))\n',
        [done("9", "All done twice", hidden=True), done("2", "All done.", hidden=True)],
        ["pass", "wrong-output"],
    ),
    "the literal decides in a hidden case": (
        'n = input("N: ")\nEND = "all done."\nprint(END)\nif n == END:\n    print("Again")\n',
        [done("All done.", "All done.\nAgain", hidden=True)],
        ["wrong-output"],
    ),
    "only a hidden case is rescued": (
        'n = input("N:")\nprint(1 // (int(n) - 1))\n',
        [done("2", "1", hidden=True)],
        ["pass"],
    ),
}


@pytest.mark.parametrize("name", UNSEEN)
def test_a_visible_verdict_depends_on_no_other_case(name):
    source, unseen, theirs = UNSEEN[name]
    alone = verdicts(checked(source, VISIBLE))
    assert alone == {"case 1": "wrong-output" if "rescued" in name else "pass"}
    assert list(verdicts(checked(source, VISIBLE, *unseen)).values()) == [alone["case 1"], *theirs]


def test_an_edit_that_breaks_a_hidden_case_is_not_all_that_is_missing():
    cases = VISIBLE, done("9", "All done!", hidden=True)
    result = checked('input("N: ")\nprint("All done!")\n', *cases, settings="")
    assert not result.programs[0].slips_from_passing


@pytest.mark.parametrize("scoring", ["weighted", "all-or-nothing", "by-mistake"])
def test_a_slip_that_a_hidden_case_rules_out_fails_and_earns_nothing(scoring):
    source, settings = 'input("N: ")\nprint("All done!")\n', f"scoring: {scoring}\n"
    cases = VISIBLE, done("9", "All done!", hidden=True)
    result = checked(source, *cases, settings=settings + FORGIVE)
    assert verdicts(result)["case 1"] == "pass"  # as in the students' checker
    assert not result.passed
    assert result.score == checked(source, *cases, settings=settings).score
    assert "Not forgiven: the text in main.py:2" in [item.name for item in result.items]


def test_the_one_wrong_literal_is_found_among_many_with_its_text():
    unused = "".join(f"if n == {number}: print(n, end=' ')\n" for number in range(20, 30))
    source = f"def cell(n):\n    print(n, end=' ')\nn = 0\n{unused}n = input('Size: ')\n{unused}"
    source += "cell(n)\nprint(n)\n"
    result = checked(source, dialogue("Size: ", "3", "3, 3\n"))
    assert [edit.line for slip in slips_in(result) for edit in slip.edits] == [2]


def test_staff_see_who_is_only_slips_away():
    write("class/ann/main.py", planted("main.py", SLIPS[0], ("refused", "Refused")).encode())
    write("class/bob/main.py", planted("main.py", SLIPS[0], ("n < 0", "n < -99")).encode())
    said = cli("grade", suite_of(*CASES, SECRET), "class", "--out", "out").stdout
    assert "Only slips away from full marks:\n  ann: 2 slips\nGrades" in said
    assert "Only slips away from full marks" in Path("out/index.html").read_text()


def test_a_new_deduction_runs_nothing():
    source = planted("main.py", *SLIPS, ('"odd"', '"Odd"'), ("refused", "refussed"))
    submission = Submission({"main.py": File(source.encode())})
    suite = load_suite(suite_of(*CASES, SECRET, settings=FORGIVE))
    with Host() as host:
        first = check_job(suite, host, Job(submission, {}))
    assert check_job(suite, None, Job(submission, first.to_store)).result == first.result
    suite = load_suite(suite_of(*CASES, SECRET, settings=FORGIVE.replace("2", "3")))
    assert check_job(suite, None, Job(submission, first.to_store)).result.score == 85


JUDGE = """a, b = map(int, input("Two numbers: ").split())
print("The pair is", "valid" if a >= 0 else "invalid")
print(a, "is" if a == b else "is not", "equal to", b)
print("Yes" if a % 2 == 0 else "No")
print("Winner:", "X" if a > b else "O")
print(a, "<" if a < b else ">", b + 0.5)
print(f"{abs(a)} item" + ("" if abs(a) == 1 else "s"))
print("Sum: %d" % (a + b))
print("Change: -%d" % abs(a - b))
print(f"Price: {abs(a)}.{abs(b)}")
print("Choose from 1 to 10")
"""
BUGS = [
    *[("a >= 0", "a < 0"), ("a >= 0", "a > 0"), ("a == b", "a != b"), ("2 == 0", "2 == 1")],
    *[("a > b", "a <= b"), ("a < b", "a >= b"), ("== 1", "!= 1"), ("a + b", "a + b + 1")],
    *[('"valid"', '"invalid"'), ('"invalid"', '"valid"'), ('"is not"', '"is"'), ('"No"', '"Yes"')],
    *[('"is"', '"is not"'), ('"X"', '"O"'), ('"O"', '"X"'), ('"<"', '">"'), ('">"', '"<"')],
    *[("-%d", "%d"), ("-%d", "+%d"), (": %d", ": -%d"), ("%d", "%.1f"), ("%d", "%3d")],
    *[("}.{", "},{"), ("}.{", "}{"), ("1 to", "0 to"), ("10", "100"), ("10", "1.0"), ("10", "1 0")],
    *[("(a + b)", "-(a + b)"), ('else "s"', 'else ""'), ('""', '"s"')],
]


def played(source, pair):
    """What the program prints, found without letterproof."""
    lines = []
    names = {
        "input": lambda _: pair,
        "print": lambda *words: lines.append(" ".join(map(str, words))),
    }
    exec(source, names)
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.slow_except("0")
@pytest.mark.parametrize("seed", range(4))
def test_no_bug_swapped_message_or_wrong_number_is_forgiven(seed):
    chance = random.Random(seed)
    for old, new in BUGS[seed::4]:
        pairs = ["1 1", "0 3", "-2 -5", f"{chance.randint(2, 99)} {chance.randint(-9, 9)}"]
        chance.shuffle(pairs)
        cases = [
            dialogue("Two numbers: ", pair, played(JUDGE, pair), hidden=chance.random() < 0.3)
            for pair in pairs
        ]
        source = JUDGE.replace(old, new, 1)
        right = [played(source, pair) == played(JUDGE, pair) for pair in pairs]
        assert not all(right)
        # A real slip in front, so that the bug is met in a mended copy too.
        result = checked(source.replace("Two", chance.choice(["Two", "two"])), *cases)
        assert [not case.failed for case in result.cases] == right, (old, new)


def test_a_forgiven_slip_hides_no_memory_error():
    source = planted("main.c", SLIPS[0], ("puts(BYE);", "puts(BYE); char a[2]; a[n] = 0;"))
    settings = FORGIVE + "rules:\n  - no-memory-errors: {deduct: 5}\n"
    assert checked(source, parity(2, "even"), name="main.c", settings=settings).score == 93


def test_strength_forgives_no_slip():
    source = write("main.py", planted("main.py", SLIPS[0]).encode())
    done = cli("strength", suite_of(*CASES, settings=FORGIVE), source)
    assert done.returncode == 2
    assert "fails its own suite" in done.stderr


@pytest.mark.slow_except("main.c")
@pytest.mark.parametrize("name", ["main.c", "Main.java"])
def test_the_autograder_forgives_with_only_what_it_carries(name, public_folder):
    need("javac" if name.endswith("java") else "gcc")
    suite = suite_of(*CASES, settings=f"{FORGIVE}submit: [{name}]\n")
    assert cli("export", "gradescope", suite, "--out", "grader.zip").returncode == 0
    ZipFile("grader.zip").extractall("autograder/source")
    write(f"autograder/submission/{name}", planted(name, SLIPS[2]).encode())
    command = sys.executable, "-I", "-S", "autograder/source/tool", "autograder"
    subprocess.run(command, check=True, capture_output=True)
    results = json.loads(Path("autograder/results/results.json").read_text())
    assert results["score"] == 98
    assert "A slip, mended in the graded copy" in results["output"]


def test_a_missing_line_break_goes_after_the_heading_and_not_into_the_loop():
    source = "print('Digits:', end='')\nfor digit in '12':\n    print(f'{digit}\\n', end='')\n"
    result = checked(source, dialogue("Digits:\n1\n2\n"))
    assert [edit.line for slip in slips_in(result) for edit in slip.edits] == [1]


@pytest.mark.parametrize(("mark", "is_shown"), [("!", True), (".", False)])
def test_no_fix_is_shown_that_adds_a_mistake_behind_another(mark, is_shown):
    source = "if n := int(input()):\n    print(n)\n"
    source += 'print("Nearly over" if n else "All done", end=".\\n")'
    right = dialogue("", "0", "All done!\n", name="a")
    wrong = dialogue("", "1", f"2\nNearly over{mark}\n", name="b")
    assert ("FIX" in cli("check", suite_of(right, wrong), write("a.py", source)).stdout) == is_shown
