"""The rules that an assignment sets for the source, beyond what the program prints."""

from letterproof.languages.rules.checking import as_meant_for, check_rules

__all__ = ["as_meant_for", "check_rules"]
