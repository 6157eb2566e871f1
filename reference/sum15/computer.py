"""The computer player. The same board always gets the same move.

It takes a win, gives none away if it can help it, and is perfect near the end. A full search
from the start would take minutes, and would leave the human no chance after one slip.
"""

from rules import (
    COMPUTER,
    HUMAN,
    LINES,
    TARGET,
    Board,
    Move,
    free_numbers,
    free_squares,
    opponent,
    own_numbers,
    place,
)

PERFECT_FROM = 4  # free squares


def choose_move(board: Board, need_three: bool) -> Move:
    """The game must not be over."""
    if wins := _winning_moves(board, COMPUTER, need_three):
        return min(wins)
    free = len(free_squares(board))
    depth = free - 1 if free <= PERFECT_FROM else 1
    # The first of the moves that leave the human worst off.
    return min(
        _moves(board), key=lambda m: _value(place(board, COMPUTER, m), HUMAN, depth, need_three)
    )


def _moves(board: Board) -> list[Move]:
    numbers = free_numbers(board)
    return [(square, number) for square in free_squares(board) for number in numbers]


def _winning_moves(board: Board, player: int, need_three: bool) -> set[Move]:
    numbers = free_numbers(board)
    moves: set[Move] = set()
    for line in LINES:
        own = own_numbers(board, player, line)
        missing = TARGET - sum(own)
        if missing in numbers and (len(own) == 2 or not need_three):
            moves.update((square, missing) for square in line if not board[square])
    return moves


def _value(board: Board, player: int, depth: int, need_three: bool) -> int:
    """1 if the player to move can force a win within `depth` moves, -1 if the other can, or 0."""
    if _winning_moves(board, player, need_three):
        return 1
    if depth <= 1:
        return 0
    boards = (place(board, player, move) for move in _moves(board))
    return max(-_value(after, opponent(player), depth - 1, need_three) for after in boards)
