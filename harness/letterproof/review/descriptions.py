"""A decision in a few words. Whose it is, the page says."""

from letterproof.classroom.decisions import kinds
from letterproof.classroom.decisions.kinds import Decision
from letterproof.model.text import shorten
from letterproof.review.grades import Grades


def described(decision: Decision, grades: Grades) -> str:
    """With no full stop."""
    match decision:
        case kinds.Forgive():
            return f"Forgave {decision.label or 'a difference'}{_cost(decision.deduct)}"
        case kinds.Drop():
            return f"Dropped the case {_quoted(decision.case)}"
        case kinds.Mend():
            return f"Mended {', '.join(decision.files)}{_cost(decision.deduct)}"
        case kinds.Mark():
            return f"Marked {decision.item}: {decision.points:g}"
        case kinds.Reusable():
            points = f" ({decision.points:+g})" * bool(decision.points)
            return f"Wrote {_quoted(decision.text)}{points} for {decision.item}"
        case kinds.Give():
            reusables = (each for each in grades.logged if isinstance(each, kinds.Reusable))
            texts = [each.text for each in reusables if each.name == decision.reusable]
            return f"Gave the comment {_quoted(texts[-1] if texts else decision.reusable)}"
        case kinds.Extend():
            return f"Gave an extension: {decision.extension}"
        case kinds.AddPoints():
            return f"Adjusted by {decision.points:+g}"
        case kinds.Note():
            return f"Left the note {_quoted(decision.text)}"
        case kinds.CommentOnLine():
            return f"Commented on line {decision.line}: {_quoted(decision.text)}"
    return "Undid a decision"


def _cost(deduction: float) -> str:
    return f", at a cost of {deduction:g}" if deduction else ""


def _quoted(text: str) -> str:
    return f"“{shorten(' '.join(text.split()), 120)}”"
