"""One round of the web game: from the submitted form to what the page shows next.

The form carries the moves so far, so the server keeps nothing and two tabs are two games.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from client import NoMove
from rules import (
    COMPUTER,
    EMPTY,
    HUMAN,
    Board,
    Illegal,
    Move,
    is_over,
    parse_move,
    place,
    to_move,
)

Ask = Callable[[Board], Move]


@dataclass(frozen=True)
class Game:
    need_three: bool
    board: Board = EMPTY
    moves: tuple[Move, ...] = ()
    problem: str = ""
    chosen: str = ""  # the number that stays selected, if it is still free

    @property
    def turn(self) -> int | None:
        """None once the game is over."""
        return None if is_over(self.board, self.need_three) else to_move(self.board)

    @property
    def history(self) -> str:
        """The moves as the form carries them: "49-02" is 9 on square 4, then 2 on square 0."""
        return "-".join(f"{square}{number}" for square, number in self.moves)

    def after(self, move: Move) -> "Game":
        if self.turn is None:
            raise Illegal("The game is over.")
        return replace(self, board=place(self.board, self.turn, move), moves=(*self.moves, move))


def play_round(form: Mapping[str, str], need_three: bool, ask: Ask) -> Game:
    game = Game(need_three)
    if "reset" in form:
        return game
    try:
        for move in filter(None, form.get("moves", "").split("-")):
            game = game.after(parse_move(move[:1], move[1:]))
    except Illegal:
        return replace(game, problem="The form was changed. Its legal moves are kept.")
    try:
        if "square" in form:
            game = game.after(_human_move(game, form))
        if game.turn == COMPUTER:
            game = game.after(ask(game.board))
    except (Illegal, NoMove) as problem:
        return replace(game, problem=str(problem))
    return replace(game, chosen=form.get("number", ""))


def _human_move(game: Game, form: Mapping[str, str]) -> Move:
    if game.turn != HUMAN:
        raise Illegal("It is not your turn." if game.turn else "The game is over.")
    if "number" not in form:
        raise Illegal("Choose a number first, then a square.")
    return parse_move(form["square"], form["number"])
