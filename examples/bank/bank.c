/* A cash machine: a PIN, and then a menu. */
#include <stdio.h>

#define PIN 2580
#define MOST_TRIES 3
#define DAILY_LIMIT 500

static int ask(const char *prompt)
{
    int number = 0;
    printf("%s: ", prompt);
    scanf("%d", &number);
    return number;
}

static int log_in(void)
{
    int tries;
    for (tries = 0; tries < MOST_TRIES; tries++) {
        if (ask("PIN") == PIN)
            return 1;
        printf("Wrong PIN.\n");
    }
    printf("Your card is kept.\n");
    return 0;
}

int main(void)
{
    int balance = 100, taken = 0, choice, amount;
    if (!log_in())
        return 0;
    do {
        printf("\n1. Balance\n2. Pay in\n3. Take out\n4. Quit\n");
        choice = ask("Choice");
        if (choice == 1) {
            printf("You have $%d.\n", balance);
        } else if (choice == 2 || choice == 3) {
            amount = ask("Amount");
            if (amount <= 0) {
                printf("The amount must be positive.\n");
            } else if (choice == 2) {
                balance += amount;
                printf("Paid in $%d.\n", amount);
            } else if (amount > balance) {
                printf("Not enough money.\n");
            } else if (taken + amount > DAILY_LIMIT) {
                printf("That is over your daily limit.\n");
            } else {
                balance -= amount;
                taken += amount;
                printf("Here is $%d.\n", amount);
            }
        } else if (choice != 4) {
            printf("No such choice.\n");
        }
    } while (choice != 4);
    printf("Goodbye.\n");
    return 0;
}
