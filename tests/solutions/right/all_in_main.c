/* A beginner's version: no helpers, no fflush, and no return, so the exit status is arbitrary. */
#include <stdio.h>

int main()
{
    int b = 0, h = 0, l = 0, a = 0, e = 0, t = 0;
    int n = 0, r, before;

    while (b + h + l + a + e + t != 13) {
        printf("Input dice roll: ");
        scanf("%d", &r);
        while (r < 1 || r > 6) {
            printf("Roll must be between 1 and 6.\nInput dice roll: ");
            scanf("%d", &r);
        }
        n = n + 1;
        before = b + h + l + a + e + t;
        if (r == 1) b = 1;
        if (b == 1) {
            if (r == 2) h = 1;
            if (r == 3 && l != 6) l = l + 1;
            if (r == 6) t = 1;
        }
        if (h == 1) {
            if (r == 4 && a != 2) a = a + 1;
            if (r == 5 && e != 2) e = e + 1;
        }
        if (b + h + l + a + e + t == before) {
            printf(" Can't add a part.\n");
        } else {
            if (a == 1) printf("  !\n");
            if (a == 2) printf("  ! !\n");
            if (h == 1 && e == 0) printf(" (   )\n");
            if (e == 1) printf(" (o  )\n");
            if (e == 2) printf(" (o o)\n");
            if (l == 0) printf("  [ ]\n  [ ]\n  [ ]\n");
            if (l == 1) printf("- [ ]\n  [ ]\n  [ ]\n");
            if (l == 2) printf("- [ ] -\n  [ ]\n  [ ]\n");
            if (l == 3) printf("- [ ] -\n- [ ]\n  [ ]\n");
            if (l == 4) printf("- [ ] -\n- [ ] -\n  [ ]\n");
            if (l == 5) printf("- [ ] -\n- [ ] -\n- [ ]\n");
            if (l == 6) printf("- [ ] -\n- [ ] -\n- [ ] -\n");
            if (t == 1) printf("   T\n");
        }
    }
    printf("Congratulations you have completed your cootie!\n");
    printf("It took you %d turns to finish your cootie.\n", n);
}
