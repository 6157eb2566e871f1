"""What the runtime of a probed Python program logs."""

from building import Work
from letterproof.languages.events import MOST_LOGGED, Operand


def test_a_case_is_logged_only_a_few_times_between_two_reads(host):
    source = "for n in range(50):\n    n == 30 and input()\n    n < 99"
    _, events = Work(host, {"a.py": source}).logged()
    lefts = [event.left for site, event in events if site.operator == "<"]
    assert lefts == [*range(MOST_LOGGED), *range(30, 30 + MOST_LOGGED)]


def test_the_members_of_a_collection_are_logged_as_texts(host):
    printed, events = Work(host, {"a.py": "print(input() in {'y', 'n'})"}).logged()
    texts = [(event.side, event.text) for _, event in events if isinstance(event, Operand)]
    assert (printed, texts) == ("False\n", [(0, "1"), (1, ""), (1, "n"), (1, "y")])
