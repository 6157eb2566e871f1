"""What a run shows of how each input is read, split, converted and compared."""

import re
from pathlib import Path

import pytest

from samples import answers, explored
from support import c_source, check_json, cli, need, write

AREA = {
    "area.py": """
        def field(text, place):
            return int(text.split(",")[place])
        size = input("Size: ")
        print(field(size, 0) * field(size, 1))
    """,
    "area.c": """
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(void) {
            char line[80];
            printf("Size: "); fgets(line, 80, stdin);
            int width = atoi(strtok(line, ","));
            printf("%d", width * atoi(strtok(NULL, ",")));
        }
    """,
    "area.cpp": """
        #include <iostream>
        #include <sstream>
        int main() {
            std::string line, a, b;
            std::cout << "Size: "; getline(std::cin, line);
            std::istringstream fields(line);
            getline(fields, a, ','); getline(fields, b, ',');
            std::cout << stoi(a) * stoi(b);
        }
    """,
    "Area.java": """
        public class Area {
            public static void main(String[] words) {
                System.out.print("Size: ");
                String[] parts = new java.util.Scanner(System.in).nextLine().split("\\\\s*,\\\\s*");
                System.out.print(Integer.valueOf(parts[0]) * Integer.parseInt(parts[1]));
            }
        }
    """,
}


@pytest.mark.slow_except("area.py")
@pytest.mark.parametrize("name", AREA)
def test_a_line_gets_just_the_fields_that_are_taken_from_it(name):
    need({"py": "python3", "c": "gcc", "cpp": "g++", "java": "javac"}[name.split(".")[1]])
    done = explored(name, AREA[name], "--budget", 16)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(re.fullmatch(r"\d+,\d+", text) for text in answers("Size: "))


@pytest.mark.slow
def test_each_command_gets_its_own_arguments():
    source = """
        stock = {}
        while (words := input("> ").split())[0] != "quit":
            if words[0] == "add":
                stock[words[1]] = int(words[2])
            elif words[0] == "show":
                print("Have", stock[words[1]]) if words[1] in stock else print("None")
    """
    explored("stock.py", source, "--budget", 80)
    added = [text for text in answers("> ") if text.startswith("add")]
    assert added and all(re.fullmatch(r"add \S+ \d+", text) for text in added)
    assert "Have" in Path("lab/explored.yaml").read_text()


def test_a_character_gets_a_digit_or_a_line_by_what_becomes_of_it():
    need("gcc")
    body = """int c, n = 0; printf("Seat: "); c = getchar() - '0'; while (getchar() != '\\n') {}
              if (c > 5) puts("None."); printf("Name: ");
              while ((c = getchar()) != '\\n') n++; printf("%d", n);"""
    explored("seat.c", c_source(body), "--try", "plum")
    assert {"5", "6"} <= answers("Seat: ") <= set("0123456789")
    assert "plum" in answers("Name: ") and any(" " in text for text in answers("Name: "))


@pytest.mark.slow
def test_a_provided_helper_is_followed():
    write("lab/assignment.yaml", "sample: sum.py\nprovide: [ask.py]")
    write("lab/ask.py", "def ask(name):\n    return int(input(name))")
    write("lab/sum.py", 'from ask import ask\nprint(ask("Name a number: ") + 1)')
    assert cli("explore", "lab", "--budget", 10).returncode == 0
    assert all(map(str.isdecimal, answers("number: "))) and check_json("lab")["verdict"] == "pass"


def test_a_short_range_is_typed_whole():
    explored("die.py", 'print("*" * int(input("Face (1-6): ")))', "--budget", 24)
    assert set("123456") == answers("(1-6): ")


def test_a_number_out_of_range_is_typed_only_where_the_sample_checks_for_it():
    source = """
        if int(input("Face (1-6): ")) >= 6:
            print("Top")
        print("Too many" if int(input("Dice (1-3): ")) > 3 else "Fine")
    """
    explored("die.py", source, "--budget", 24)
    assert set("123456") == answers("(1-6): ") and "4" in answers("(1-3): ")


@pytest.mark.slow
def test_a_scanned_field_may_be_the_character_that_parts_the_others():
    need("gcc")
    body = """int a, b; char sign; printf("Sum: "); scanf("%d /%d %c", &a, &b, &sign);
              if (sign == '/') puts("Over.");"""
    explored("sum.c", c_source(body), "--budget", 20)
    assert any(text.endswith("/") for text in answers("Sum: "))


@pytest.mark.slow
def test_a_line_that_fails_by_its_form_does_not_call_for_more_fields():
    source = """
        text = input("When? ")
        first, second = text.split(":")[0], text.split(":")[1]
        print(int(first) * 60 + int(second))
    """
    explored("tea.py", source, "--budget", 60)
    assert all(re.fullmatch(r"\d+:\d+", text) for text in answers("When? "))


