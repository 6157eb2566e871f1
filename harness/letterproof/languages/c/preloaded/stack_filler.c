/* Preloaded, it fills the stack before main, as MALLOC_PERTURB_ fills the heap. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

typedef int Main(int, char **, char **);
typedef int Start(Main *, int, char **, void *, void *, void *, void *);

static Main *real_main;
static char byte;

static void fill(void) {
    /* Static, so that this function has no frame of its own to spoil. */
    static volatile char *at, *end;
    at = __builtin_frame_address(0);
    for (end = at - 65536; at > end;) *--at = byte;
}

static int filling_main(int count, char **words, char **variables) {
    fill();
    return real_main(count, words, variables);
}

int __libc_start_main(Main *main, int count, char **words, void *a, void *b, void *c, void *d) {
    const char *perturb = getenv("MALLOC_PERTURB_");
    Start *start = (Start *)dlsym(RTLD_NEXT, "__libc_start_main");
    byte = perturb ? ~atoi(perturb) : 0;
    real_main = main;
    return start(filling_main, count, words, a, b, c, d);
}
