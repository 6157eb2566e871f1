"""Real results of a small suite, and grades made from them."""

from dataclasses import replace
from datetime import datetime, timezone

from letterproof.model.ledger import Item, ItemKind
from letterproof.model.results import Grade

HOSTILE = "</script><img src=x>\0\x1b[31m\udcff"
SPELLED = r"</script><img src=x>\x00\x1b[31m\xff"
NOON = datetime(2026, 3, 1, 12, tzinfo=timezone.utc)
PROGRAMS = {
    "right": "print(word)",
    "shouts": "print(word.upper())",
    "crashes": "print(word, flush=True); 'secret' in word and os.abort()",
    "hostile": r"os.write(1, b'</script><!--<script>\0\x1b[31m\xff\n')",
}


def grade(student, result, **fields):
    known = {"id": "", "key": student, "on_time_score": result.score}
    return Grade(student=student, result=result, **known | fields)


def scoring(result, score, **fields):
    return replace(result, items=(Item(ItemKind.CASES, "Cases", score, 100),), **fields)


def with_program(result, **fields):
    return replace(result, programs=(replace(result.programs[0], **fields),))
