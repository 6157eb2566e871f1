"""Mistakes that students make, each as a small edit of the right Cootie solution.

Verdicts and places are model-labelled: reasoned from the transcripts, not copied from the harness.
"""

from dataclasses import dataclass
from pathlib import Path

RIGHT = Path(__file__).resolve().parents[2] / "examples" / "cootie" / "right" / "cooties.c"


@dataclass(frozen=True)
class Mistake:
    name: str
    edits: list[tuple[str, str]]
    case: str  # one case that it fails; there may be others
    verdict: str
    step: int
    line: int | None = None
    column: int | None = None

    def source(self) -> str:
        text = RIGHT.read_text(encoding="utf-8")
        for old, new in self.edits:
            assert text.count(old) == 1, f"{self.name}: {old!r} occurs {text.count(old)} times"
            text = text.replace(old, new)
        return text


WRONG = "wrong-output"

NO_BODY = "A leg needs a body"
BODY = "The body is three rows"
LEGS = "Legs go left then right from the top down"
ZERO = "Zero is too low"
GAME = "The tail can finish the game"  # step 14 is the figure's six rows and the two closing lines

READ = 'if (scanf("%d", &roll) != 1)\n            return 1;'
RANGE = "if (roll < 1 || roll > 6) {"
REJECT = 'and 6.\\n");\n            continue;'
ANTENNAE = 'if (antennae > 0)\n        printf("  !%s\\n", antennae > 1 ? " !" : "");\n    '
ROWS = "for (row = 0; row < 3; row++)"
DRAW = "draw(head, legs, antennae, eyes, tail);"

