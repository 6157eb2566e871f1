/* A struct and helpers; reads whole lines with fgets and strtol. */
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int body, head, legs, antennae, eyes, tail;
} Cootie;

static int ask(void)
{
    char line[128];
    long number;

    for (;;) {
        fputs("Input dice roll: ", stdout);
        fflush(stdout);
        if (fgets(line, sizeof line, stdin) == NULL)
            exit(EXIT_FAILURE);
        number = strtol(line, NULL, 10);
        if (1 <= number && number <= 6)
            return (int)number;
        puts("Roll must be between 1 and 6.");
    }
}

static int grow(int *count, int most)
{
    if (*count == most)
        return 0;
    ++*count;
    return 1;
}

static int add(Cootie *c, int roll)
{
    switch (roll) {
    case 1: return grow(&c->body, 1);
    case 2: return c->body && grow(&c->head, 1);
    case 3: return c->body && grow(&c->legs, 6);
    case 4: return c->head && grow(&c->antennae, 2);
    case 5: return c->head && grow(&c->eyes, 2);
    default: return c->body && grow(&c->tail, 1);
    }
}

static void print_segment(int legs)
{
    printf("%s[ ]%s\n", legs >= 1 ? "- " : "  ", legs >= 2 ? " -" : "");
}

static void print_cootie(const Cootie *c)
{
    if (c->antennae)
        printf("%.*s\n", 1 + 2 * c->antennae, "  ! !");
    if (c->head)
        printf(" (%-3.*s)\n", 2 * c->eyes, "o o");
    print_segment(c->legs);
    print_segment(c->legs - 2);
    print_segment(c->legs - 4);
    if (c->tail)
        printf("%4c\n", 'T');
}

int main(void)
{
    Cootie c = {0, 0, 0, 0, 0, 0};
    unsigned long turns;

    for (turns = 0; c.legs + c.antennae + c.eyes + c.tail < 11; turns++) {
        if (add(&c, ask()))
            print_cootie(&c);
        else
            puts(" Can't add a part.");
    }
    printf("Congratulations you have completed your cootie!\n"
           "It took you %lu turns to finish your cootie.\n", turns);
    return EXIT_SUCCESS;
}
