"""Grade interactive console programs against golden transcripts, letter for letter.

The names in `__all__` are the public API. Every module is private.
"""

TYPE_CHECKING = False  # importing `typing` would slow every command's start
if TYPE_CHECKING:
    from letterproof.api import (
        CaseResult,
        HarnessError,
        InputError,
        Result,
        as_json,
        check,
        report,
    )
else:
    import sys

    class _Package(type(sys)):
        def __getattr__(self, name: str) -> object:
            if name not in __all__:
                raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
            from letterproof import api

            return getattr(api, name)

        def __setattr__(self, name: str, value: object) -> None:
            # Importing the package `check` would put it in the place of the function `check`.
            if not (name in __all__ and isinstance(value, type(sys))):
                super().__setattr__(name, value)

    sys.modules[__name__].__class__ = _Package


__all__ = ["CaseResult", "HarnessError", "InputError", "Result", "as_json", "check", "report"]
