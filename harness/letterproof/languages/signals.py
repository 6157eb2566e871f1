"""What a signal means, for when nothing more is known."""

_MEANINGS = {
    "SIGSEGV": "the program used memory that is not its own, often through a bad pointer,"
    " an index out of range or endless recursion",
    "SIGBUS": "the program used an invalid address, often through a bad pointer",
    "SIGFPE": "arithmetic failed, most often an integer division or % by zero",
    "SIGABRT": "the program was aborted, often by a failed assert, an uncaught exception,"
    " a bad free or writing past the end of an array",
    "SIGILL": "the program reached an invalid instruction, often because a function ended"
    " without returning its value",
    "SIGPIPE": "the program wrote to a pipe or connection that was already closed",
    "SIGALRM": "an alarm that the program had set went off",
    "SIGKILL": "the program was killed, by itself or because the machine ran out of memory",
    "SIGSYS": "the program made a system call that is not allowed here",
}


def meaning(signal_name: str) -> str:
    if signal_name in _MEANINGS:
        return f"{signal_name} means that {_MEANINGS[signal_name]}."
    return f"The program was ended by {signal_name}, a signal that it did not handle."