# fmt: off
MISTAKES = [
    # Spacing
    Mistake("missing-leading-space", [("\" Can't", "\"Can't")], NO_BODY, WRONG, 2, 1, 1),
    Mistake("trailing-space", [("part.\\n", "part. \\n")], NO_BODY, WRONG, 2, 1, 19),
    Mistake("trailing-spaces-for-missing-leg",
            [('printf(" -");', 'printf(" -");\n        else\n            printf("  ");')],
            BODY, WRONG, 2, 1, 6),
    Mistake("tab-for-spaces", [('"   T', '"\\tT')], "The tail goes under the body", WRONG, 3, 4, 1),
    Mistake("prompt-without-space", [('roll: "', 'roll:"')], NO_BODY, WRONG, 1, 1, 17),
    Mistake("newline-after-prompt", [('roll: "', 'roll: \\n"')], NO_BODY, WRONG, 1, 1, 18),
    Mistake("missing-final-newline", [("cootie.\\n", "cootie.")], GAME, WRONG, 14, 8, 44),
    Mistake("two-extra-final-newlines", [("cootie.\\n", "cootie.\\n\\n\\n")],
            GAME, WRONG, 14, 9, 1),
    # Wording
    Mistake("letter-case", [("Input dice", "Input Dice")], NO_BODY, WRONG, 1, 1, 7),
    Mistake("cannot", [("Can't", "Cannot")], NO_BODY, WRONG, 2, 1, 5),
    Mistake("curly-apostrophe", [("Can't", "Can\u2019t")], NO_BODY, WRONG, 2, 1, 5),
    Mistake("missing-full-stop", [("part.", "part")], NO_BODY, WRONG, 2, 1, 18),
    Mistake("extra-comma", [("Congratulations", "Congratulations,")], GAME, WRONG, 14, 7, 16),
    Mistake("misspelling", [("Congratulations", "Congradulations")], GAME, WRONG, 14, 7, 7),
    Mistake("banner", [("while (legs", 'printf("Welcome to Cootie!\\n");\n    while (legs')],
            NO_BODY, WRONG, 1, 1, 1),
    # Turns
    Mistake("turns-off-by-one", [("turns = 0", "turns = 1")], GAME, WRONG, 14, 8, 14),
    Mistake("counts-rejected-rolls", [("turns++;", ""), (RANGE, "turns++;\n        " + RANGE)],
            "A rejected roll is not a turn", WRONG, 18, 8, 14),
    Mistake("counts-only-useful-rolls", [("turns++;", ""), (DRAW, "turns++;\n        " + DRAW)],
            "A roll that adds nothing is a turn", WRONG, 23, 8, 13),
    Mistake("unsigned-char-turns", [("int turns", "unsigned char turns")],
            "A game can last over 300 turns", WRONG, 314, 8, 13),
    # Rules
    Mistake("seventh-leg", [("body && legs < 6", "body && legs <= 6")],
            "There is no seventh leg", WRONG, 9, 1, 1),
    Mistake("eye-without-head", [("head && eyes", "body && eyes")],
            "An eye needs a head", WRONG, 3, 1, 2),
    Mistake("second-tail", [("body && !tail", "body")], "There is no second tail", WRONG, 4, 1, 2),
    Mistake("finishes-without-tail", [(" || !tail", "")], GAME, WRONG, 13, 6, 1),
    Mistake("accepts-zero", [("roll < 1", "roll < 0")], ZERO, WRONG, 2, 1, 1),
    # Drawing
    Mistake("right-eye-before-left", [("eyes > 1 ?", "eyes >= 1 ?"), ("eyes > 0 ?", "eyes == 2 ?")],
            "The left eye comes first", WRONG, 4, 1, 3),
    Mistake("left-legs-first",
            [("legs > 2 * row ?", "legs > row ?"), ("legs > 2 * row + 1", "legs > row + 3")],
            LEGS, WRONG, 4, 1, 6),
    Mistake("missing-row", [("row < 3", "row < 2")], BODY, WRONG, 2, 3, 1),
    Mistake("extra-blank-line", [(DRAW, DRAW + '\n        printf("\\n");')], BODY, WRONG, 2, 4, 1),
    Mistake("swapped-rows", [(ANTENNAE, ""), (ROWS, ANTENNAE + ROWS)],
            "The left antenna comes first", WRONG, 4, 1, 2),
    # Input
    Mistake("scanf-newline", [('scanf("%d"', 'scanf("%d\\n"')], NO_BODY, WRONG, 2, 1, 1),
    Mistake("reads-one-character",
            [(READ, "roll = getchar() - '0';\n        scanf(\"%*[^\\n]\");\n        getchar();")],
            "Ten is not a one", WRONG, 2, 1, 1),
    Mistake("reads-one-digit-at-a-time", [('scanf("%d"', 'scanf("%1d"')],
            "Sixteen is neither a one nor a six", WRONG, 2, 1, 1),
    # Only stdio's own input functions flush a pending prompt; read() does not.
    Mistake("prompt-stuck-in-buffer",
            [("<stdio.h>", "<stdio.h>\n#include <stdlib.h>\n#include <unistd.h>"),
             ('printf("Input', 'char line[32] = "";\n\n        printf("Input'),
             ("        fflush(stdout);\n", ""),
             (READ, "if (read(0, line, 31) < 1)\n            return 1;\n"
                    "        roll = atoi(line);")],
            NO_BODY, WRONG, 1, 1, 1),
    # Endings
    Mistake("gives-up-on-bad-roll", [(REJECT, 'and 6.\\n");\n            return 1;')],
            ZERO, WRONG, 2, 2, 1),
    Mistake("exits-after-asking-again",
            [(REJECT, 'and 6.\\nInput dice roll: ");\n            return 1;')],
            ZERO, "exited-early", 2),
    # The first getchar takes the newline that scanf left behind.
    Mistake("waits-for-a-key", [("return 0;", "getchar();\n    getchar();\n    return 0;")],
            GAME, "still-waiting", 14),
    Mistake("scanf-without-ampersand", [("&roll", "roll")], NO_BODY, "crash", 2),
    Mistake("silent-endless-loop", [(ROWS, "row = 0;\n    while (row < 3);")],
            BODY, "timeout", 2),
    Mistake("endless-printing", [(RANGE, "while (roll < 1 || roll > 6) {")],
            ZERO, "output-limit", 2),
]
# fmt: on
