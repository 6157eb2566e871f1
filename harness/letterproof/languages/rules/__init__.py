"""The rules that an assignment sets for the source, beyond what the program prints."""

from letterproof.languages.rules.checking import check_rules

__all__ = ["check_rules"]
