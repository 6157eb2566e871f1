#!/usr/bin/env python3
"""Sum to 15 behind a prompt."""

import sys

from computer import choose_move
from rules import (
    COMPUTER,
    EMPTY,
    HUMAN,
    Board,
    Illegal,
    free_numbers,
    is_over,
    parse_move,
    place,
    to_move,
    winner,
    winning_sum,
)

OPTIONS = ("--two-players", "--need-three")
USAGE = "usage: sum15 [--two-players] [--need-three]"


def draw(board: Board) -> str:
    brackets = {HUMAN: "[{}]", COMPUTER: "({})"}
    cells = [brackets[piece[0]].format(piece[1]) if piece else " . " for piece in board]
    return "\n".join(f"{' '.join(cells[s : s + 3])}   {s} {s + 1} {s + 2}" for s in (0, 3, 6))


def outcome(board: Board, two_players: bool, need_three: bool) -> str:
    player = winner(board, need_three)
    if player is None:
        return "It is a draw."
    who = "You win" if player == HUMAN else "The computer wins"
    who = f"Player {player} wins" if two_players else who
    return f"{who}: {winning_sum(board, player, need_three)}."


def take_turn(board: Board, prompt: str) -> Board:
    """Asks until the entry is a legal move or a reset."""
    print("Free numbers:", *free_numbers(board))
    while True:
        print(prompt, end="", flush=True)
        line = sys.stdin.buffer.readline()  # bytes, so that no input can fail to decode
        if not line:
            raise EOFError
        words = [word.decode("latin-1") for word in line.split()]
        if words == ["reset"]:
            print("New game.")
            return EMPTY
        square, number = words if len(words) == 2 else ("", "")
        try:
            return place(board, to_move(board), parse_move(square, number))
        except Illegal as problem:
            print(problem)


def play(two_players: bool, need_three: bool) -> None:
    print('Sum to 15. Type a square and a number, such as "4 9", or "reset".')
    board = EMPTY
    while not is_over(board, need_three):
        player = to_move(board)
        if two_players or player == HUMAN:
            print(draw(board))
            board = take_turn(board, f"Player {player}: " if two_players else "Your move: ")
        else:
            square, number = choose_move(board, need_three)
            print(f"The computer puts {number} on square {square}.")
            board = place(board, COMPUTER, (square, number))
    print(draw(board))
    print(outcome(board, two_players, need_three))


def main(arguments: list[str]) -> int:
    # Not argparse: a suite starts this program once a case, and that import would dominate.
    if arguments in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if any(argument not in OPTIONS for argument in arguments):
        print(USAGE, file=sys.stderr)
        return 2
    try:
        play("--two-players" in arguments, "--need-three" in arguments)
    except (EOFError, KeyboardInterrupt) as stop:
        print()
        return 1 if isinstance(stop, EOFError) else 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
