"""Dropping the echo of a program that edits the line itself, as readline does."""


class Echo:
    def __init__(self) -> None:
        self._forms: tuple[bytes, ...] = ()  # that the echo of this step's line can take
        self._program_echoes: bool | None = None

    def expect_none(self) -> None:
        self._forms = ()

    def expect(self, text: bytes, printed_before_enter: bytes) -> None:
        """Only what is printed before Enter is an echo: bc answers 5 with 5."""
        if text:
            self._program_echoes = printed_before_enter == text
        if self._program_echoes:
            self._forms = text + b"\r\n", text + b"\n"
        elif self._program_echoes is None:  # only empty lines so far; a bare \n could be its answer
            self._forms = (b"\r\n",)

    def is_unfinished(self, output: bytes) -> bool:
        return bool(self._program_echoes) and any(
            form.startswith(output) and form != output for form in self._forms
        )

    def removed_from(self, output: bytes) -> bytes:
        for form in self._forms:
            if output.startswith(form):
                return output[len(form) :]
        return output
