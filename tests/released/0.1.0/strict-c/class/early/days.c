#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "greeting.h"

int main(void) {
    printf(GREETING);
    return 0;
}
