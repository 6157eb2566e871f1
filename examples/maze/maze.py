"""Walk the @ to the $ with the arrow keys. q gives up."""

import curses

MAZE = ["#######", "#   # #", "# #  $#", "#######"]
MOVES = {
    curses.KEY_UP: (-1, 0),
    curses.KEY_DOWN: (1, 0),
    curses.KEY_LEFT: (0, -1),
    curses.KEY_RIGHT: (0, 1),
}


def play(screen):
    line, column, steps = 1, 1, 0
    while MAZE[line][column] != "$":
        screen.addstr(0, 0, "\n".join([*MAZE, f"Steps: {steps}"]))
        screen.addstr(line, column, "@")
        key = screen.getch()
        if key == ord("q"):
            return "You gave up."
        down, right = MOVES.get(key, (0, 0))
        if (down or right) and MAZE[line + down][column + right] != "#":
            line, column, steps = line + down, column + right, steps + 1
    return f"Out in {steps} steps!"


print(curses.wrapper(play))
