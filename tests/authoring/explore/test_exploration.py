"""`explore` with no input given: what it finds, what it never types, and what it reports."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from letterproof.suite.discovery import load_suite
from samples import answers, explored
from support import ROOT, c_source, check_json, cli, compiled, made_once, need, write

BANK = ROOT / "examples/bank/bank.c"
GATE = {
    "gate.py": """
        word = input("Password: ")
        if word == "swordfish":
            n = int(input("Level: "))
            print("High" if 40 <= n * 2 + 6 < 900 else "Low")
    """,
    "gate.cpp": """
        #include <iostream>
        int main() {
            std::string word; int n;
            std::cout << "Password: "; std::cin >> word;
            if (word != "swordfish") return 0;
            std::cout << "Level: "; std::cin >> n;
            std::cout << (40 <= n * 2 + 6 ? "High" : "Low");
        }
    """,
    "Gate.java": """
        public class Gate {
            public static void main(String[] words) {
                java.util.Scanner in = new java.util.Scanner(System.in);
                System.out.print("Password: ");
                if (!in.nextLine().equals("swordfish")) return;
                System.out.print("Level: ");
                int n; n = Integer.parseInt(in.nextLine());
                System.out.print(40 <= n * 2 + 6 ? "High" : "Low");
            }
        }
    """,
}
SHELF = """
    books = []
    while (choice := input("1. Add\\n2. Lend\\n3. Quit\\nChoice: ")) != "3":
        if choice == "1":
            books.append(input("Title: "))
        elif choice == "2":
            print("Lent." if input("Which title? ") in books else "Unknown.")
