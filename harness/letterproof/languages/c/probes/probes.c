/* The runtime of an instrumented C or C++ program. languages/events.py describes what it writes.

   Its system calls go by number, since the program may have an `open` or a `write` of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SITES = 20000, RELATIONS = 6, NONE = 5, MOST_LOGGED = 3, MOST_TEXTS = 12 };
#define LOG "../tmp/.probes"
#define TIMES "../tmp/.times"

static int log_file, mutant = -1, cases, is_traced;
static long fuel;

#define put(descriptor, ...) ({ \
    char line[99]; \
    syscall(SYS_write, descriptor, line, snprintf(line, sizeof line, __VA_ARGS__)); })

__attribute__((constructor(101))) static void start(void) {
    const char *setting = getenv("LETTERPROOF_PROBES"), *tracing = getenv("LETTERPROOF_TRACE");
    is_traced = tracing && *tracing;
    if (setting) {
        sscanf(setting, "%d %d %ld", &mutant, &cases, &fuel);
        log_file = syscall(SYS_openat, AT_FDCWD, LOG, O_WRONLY | O_CREAT | O_APPEND, 0644);
    }
}

/* The log */

static int last_read = -1, sites_used;
static double operands[2 * SITES];
static char is_compared[SITES], logged[SITES][2 * RELATIONS + 2]; /* since the last read */

static int is_logged(int site, int count, int most) {
    if (site >= sites_used) sites_used = site + 1;
    return logged[site][count] < most && ++logged[site][count];
}

int letterproof_test(int site, int outcome) {
    double left = operands[2 * site], right = operands[2 * site + 1], gap = left - right;
    int relation = gap < -1 ? 0 : gap < 0 ? 1 : gap == 0 ? 2 : gap <= 1 ? 3 : 4;
    int which = RELATIONS * outcome + (is_compared[site] && gap == gap ? relation : NONE);
    if (fuel && !--fuel) abort();
    if (is_logged(site, which, MOST_LOGGED))
        put(log_file, "%d %d %.17g %.17g\n", site, which, left, right);
    return outcome ^ (site == mutant && cases >> which & 1);
}

int letterproof_reach(int number) { return letterproof_test(number, 1); }

int letterproof_chosen(int edit) { return cases >> 2 * RELATIONS == edit; }

void letterproof_read(int number) {
    memset(logged, 0, sites_used * sizeof *logged);
    letterproof_reach(last_read = number);
}

void letterproof_number(int slot, double value) {
    operands[slot] = value;
    is_compared[slot / 2] = 1;
}

double letterproof_nudged(double value) {
    int is_fraction = value > -1e15 && value < 1e15 && value != (long long)value;
    return mutant < 0 && is_fraction ? value * (1 + cases * 1e-12) : value;
}

const char *letterproof_text(int slot, const char *text) {
    if (text && is_logged(slot / 2, 2 * RELATIONS + slot % 2, MOST_TEXTS)) {
        int length = 0;
        while (length < 60 && text[length] && text[length] != '\n') length++;
        put(log_file, "%d \"%.*s\n", slot, length, text);
    }
    return text;
}

/* Times and marks */

void letterproof_at(int slot) {
    static long long now, *times;
    if (!times) {
        int file = syscall(SYS_openat, AT_FDCWD, TIMES, O_RDWR | O_CREAT, 0644);
        syscall(SYS_ftruncate, file, SITES * sizeof now);
        times = mmap(NULL, SITES * sizeof now, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    times[0] = times[slot];
    times[slot] = ++now;
}

void letterproof_printing(int number) {
    int error = errno;
    if (is_traced && !fflush(stdout)) put(1, "\036\037%d\037", number);
    errno = error;
}

/* These stand in for the library's functions. Each is weak, so that a student's own wins. */
#define STAND_IN(type, name, parameters) \
    __attribute__((weak)) type our_##name parameters __asm__(#name); \
    type our_##name parameters

/* std::ios_base::sync_with_stdio(false) would give cout a buffer that a mark does not flush. */
STAND_IN(_Bool, _ZNSt8ios_base15sync_with_stdioEb, (_Bool wanted)) {
    _Bool (*real)(_Bool) = is_traced ? NULL : dlsym(RTLD_NEXT, "_ZNSt8ios_base15sync_with_stdioEb");
    return !real || real(wanted);
}

/* Logs a typed line that leaves no room in its buffer for the newline. */
STAND_IN(char *, fgets, (char *line, int size, FILE *stream)) {
    char *(*real)(char *, int, FILE *) = dlsym(RTLD_NEXT, "fgets");
    char *result = real(line, size, stream);
    int is_typed = last_read >= 0 && stream == stdin && !feof(stream);
    if (is_typed && !memchr(line, '\n', strnlen(line, size))) letterproof_text(2 * last_read, line);
    return result;
}
