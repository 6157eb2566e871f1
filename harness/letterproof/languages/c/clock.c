/* Preloaded into a program, so that the time of day stands still. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct day_time { time_t seconds; long microseconds; };

time_t time(time_t *out)
{
    if (out)
        *out = PINNED;
    return PINNED;
}

int pinned_gettimeofday(struct day_time *out, void *zone) __asm__("gettimeofday");
int pinned_gettimeofday(struct day_time *out, void *zone)
{
    if (out)
        *out = (struct day_time){PINNED, 0};
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *out)
{
    if (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE)
        return syscall(SYS_clock_gettime, clock, out);
    *out = (struct timespec){PINNED, 0};
    return 0;
}

int timespec_get(struct timespec *out, int base)
{
    *out = (struct timespec){PINNED, 0};
    return base;
}
