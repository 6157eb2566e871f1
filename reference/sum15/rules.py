"""The rules of Sum to 15, as pure functions.

A board is nine squares by rows; each is None or a (player, number) pair. A move is a
(square, number) pair. `need_three` is the variant in which two numbers do not win.
"""

Board = tuple[tuple[int, int] | None, ...]
Move = tuple[int, int]
Line = tuple[int, int, int]

HUMAN, COMPUTER = 1, 2
TARGET = 15
SQUARES = range(9)
NUMBERS = range(1, 10)
EMPTY: Board = (None,) * 9
LINES: tuple[Line, ...] = (
    *((0, 1, 2), (3, 4, 5), (6, 7, 8)),
    *((0, 3, 6), (1, 4, 7), (2, 5, 8)),
    *((0, 4, 8), (2, 4, 6)),
)


class Illegal(Exception):
    """A move or a board breaks the rules. The message is one line, for the player."""


def opponent(player: int) -> int:
    return COMPUTER if player == HUMAN else HUMAN


def free_squares(board: Board) -> list[int]:
    return [square for square in SQUARES if not board[square]]


def free_numbers(board: Board) -> list[int]:
    used = {piece[1] for piece in board if piece}
    return [number for number in NUMBERS if number not in used]


def own_numbers(board: Board, player: int, squares: Line | range = SQUARES) -> list[int]:
    return [piece[1] for square in squares if (piece := board[square]) and piece[0] == player]


def to_move(board: Board) -> int:
    return HUMAN if board.count(None) % 2 else COMPUTER


def parse_move(square: str, number: str) -> Move:
    # int() alone would accept "+4" and the digits of other scripts.
    if square not in map(str, SQUARES) or number not in map(str, NUMBERS):
        raise Illegal("A move is a square from 0 to 8 and a number from 1 to 9.")
    return int(square), int(number)


def place(board: Board, player: int, move: Move) -> Board:
    square, number = move
    if board[square]:
        raise Illegal(f"Square {square} is taken.")
    if number not in free_numbers(board):
        raise Illegal(f"Number {number} is used.")
    return (*board[:square], (player, number), *board[square + 1 :])


def winning_lines(board: Board, player: int, need_three: bool) -> list[Line]:
    owned = ((line, own_numbers(board, player, line)) for line in LINES)
    return [line for line, own in owned if sum(own) == TARGET and (len(own) == 3 or not need_three)]


def winner(board: Board, need_three: bool) -> int | None:
    return next((p for p in (HUMAN, COMPUTER) if winning_lines(board, p, need_three)), None)


def is_over(board: Board, need_three: bool) -> bool:
    return all(board) or winner(board, need_three) is not None


def winning_sum(board: Board, player: int, need_three: bool) -> str:
    """The player's first winning line, written like "6 + 9 = 15"."""
    return written_sum(board, player, winning_lines(board, player, need_three)[0])


def written_sum(board: Board, player: int, line: Line) -> str:
    return " + ".join(map(str, own_numbers(board, player, line))) + f" = {TARGET}"
