/* The same game as maze.py, with escape codes in place of curses. */
#include <stdio.h>
#include <termios.h>

static const char *maze[] = {"#######", "#   # #", "# #  $#", "#######"};

int main(void)
{
    struct termios before, keys;
    int line = 1, column = 1, steps = 0, key = 0;

    tcgetattr(0, &before);
    keys = before;
    keys.c_lflag &= ~(ICANON | ECHO);
    tcsetattr(0, TCSANOW, &keys);
    while (maze[line][column] != '$' && key != 'q' && key != EOF) {
        printf("\033[H\033[2J%s\n%s\n%s\n%s\n", maze[0], maze[1], maze[2], maze[3]);
        printf("Steps: %d\033[%d;%dH@", steps, line + 1, column + 1);
        if ((key = getchar()) == '\033' && getchar() == '[') {
            int arrow = getchar();
            int down = (arrow == 'B') - (arrow == 'A'), right = (arrow == 'C') - (arrow == 'D');
            if ((down || right) && maze[line + down][column + right] != '#') {
                line += down;
                column += right;
                steps++;
            }
        }
    }
    printf("\033[H\033[2J");
    if (maze[line][column] == '$')
        printf("Out in %d steps!\n", steps);
    else
        printf("You gave up.\n");
    tcsetattr(0, TCSANOW, &before);
    return 0;
}
