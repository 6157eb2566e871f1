/* Adds a seventh leg. */
#include <stdio.h>

static void draw(int head, int legs, int antennae, int eyes, int tail)
{
    int row;

    if (antennae > 0)
        printf("  !%s\n", antennae > 1 ? " !" : "");
    if (head)
        printf(" (%c %c)\n", eyes > 0 ? 'o' : ' ', eyes > 1 ? 'o' : ' ');
    for (row = 0; row < 3; row++) {
        printf("%c [ ]", legs > 2 * row ? '-' : ' ');
        if (legs > 2 * row + 1)
            printf(" -");
        printf("\n");
    }
    if (tail)
        printf("   T\n");
}

int main(void)
{
    int body = 0, head = 0, legs = 0, antennae = 0, eyes = 0, tail = 0;
    int turns = 0;
    int roll = 0;

    while (legs < 6 || antennae < 2 || eyes < 2 || !tail) {
        printf("Input dice roll: ");
        fflush(stdout);
        if (scanf("%d", &roll) != 1)
            return 1;
        if (roll < 1 || roll > 6) {
            printf("Roll must be between 1 and 6.\n");
            continue;
        }
        turns++;

        if (roll == 1 && !body)
            body = 1;
        else if (roll == 2 && body && !head)
            head = 1;
        else if (roll == 3 && body && legs <= 6)
            legs++;
        else if (roll == 4 && head && antennae < 2)
            antennae++;
        else if (roll == 5 && head && eyes < 2)
            eyes++;
        else if (roll == 6 && body && !tail)
            tail = 1;
        else {
            printf(" Can't add a part.\n");
            continue;
        }
        draw(head, legs, antennae, eyes, tail);
    }

    printf("Congratulations you have completed your cootie!\n");
    printf("It took you %d turns to finish your cootie.\n", turns);
    return 0;
}
