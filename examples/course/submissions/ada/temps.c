#include <stdio.h>

int main(void) {
    int reading, lowest, highest;
    if (scanf("%d", &reading) != 1) {
        fputs("No readings.\n", stderr);
        return 1;
    }
    lowest = highest = reading;
    while (scanf("%d", &reading) == 1) {
        if (reading < lowest) lowest = reading;
        if (reading > highest) highest = reading;
    }
    printf("Lowest: %d\nHighest: %d\n", lowest, highest);
    return 0;
}