@pytest.mark.slow
def test_a_date_gets_no_words_from_the_reply():
    need("gcc")
    body = """int d = 0, m = 0, y = 0; printf("Date (dd/mm/yyyy): "); scanf("%d/%d/%d", &d, &m, &y);
              if (d == 0) puts("Invalid."); else printf("It is day number %d", d + 30 * m);"""
    explored("day.c", c_source(body), "--budget", 60)
    assert all(re.fullmatch(r"\d+/\d+/\d+", text) for text in answers("yyyy): "))


def test_a_prompt_for_an_integer_gets_no_decimal_though_one_would_be_read():
    source = 'print(float(input("An integer: ")) * 2, float(input("A price: ")) * 2)'
    explored("twice.py", source, "--budget", 24)
    assert all(map(str.isdecimal, answers("integer: ")))
    assert not all(map(str.isdecimal, answers("price: ")))


@pytest.mark.slow
@pytest.mark.parametrize(("chain", "is_sorted"), [("else if", True), ("if", False)])
def test_a_line_is_in_order_only_if_the_sample_takes_it_for_a_ladder(chain, is_sorted):
    need("gcc")
    body = f"""int a, b, c, n; printf("Bounds: "); scanf("%d %d %d", &a, &b, &c);
               printf("Mark: "); scanf("%d", &n); if (n >= a) puts("Gold");
               {chain} (n >= b) puts("Silver"); {chain} (n >= c) puts("Bronze");"""
    assert explored("medal.c", c_source(body)).returncode == 0
    lines = [list(map(int, text.split())) for text in answers("Bounds: ")]
    assert all(each == sorted(each, reverse=True) for each in lines) == is_sorted


def test_no_line_overruns_the_samples_buffer():
    need("gcc")
    body = r"""
        char line[8]; int vowels = 0;
        printf("Text: "); fgets(line, sizeof line, stdin);
        for (char *at = line; *at; at++) if (*at == 'a' || *at == 'e') vowels++;
        printf("%d of %d\n", vowels, (int)strlen(line));
    """
    explored("vowels.c", c_source(body))
    assert max(map(len, answers("Text: "))) in range(2, 7)
    roomy = write("roomy/vowels.c", c_source(body.replace("[8]", "[99]")))
    assert check_json("lab", roomy)["verdict"] == "pass"


WORD_GAME = {
    "word.py": """
        secret, shown, lives = "level", ["_"] * 5, 3
        while lives and "_" in shown:
            letter = input("".join(shown) + "\\nA letter: ")
            places = [i for i in range(5) if secret[i] == letter and shown[i] == "_"]
            for i in places:
                shown[i] = letter
            lives -= not places
        print("Well played" if lives else "Bad luck:", secret)
    """,
    "word.c": """
        #include <stdio.h>
        #include <string.h>
        int main(void) {
            char secret[] = "level", shown[] = "_____", letter;
            int lives = 3;
            while (lives && strcmp(shown, secret)) {
                int hit = 0;
                printf("%s\\nA letter: ", shown); scanf(" %c", &letter);
                for (int i = 0; i < 5; i++)
                    if (secret[i] == letter && shown[i] == '_') shown[i] = letter, hit = 1;
                lives -= !hit;
            }
            printf("%s %s\\n", lives ? "Well played" : "Bad luck:", secret);
        }
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WORD_GAME)
def test_a_word_game_is_won_and_its_own_blank_is_never_guessed(name):
    need("gcc")
    explored(name, WORD_GAME[name], "--budget", 120)
    assert "Well played" in Path("lab/explored.yaml").read_text()
    assert not any("_" in text for text in answers("A letter: "))


CALCULATOR = {
    "sum.py": """
        total, sign = 0, "+"
        while sign != "=":
            number = int(input("Number: "))
            if sign == "+":
                total += number
            elif sign == "*":
                total *= number
            print(f"+------+\\n| {total} |\\n+------+")
            sign = input("Operator: ")
    """,
    "sum.c": """
        #include <stdio.h>
        int main(void) {
            char sign = '+', next;
            for (int total = 0, number; sign != '='; sign = next) {
                printf("Number: "); scanf("%d", &number);
                printf("Operator: "); scanf(" %c", &next);
                if (sign == '+') total += number;
                else if (sign == '*') total = total * number % 1000;
                printf("+-- Total --+\\n| %d |\\n+-----------+\\n", total);
            }
        }
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CALCULATOR)
def test_an_operator_is_typed_though_the_sample_starts_and_draws_with_it(name):
    need("gcc")
    explored(name, CALCULATOR[name], "--budget", 120)
    assert answers("Operator: ") >= {"+", "*", "="}
