#include <cstdio>

int main(int argc, char **argv) {
    int n;
    if (argc > 1) {
        FILE *in = fopen(argv[1], "rb"), *out = fopen("copy.txt", "wb");
        while ((n = fgetc(in)) != EOF) fputc(n, out);
        return 3;
    }
    printf("Number: ");
    while (scanf("%d", &n) == 1) printf("Half is %.2f\nNumber: ", n / 2.0);
    printf("Bye\n");
    return 0;
}
