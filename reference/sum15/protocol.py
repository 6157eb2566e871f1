"""The text of `p2turn.php`: a board as a query, and a move as an answer."""

import re
from urllib.parse import parse_qsl, urlencode

from rules import (
    COMPUTER,
    EMPTY,
    HUMAN,
    NUMBERS,
    SQUARES,
    Board,
    Illegal,
    Move,
    own_numbers,
    parse_move,
    place,
)

_PLAYERS = {"p1": HUMAN, "p2": COMPUTER}


def write_board(board: Board) -> str:
    fields = {}
    for square, piece in enumerate(board):
        fields[f"c{square}"] = f"p{piece[0]}" if piece else ""
        fields[f"v{square}"] = str(piece[1]) if piece else ""
    return urlencode(fields)


def read_board(query: str) -> Board:
    fields = _square_fields(query)
    board = EMPTY
    for square in SQUARES:
        owner, number = fields.get(f"c{square}", ""), fields.get(f"v{square}", "")
        if not owner and not number:
            continue
        if owner not in _PLAYERS:
            raise Illegal(f"c{square} must be p1 or p2.")
        if number not in map(str, NUMBERS):
            raise Illegal(f"v{square} must be a number from 1 to 9.")
        board = place(board, _PLAYERS[owner], (square, int(number)))
    # Play never asks with equal counts, but the assignment's own example does.
    if len(own_numbers(board, HUMAN)) - len(own_numbers(board, COMPUTER)) not in (0, 1):
        raise Illegal("p1 must have as many squares as p2, or one more.")
    return board


def _square_fields(query: str) -> dict[str, str]:
    fields = {}
    for spelled, value in parse_qsl(query, keep_blank_values=True):
        name = spelled.lstrip(" ")  # the assignment's example has a space before c4
        if not re.fullmatch(r"[cv][0-9]+", name):
            continue
        if name[1:] not in map(str, SQUARES):
            raise Illegal("The squares are numbered from 0 to 8.")
        if name in fields:
            raise Illegal(f"{name} is given twice.")
        fields[name] = value
    return fields


def write_move(move: Move) -> str:
    return "{}\n{}\n".format(*move)


def read_move(answer: str) -> Move:
    words = answer.split()
    square, number = words if len(words) == 2 else ("", "")
    return parse_move(square, number)
