/* Paints on a canvas and prints it with putchar; the prompt and complaints go to stderr. */
#include <stdio.h>
#include <string.h>

#define ROWS 6
#define WIDTH 7

/* Paints the first free place among `places`, which holds pairs of digits: row, column. */
static int paint(char canvas[ROWS][WIDTH], const char *places, char mark)
{
    for (; *places; places += 2) {
        char *cell = &canvas[places[0] - '0'][places[1] - '0'];

        if (*cell == ' ') {
            *cell = mark;
            return 1;
        }
    }
    return 0;
}

static void show(char canvas[ROWS][WIDTH])
{
    int y, x, end;

    for (y = 0; y < ROWS; y++) {
        end = WIDTH;
        while (end > 0 && canvas[y][end - 1] == ' ')
            end--;
        for (x = 0; x < end; x++)
            putchar(canvas[y][x]);
        if (end > 0)
            putchar('\n');
    }
    fflush(stdout);
}

int main(void)
{
    char canvas[ROWS][WIDTH];
    int parts = 0, turns = 0, roll, added;

    memset(canvas, ' ', sizeof canvas);
    while (parts < 13) {
        fputs("Input dice roll: ", stderr);
        if (scanf(" %d", &roll) < 1)
            return 1;
        if (roll > 6 || roll < 1) {
            fputs("Roll must be between 1 and 6.\n", stderr);
            continue;
        }
        turns++;
        added = 0;
        if (roll == 1) {
            while (paint(canvas, "223242", '['))
                added = paint(canvas, "243444", ']');
        } else if (roll == 4 || roll == 5) {
            if (canvas[1][1] == '(')
                added = roll == 4 ? paint(canvas, "0204", '!') : paint(canvas, "1214", 'o');
        } else if (parts > 0) {
            if (roll == 2)
                added = paint(canvas, "11", '(') && paint(canvas, "15", ')');
            else
                added = roll == 3 ? paint(canvas, "202630364046", '-') : paint(canvas, "53", 'T');
        }
        parts += added;
        if (added)
            show(canvas);
        else
            fputs(" Can't add a part.\n", stderr);
    }
    printf("Congratulations you have completed your cootie!\n");
    printf("It took you %d turns to finish your cootie.\n", turns);
    return 0;
}
