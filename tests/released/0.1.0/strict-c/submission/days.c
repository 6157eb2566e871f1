#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "greeting.h"

int main(void) {
    long days = 0;
    printf(GREETING);
    if (scanf("%ld", &days) == 1) printf("%ld\n", time(NULL) / 86400 + days);
    if (days) while (getchar() != EOF) {}
    return 0;
}
