"""The rules, checked on what the compiler made."""
