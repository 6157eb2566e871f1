/* Calls the function that the first argument names, and prints what it returns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int clamp(int value, int low, int high);
int sign(int value);

int main(int argc, char **argv) {
    if (argc == 5 && !strcmp(argv[1], "clamp"))
        printf("%d\n", clamp(atoi(argv[2]), atoi(argv[3]), atoi(argv[4])));
    else if (argc == 3 && !strcmp(argv[1], "sign"))
        printf("%d\n", sign(atoi(argv[2])));
    else
        return 2;
    return 0;
}
