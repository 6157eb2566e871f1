"""Choosing each input while the program runs: by the plan, and then by chance."""

from collections import Counter
from random import Random
from string import ascii_lowercase

from letterproof.authoring.explore.answers import Asking, fits
from letterproof.authoring.explore.runs import Plan

LONGEST_RUN = 600  # inputs; enough to fill a list of a hundred records
_LONGEST_WINDING_UP = 12
_MOST_LOOKS = 3
_MOST_SKIPPED = 8


class Typist:
    def __init__(self, plan: Plan) -> None:
        self.random = Random(plan.luck)
        self._plan = plan
        self._moves = list(plan.moves)
        self._more = plan.more
        self._winding_up = _LONGEST_WINDING_UP if plan.winds_up else 0
        self._typed: Counter[tuple[str, str]] = Counter()
        self._looked: set[tuple[str, str]] = set()
        self._detours = 0

    def next_input(self, asking: Asking) -> str | None:
        """None ends the run."""
        if self._typed.total() >= LONGEST_RUN:
            return None
        text = self._planned(asking)
        if text is None and self._more > 0:
            self._more -= 1
            text = self._any(asking)
        elif text is None and self._winding_up > 0:
            self._winding_up -= 1
            text = self._towards_the_end(asking)
        if text is not None:
            self._typed[asking.prompt.key, text] += 1
        return text

    def _planned(self, asking: Asking) -> str | None:
        """After a change the program may ask other things, so moves are skipped or put in."""
        for index, move in enumerate(self._moves[:_MOST_SKIPPED]):
            if move.prompt in (None, asking.prompt.key):
                del self._moves[: index + 1]
                return self._fresh(asking) if move.text is None else move.text
        self._detours += 1
        if self._detours > _MOST_SKIPPED:
            self._moves.clear()
        return self._any(asking) if self._moves else None

    def _fresh(self, asking: Asking) -> str:
        """A value that this run has not used here, as for a list that refuses duplicates."""
        used = [text for key, text in self._typed if key == asking.prompt.key]
        first, count = used[0] if used else "", len(used)
        if first.isdecimal():
            text = str(int(first) + count).zfill(len(first))
        else:
            text = first + ascii_lowercase[count // 26 % 26] + ascii_lowercase[count % 26]
        is_value = first.isdecimal() or first[:1].isalpha()
        is_fit = is_value and not asking.is_closed and fits(text, asking.form)
        return text if is_fit and len(asking.form) == 1 else self._any(asking)

    def _any(self, asking: Asking) -> str:
        habits, key = asking.habits, asking.prompt.key
        weights = asking.answers()
        for text in weights:
            is_known = asking.is_closed or text in habits.hints or text in asking.tries
            if is_known and not habits.tried[text] and not self._typed[key, text]:
                weights[text] = max(weights[text], 0.5) * 6
            elif habits.failed[text] * 2 > habits.tried[text]:
                weights[text] *= 0.01
            elif habits.ends(text):
                weights[text] *= 0.15 if self._more < 6 else 0.03
            elif asking.is_closed:
                # Each run has its favourites, so that some fill a list and others empty it.
                weights[text] *= Random(f"{self._plan.luck} {key} {text}").choice((0.3, 1, 1, 3))
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _towards_the_end(self, asking: Asking) -> str | None:
        habits, key = asking.habits, asking.prompt.key
        looks = [text for text in habits.shows_state if (key, text) not in self._looked]
        if looks and len(self._looked) < _MOST_LOOKS:
            self._looked.add((key, looks[0]))
            return looks[0]
        offered = (*asking.options, *habits.hints)
        exits = [t for t in offered if habits.ends(t) and not habits.failed[t]]
        if exits and (asking.is_closed or self._looked):
            return exits[0]
        if self._looked and asking.is_closed:
            return None
        weights = asking.answers()
        usual = {t: w * (1 + habits.tried[t] - habits.ended[t]) for t, w in weights.items()}
        is_going_round = self._typed[key, best := max(usual, key=usual.__getitem__)] > 1
        return None if is_going_round and self._winding_up < _LONGEST_WINDING_UP - 3 else best
