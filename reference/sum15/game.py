"""One round of the web game: from the submitted form to what the page shows next.

The address carries the moves so far, so the server keeps no game and two tabs are two games.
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
    free_numbers,
    is_over,
    parse_move,
    place,
    to_move,
)
from waiting import StillThinking

Ask = Callable[[Board], Move]
_NO_NUMBER = "Choose a number first, then a square."


@dataclass(frozen=True)
class Game:
    need_three: bool
    board: Board = EMPTY
    moves: tuple[Move, ...] = ()
    problem: str = ""
    chosen: int | None = None  # a free number that stays selected

    @property
    def turn(self) -> int | None:
        """None once the game is over."""
        return None if is_over(self.board, self.need_three) else to_move(self.board)

    @property
    def history(self) -> str:
        """The moves as the form carries them: "49-02" is 9 on square 4, then 2 on square 0."""
        return "-".join(f"{square}{number}" for square, number in self.moves)

    @property
    def query(self) -> str:
        """What an address needs to show this board."""
        return f"?moves={self.history}" if self.moves else ""

    def after(self, move: Move) -> "Game":
        if self.turn is None:
            raise Illegal("The game is over.")
        return replace(self, board=place(self.board, self.turn, move), moves=(*self.moves, move))


def replayed(form: Mapping[str, str], need_three: bool) -> Game:
    """The game as it stood before this round."""
    game = Game(need_three)
    try:
        for move in filter(None, form.get("moves", "").split("-")):
            game = game.after(parse_move(move[:1], move[1:]))
    except Illegal:
        return replace(game, problem="The form was changed. Its legal moves are kept.")
    return game


def play_round(game: Game, form: Mapping[str, str], ask: Ask) -> Game:
    """If it is still the computer's turn and there is no problem, the computer is thinking."""
    if "reset" in form:
        return Game(game.need_three)
    if game.problem:
        return game
    try:
        if "square" in form:
            game = game.after(_human_move(game, form))
        if game.turn == COMPUTER:
            return game.after(ask(game.board))
    except StillThinking:
        return game
    except (Illegal, NoMove) as problem:
        return replace(game, problem=str(problem))
    chosen = next((n for n in free_numbers(game.board) if str(n) == form.get("number")), None)
    return replace(game, chosen=chosen, problem=_NO_NUMBER * ("choose" in form and not chosen))


def _human_move(game: Game, form: Mapping[str, str]) -> Move:
    if game.turn != HUMAN:
        raise Illegal("It is not your turn." if game.turn else "The game is over.")
    if "number" not in form:
        raise Illegal(_NO_NUMBER)
    return parse_move(form["square"], form["number"])
