/* Sum to 15 for two players, as the handout describes it. */
#include <stdio.h>
#include <string.h>

static const int LINES[8][3] = {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6},
                                {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}};

struct game {
    int owner[9], number[9], used[10], moves;
};

static void draw(const struct game *game) {
    for (int i = 0; i < 9; i++) {
        if (game->owner[i])
            printf(game->owner[i] == 1 ? "[%d] " : "(%d) ", game->number[i]);
        else
            printf(" .  ");
        if (i % 3 == 2) printf("  %d %d %d\n", i - 2, i - 1, i);
    }
}

static int announce_win(const struct game *game, int player, int need_three) {
    for (int line = 0; line < 8; line++) {
        int own[3], count = 0, sum = 0;
        for (int i = 0; i < 3; i++) {
            int square = LINES[line][i];
            if (game->owner[square] == player) sum += own[count++] = game->number[square];
        }
        if (sum != 15 || (need_three && count < 3)) continue;
        printf("Player %d wins: %d", player, own[0]);
        for (int i = 1; i < count; i++) printf(" + %d", own[i]);
        puts(" = 15.");
        return 1;
    }
    return 0;
}

/* Asks until the entry is a move or a reset. Returns 0 at the end of input. */
static int take_turn(struct game *game, int player) {
    char line[128], first[128], second[128], third[128];
    while (printf("Player %d: ", player), fgets(line, sizeof line, stdin)) {
        int words = sscanf(line, "%s %s %s", first, second, third);
        if (words == 1 && !strcmp(first, "reset")) {
            memset(game, 0, sizeof *game);
            puts("New game.");
            return 1;
        }
        int square = words == 2 && !first[1] ? first[0] - '0' : -1;
        int number = words == 2 && !second[1] ? second[0] - '0' : -1;
        if (square < 0 || square > 8 || number < 1 || number > 9) {
            puts("A move is a square from 0 to 8 and a number from 1 to 9.");
        } else if (game->owner[square]) {
            printf("Square %d is taken.\n", square);
        } else if (game->used[number]) {
            printf("Number %d is used.\n", number);
        } else {
            game->owner[square] = player;
            game->number[square] = number;
            game->used[number] = 1;
            game->moves++;
            return 1;
        }
    }
    return 0;
}

int main(int argc, char **argv) {
    int need_three = argc > 2 && !strcmp(argv[2], "--need-three");
    struct game game = {0};
    puts("Sum to 15. Type a square and a number, such as \"4 9\", or \"reset\".");
    draw(&game);
    while (game.moves < 9) {
        int player = game.moves % 2 + 1;
        printf("Free numbers:");
        for (int number = 1; number <= 9; number++)
            if (!game.used[number]) printf(" %d", number);
        puts("");
        if (!take_turn(&game, player)) return 1;
        draw(&game);
        if (announce_win(&game, player, need_three)) return 0;
    }
    puts("It is a draw.");
    return 0;
}
