/* One bit for each of the 13 parts; parses numbers itself with getchar. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define BODY 0x0001u
#define HEAD 0x0002u
#define LEGS 0x00fcu
#define ANTENNAE 0x0300u
#define EYES 0x0c00u
#define TAIL 0x1000u
#define WHOLE 0x1fffu

static int read_number(void)
{
    int c, sign = 1, value = 0;

    while ((c = getchar()) != '\n') {
        if (c == EOF)
            exit(1);
        if (c == '-')
            sign = -1;
        else if (isdigit(c) && value < 100)
            value = 10 * value + c - '0';
    }
    return sign * value;
}

static void draw(unsigned bits)
{
    unsigned leg;

    if (bits & ANTENNAE)
        puts(bits & 0x200 ? "  ! !" : "  !");
    if (bits & HEAD)
        printf(" (%c %c)\n", bits & 0x400 ? 'o' : ' ', bits & 0x800 ? 'o' : ' ');
    for (leg = 4; leg & LEGS; leg <<= 2)
        printf("%c [ ]%s\n", bits & leg ? '-' : ' ', bits & (leg << 1) ? " -" : "");
    if (bits & TAIL)
        puts("   T");
}

int main(void)
{
    const unsigned kinds[6] = {BODY, HEAD, LEGS, ANTENNAE, EYES, TAIL};
    unsigned bits = 0, open;
    int roll, turns = 0;

    while (bits != WHOLE) {
        printf("Input dice roll: ");
        roll = read_number();
        if (roll <= 0 || roll >= 7) {
            puts("Roll must be between 1 and 6.");
            continue;
        }
        ++turns;
        open = bits & HEAD ? WHOLE : bits & BODY ? HEAD | LEGS | TAIL : BODY;
        open &= kinds[roll - 1] & ~bits;
        if (open) {
            bits |= open & -open; /* the lowest bit */
            draw(bits);
        } else {
            puts(" Can't add a part.");
        }
    }
    puts("Congratulations you have completed your cootie!");
    printf("It took you %i turns to finish your cootie.\n", turns);
    return 0;
}