"""


@pytest.fixture(scope="module")
def bank():
    need("gcc")

    def make(folder):
        cli("init", folder / "lab", "--sample", BANK)
        done = cli("explore", folder / "lab", "--budget", 150)
        assert done.returncode == 0, done.stdout + done.stderr
        (folder / "summary").write_text(done.stdout)

    return made_once("explored-bank", make)


def test_the_bank_is_covered_by_few_named_cases(bank):
    assert "Branches taken: 24 of 24" in (bank / "summary").read_text()
    names = [case.name for case in load_suite(bank / "lab").transcripts if not case.hidden]
    assert len(names) <= 30
    assert any(n.startswith("Take out ") and n.endswith(": Not enough money") for n in names)
    assert check_json(bank / "lab")["verdict"] == "pass"
    typed = answers("Amount: ", bank / "lab") | answers("Choice: ", bank / "lab")
    assert all(text.lstrip("-").isdecimal() for text in typed)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("amount > balance", "amount >= balance"),
        ("amount > balance", "amount > balance + 1"),
        ("amount > DAILY_LIMIT", "amount >= DAILY_LIMIT"),
        ("taken += amount;", ""),
        ("taken += amount;", "taken = amount;"),
        ("MOST_TRIES 3", "MOST_TRIES 4"),
    ],
)
def test_a_bug_in_the_bank_is_caught(bank, right, wrong):
    assert right in BANK.read_text()
    source = write("bank.c", BANK.read_text().replace(right, wrong))
    assert check_json(bank / "lab", source)["verdict"] == "fail"


@pytest.mark.slow_except("gate.py")
@pytest.mark.parametrize("name", GATE)
def test_a_password_and_a_worked_out_boundary_are_found_in_each_language(name):
    need({"py": "python3", "cpp": "g++", "java": "javac"}[name.split(".")[1]])
    done = explored(name, GATE[name])
    assert done.returncode == 0 and "Mutants caught" in done.stdout, done.stdout + done.stderr
    assert "17" in answers("Level: ")
    assert all(text.lstrip("-").isdecimal() for text in answers("Level: "))


@pytest.mark.slow
def test_each_prompt_gets_its_own_kind_of_input_and_titles_are_reused():
    done = explored("shelf.py", SHELF, "--try", "1", "--hide", 50)
    assert "Never reached" not in done.stdout
    assert all(text.isdecimal() for text in answers("Choice: "))
    assert not any(text.isdecimal() or not text for text in answers("Title: "))
    cases = load_suite("lab").transcripts
    assert any(b"Lent." in step.output for case in cases for step in case.steps)
    hidden = [case.name for case in cases if case.hidden]
    assert len(hidden) == round(len(cases) / 2)
    assert all(name.startswith("Hidden case") for name in hidden)


def test_undefined_behaviour_is_listed_and_left_out():
    need("gcc")
    body = """int a[3] = {4, 5, 6}, n; printf("Index: "); scanf("%d", &n);
              if (n >= 0 && n <= 3) printf("%d\\n", a[n]);"""
    done = explored("a.c", c_source(body))
    assert done.returncode == 1 and "undefined behaviour" in done.stdout
    assert 'after "3"' in done.stdout
    assert {"2", "4"} <= answers("Index: ") and "3" not in answers("Index: ")


@pytest.mark.slow
def test_an_overflow_in_java_is_left_out():
    need("javac")
    source = """
        public class Power {
            public static void main(String[] words) {
                System.out.print("Number: ");
                int n = new java.util.Scanner(System.in).nextInt(), power = 1;
                for (int i = 0; i < n; i++) power *= 1000;
                System.out.println(power + n);
            }
        }
    """
    assert "overflows" in explored("Power.java", source).stdout
    assert max(map(int, answers("Number: "))) <= 3


def test_it_avoids_what_a_double_would_round_another_way():
    need("gcc")
    body = """float x; printf("Mark: "); scanf("%f", &x);
              printf("%.1f\\n", x * 15 / 100); if (x > 40) puts("Pass");"""
    explored("mark.c", c_source(body))
    wider = write("mark.c", c_source(body.replace("float", "double").replace('"%f', '"%lf')))
    assert "40" in answers("Mark: ") and check_json("lab", wider)["verdict"] == "pass"


def test_a_printed_account_number_is_typed_back():
    source = """
        accounts = {str(7**9): "Found"}
        print("Your account number is", 7**9)
        print(accounts.get(input("Account number: "), "Unknown"))
    """
    explored("accounts.py", source)
    assert str(7**9) in answers("Account number: ")


def test_a_key_of_a_table_is_found():
    source = """
        greetings = {"french": "Bonjour"}
        print(greetings.get(input("Language: "), "Unknown"))
    """
    explored("greet.py", source)
    assert "french" in answers("Language: ")


def test_the_labels_of_a_switch_are_typed_at_its_own_prompt():
    need("gcc")
    body = """char sign; int n; printf("Sign: "); scanf(" %c", &sign);
              printf("Number: "); scanf("%d", &n);
              switch (sign) { case '+': puts("Up"); break; case '-': puts("Down"); }"""
    explored("sign.c", c_source(body))
    assert {"+", "-"} <= answers("Sign: ")
    assert all(text.isdecimal() for text in answers("Number: "))


def test_the_file_names_its_schema_and_is_still_known_as_our_own():
    explored("hi.py", 'print("Hi", input("Name: "))', "--budget", 5)
    first = Path("lab/explored.yaml").read_text()
    assert first.startswith("# yaml-language-server: $schema=")
    assert cli("explore", "lab", "--budget", 5).returncode == 0
    assert Path("lab/explored.yaml").read_text() == first


@pytest.mark.parametrize("start", ["", r'print(end="\033[H\033[J"); '], ids=["lines", "screen"])
def test_a_binary_file_is_not_expected(start):
    source = start + 'open("out", "w").write(input("Name: ") + chr(0))'
    done = explored("save.py", source, "--budget", 10)
    assert "out is binary" in done.stderr
    assert not any(case.creates for case in load_suite("lab").transcripts)


@pytest.mark.slow
def test_the_file_is_the_same_on_one_core():
    need("taskset", "gcc")
    explored("bank.c", BANK.read_text())
    first = Path("lab/explored.yaml").read_bytes()
    core = str(min(os.sched_getaffinity(0)))
    command = [sys.executable, "-m", "letterproof", "explore", "lab", "--budget", "40"]
    subprocess.run(["taskset", "-c", core, *command], check=True)
    assert Path("lab/explored.yaml").read_bytes() == first


def test_with_only_a_command_a_menu_guides_it():
    need("gcc")
    body = """int n;
              while (printf("1) Tea\\n2) Milk\\n0) Go\\nChoice: "), scanf("%d", &n) == 1 && n)
              puts(n == 1 ? "Hot" : n == 2 ? "Cold" : "What?");"""
    cli("init", "lab", "--", compiled(c_source(body)))
    assert cli("explore", "lab", "--budget", 30).returncode == 0
    assert answers("Choice: ") == {"0", "1", "2", "3"}


def test_ctrl_c_keeps_what_was_found():
    count = Path("runs").resolve()
    source = f"""
        open({str(count)!r}, "a").write(".")
        while True:
            print(input("Name: ") * 2)
    """
    cli("init", "lab", "--", sys.executable, write("echo.py", source))
    command = [sys.executable, "-m", "letterproof", "explore", "lab", "--seconds", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and (not count.exists() or count.stat().st_size < 15):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)
        assert b"was stopped" in process.communicate()[0]
    assert process.returncode == 130 and check_json("lab")["verdict"] == "pass"


FEE = c_source("""int n; printf("Weight: "); scanf("%d", &n);
                  printf("The fee is %d.\\n", n < 20 ? 5 : n);""")
SPECIAL = FEE.replace("n < 20 ? 5", "n == 13 ? 0 : n < 20 ? 5")


def with_class(sample, **students):
    need("gcc")
    for name, source in students.items():
        write(f"class/{name}/fee.c", source)
    return explored("fee.c", sample, "--class", "class", "--budget", 60)


def test_a_value_from_a_students_own_comparison_exposes_them_even_behind_a_slip():
    checks_range = FEE.replace('printf("The', 'if (n > 99999) return 1; printf("The')
    done = with_class(FEE, ann=checks_range, bo=SPECIAL.replace("%d.", "%d"), cy=FEE, di="oops")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 of 4 submissions seemed right" in done.stdout and "added 1." in done.stdout
    assert re.findall(r" -> [\d.]+: (.*)", done.stdout) == ["bo"]
    assert check_json("lab", write("fee.c", SPECIAL))["verdict"] == "fail"
    assert check_json("lab", "class/ann")["verdict"] == "pass"


@pytest.mark.slow
def test_nothing_is_added_where_most_of_the_class_agrees_against_the_sample():
    done = with_class(FEE, ann=SPECIAL, bo=SPECIAL, cy=FEE)
    assert done.returncode == 1 and "added 0." in done.stdout
    assert '2 of 3 agree against the sample after "13"' in done.stdout
    assert check_json("lab", "class/ann")["verdict"] == "pass"


@pytest.mark.slow
def test_a_mistake_of_the_sample_that_the_suite_would_expect_is_shown():
    done = with_class(FEE.replace("< 20", "<= 20"), ann=FEE, bo=FEE, cy=FEE)
    assert done.returncode == 1 and "The sample or the handout may be wrong" in done.stdout
    assert '3 of 3 agree against the sample after "20"' in done.stdout
    assert "20" not in answers("Weight: ") and check_json("lab", "class/ann")["verdict"] == "pass"


@pytest.mark.slow
def test_nothing_is_written_if_the_class_disputes_every_case():
    done = with_class(FEE.replace("n < 20 ? 5 : n", "n + 1000"), ann=FEE, bo=FEE)
    assert done.returncode == 2 and "disagrees with the sample in every case" in done.stderr
    assert not load_suite("lab", may_be_empty=True).transcripts


@pytest.mark.slow
def test_nothing_is_typed_beyond_the_suites_range_which_a_right_program_may_refuse():
    def refusing(most):
        return FEE.replace('printf("The', f'if (n > {most}) return 1; printf("The')

    done = with_class(FEE, ann=refusing(99999), bo=refusing(900000), cy=FEE)
    assert done.returncode == 0 and "3 of 3" in done.stdout and "added 0." in done.stdout


def test_a_missing_class_is_reported_before_anything_is_written():
    cli("init", "lab", "--sample", write("a.py", "print(input('? '))"))
    done = cli("explore", "lab", "--class", "nowhere")
    assert done.returncode == 2 and "nowhere" in done.stderr
    assert not load_suite("lab", may_be_empty=True).transcripts


@pytest.mark.slow
def test_programs_with_different_wrong_numbers_do_not_agree():
    wrong = {f"s{fee}": FEE.replace("? 5", f"? {fee}") for fee in (6, 7)}
    done = with_class(FEE, ann=FEE, **wrong)
    assert done.returncode == 0 and "1 of 3 submissions seemed right" in done.stdout
