/* glibc's tmpfile ignores TMPDIR, and under Landlock /tmp is out of reach. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

FILE *tmpfile(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    int file = mkstemp(path);
    return file < 0 || unlink(path) ? NULL : fdopen(file, "w+b");
}

FILE *tmpfile64(void) __attribute__((alias("tmpfile")));
