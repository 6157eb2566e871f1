/* Cootie Player with one mistake: no space before "Can't add a part." */
#include <stdio.h>

enum { BODY = 1, HEAD, LEG, ANTENNA, EYE, TAIL };

static void show(const int have[])
{
    int left;

    if (have[ANTENNA])
        puts(have[ANTENNA] == 2 ? "  ! !" : "  !");
    if (have[HEAD])
        puts(have[EYE] == 2 ? " (o o)" : have[EYE] == 1 ? " (o  )" : " (   )");
    for (left = 1; left <= 5; left += 2)
        puts(have[LEG] > left ? "- [ ] -" : have[LEG] == left ? "- [ ]" : "  [ ]");
    if (have[TAIL])
        puts("   T");
}

int main(void)
{
    int have[TAIL + 1] = {0};
    int missing = 13, turns = 0;
    int die, fits;

    do {
        printf("Input dice roll: ");
        if (scanf("%d", &die) != 1)
            return 1;

        switch (die) {
        case BODY:
            fits = !have[BODY];
            break;
        case HEAD:
        case TAIL:
            fits = have[BODY] && !have[die];
            break;
        case LEG:
            fits = have[BODY] && have[LEG] < 6;
            break;
        case ANTENNA:
        case EYE:
            fits = have[HEAD] && have[die] < 2;
            break;
        default:
            puts("Roll must be between 1 and 6.");
            continue;
        }

        turns++;
        if (fits) {
            have[die]++;
            missing--;
            show(have);
        } else {
            puts("Can't add a part.");
        }
    } while (missing > 0);

    puts("Congratulations you have completed your cootie!");
    printf("It took you %d turns to finish your cootie.\n", turns);
    return 0;
}
