#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int *readings = malloc(100 * sizeof *readings), count = 0;
    while (count < 100 && scanf("%d", &readings[count]) == 1) count++;
    if (!count) {
        fputs("No readings.\n", stderr);
        return 1;
    }
    int lowest = readings[0], highest = readings[0];
    for (int i = 1; i < count; i++) {
        if (readings[i] < lowest) lowest = readings[i];
        if (readings[i] > highest) highest = readings[i];
    }
    printf("Lowest: %d\nHighest: %d\n", lowest, highest);
    return 0;
}
