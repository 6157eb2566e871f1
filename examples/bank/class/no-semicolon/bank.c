#include <stdio.h>

int main(void)
{
    int pin = 0, tries = 0, choice = 0, amount, balance = 100, left_today = 500;
    while (pin != 2580) {
        if (tries++ == 3) {
            puts("Your card is kept.");
            return 0;
        }
        printf("PIN: ");
        scanf("%d", &pin);
        if (pin != 2580)
            puts("Wrong PIN.");
    }
    while (choice != 4) {
        printf("\n1. Balance\n2. Pay in\n3. Take out\n4. Quit\nChoice: ");
        scanf("%d", &choice);
        switch (choice) {
        case 1:
            printf("You have $%d.\n", balance);
            break;
        case 2:
        case 3:
            printf("Amount: ");
            scanf("%d", &amount);
            if (amount < 1) {
                puts("The amount must be positive.");
            } else if (choice == 2) {
                balance += amount
                printf("Paid in $%d.\n", amount);
            } else if (balance < amount) {
                puts("Not enough money.");
            } else if (left_today < amount) {
                puts("That is over your daily limit.");
            } else {
                balance -= amount;
                left_today -= amount;
                printf("Here is $%d.\n", amount);
            }
            break;
        case 4:
            puts("Goodbye.");
            break;
        default:
            puts("No such choice.");
        }
    }
    return 0;
}
