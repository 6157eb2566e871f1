/* Rules and rows come from read-only tables, which are not global variables. */
#include <stdio.h>

static const int MOST[7] = {0, 1, 1, 6, 2, 2, 1};
static const int NEEDS[7] = {0, 0, 1, 1, 2, 2, 1};
static const char *const ANTENNAE[3] = {"", "  !\n", "  ! !\n"};
static const char *const HEADS[4] = {"", " (   )\n", " (o  )\n", " (o o)\n"};
static const char *const SEGMENTS[3] = {"  [ ]\n", "- [ ]\n", "- [ ] -\n"};
static const char *const TAILS[2] = {"", "   T\n"};
static const int LEGS[7][3] = {
    {0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {2, 1, 0}, {2, 2, 0}, {2, 2, 1}, {2, 2, 2}
};

int main(void)
{
    int count[7] = {1}; /* part 0 is always there, so the body can "need" it */
    int added = 0, wasted = 0;

    setvbuf(stdout, NULL, _IONBF, 0);
    while (added < 13) {
        char line[80];
        int roll;

        printf("Input dice roll: ");
        if (!fgets(line, sizeof line, stdin))
            return 1;
        if (sscanf(line, "%d", &roll) != 1 || roll < 1 || roll > 6) {
            printf("Roll must be between 1 and 6.\n");
        } else if (!count[NEEDS[roll]] || count[roll] == MOST[roll]) {
            wasted++;
            printf(" Can't add a part.\n");
        } else {
            const int *legs;

            added++;
            count[roll]++;
            legs = LEGS[count[3]];
            printf("%s%s%s%s%s%s", ANTENNAE[count[4]], HEADS[count[2] + count[5]],
                   SEGMENTS[legs[0]], SEGMENTS[legs[1]], SEGMENTS[legs[2]], TAILS[count[6]]);
        }
    }
    printf("Congratulations you have completed your cootie!\n");
    printf("It took you %d turns to finish your cootie.\n", added + wasted);
    return 0;
}
