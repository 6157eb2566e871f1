/* Preloaded into a program: its dice, its clocks and its pauses. docs/dice.md has the rules. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
#define PATIENCE 10000 /* looks at the clock with no pause, after which it is a busy wait */
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define CALLER __builtin_return_address(0)
#define COUNT(array) (sizeof(array) / sizeof *(array))
/* For a name that the headers declare in ways that differ between systems. */
#define AS(symbol, head) head __asm__(symbol); head

static long long seed = -1, start, chance; /* `chance` is the seed, well mixed */
static int has_clock, skips, has_threads, minds_processes, is_timing;
static _Atomic long long moved, looks; /* nanoseconds; and a count since the last pause */
static long long pauses_and_reads;
static uintptr_t code_start = UINTPTR_MAX, code_end;

/* The program itself, as against the libraries that it uses */

static const char *symbols;
static size_t symbols_size;

static int find_program(struct dl_phdr_info *program, size_t size, void *unused)
{
    for (const ElfW(Phdr) *part = program->dlpi_phdr;
         part < program->dlpi_phdr + program->dlpi_phnum; part++) {
        uintptr_t at = program->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && at < code_start)
            code_start = at;
        if (part->p_type == PT_LOAD && at + part->p_memsz > code_end)
            code_end = at + part->p_memsz;
        for (ElfW(Dyn) *item = (void *)at; part->p_type == PT_DYNAMIC && item->d_tag; item++) {
            uintptr_t value = item->d_un.d_ptr;
            if (item->d_tag == DT_STRTAB)
                symbols = (char *)(value < program->dlpi_addr ? value + program->dlpi_addr : value);
            if (item->d_tag == DT_STRSZ)
                symbols_size = value;
        }
    }
    return 1;
}

static int uses(const char *name) { return !!memmem(symbols, symbols_size, name, strlen(name)); }
static int is_own(void *at) { return code_start <= (uintptr_t)at && (uintptr_t)at < code_end; }

__attribute__((constructor)) static void begin(void)
{
    const char *world = getenv("LETTERPROOF_WORLD");
    if (!world)
        return;
    sscanf(world, "%lld %lld %d %lld %d", &seed, &chance, &has_clock, &start, &skips);
    dl_iterate_phdr(find_program, NULL);
    has_threads = uses("pthread_create") || uses("_M_start_thread") || uses("thrd_create");
    minds_processes = uses("fork") || uses("kill") || uses("getppid") || uses("sigqueue");
    /* A C++ engine is compiled in, so it can be reached only through what it is seeded from. */
    if (!has_clock && !uses("srand") && !uses("localtime"))
        start = chance;
    if (seed >= 0) {
        REAL(srand48)(seed);
        srand(chance);
    }
}

/* Telling a seed that came from us from one that the program states */

static uint32_t given[32];
static unsigned given_count;

static long long give(long long value)
{
    for (size_t i = 0; i < COUNT(given) && i < given_count; i++)
        if (given[i] == (uint32_t)value)
            return value;
    given[given_count++ % COUNT(given)] = value;
    return value;
}

static int was_given(uint32_t value)
{
    size_t count = given_count < COUNT(given) ? given_count : COUNT(given);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            uint32_t a = given[i], b = given[j];
            uint32_t mixed[] = {a ^ b, a + b, a - b, a * b, a | b, a ^ b << 16, a + (b << 16)};
            if (value == a || value == a * 1000)
                return 1;
            for (size_t k = 0; k < COUNT(mixed); k++)
                if (i != j && value == mixed[k] && value > 0xffff)
                    return 1;
        }
    return value == chance;
}

/* Clocks */

static int is_calendar(clockid_t id) { return id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE; }

static struct timespec look(clockid_t id, int own)
{
    struct timespec now = {0};
    /* The kernel times a thread's waits, by deadlines that come from the steady clock. */
    int is_ours = is_calendar(id) ? own || has_clock : own && !has_threads;
    int is_pinned = is_ours && (seed >= 0 || (has_clock && is_calendar(id)));
    if (!is_pinned)
        syscall(SYS_clock_gettime, id, &now);
    else if (is_calendar(id))
        now.tv_sec = start;
    else
        now = (struct timespec){chance / SECOND, chance % SECOND};
    if (is_ours && (seed >= 0 || skips)) {
        is_timing = 1;
        long long more = now.tv_nsec + (++looks > PATIENCE ? moved += SECOND / 1000 : moved);
        now = (struct timespec){now.tv_sec + more / SECOND, more % SECOND};
    }
    if (own) {
        give(now.tv_sec);
        give(now.tv_sec * SECOND + now.tv_nsec);
    }
    return now;
}

time_t time(time_t *out)
{
    time_t now = look(CLOCK_REALTIME, is_own(CALLER)).tv_sec;
    return out ? *out = now : now;
}

AS("gettimeofday", int our_gettimeofday(struct timeval *out, void *zone))
{
    struct timespec now = look(CLOCK_REALTIME, is_own(CALLER));
    if (out)
        *out = (struct timeval){now.tv_sec, give(now.tv_nsec / 1000)};
    give(now.tv_sec * 1000000 + now.tv_nsec / 1000);
    return 0;
}

int clock_gettime(clockid_t id, struct timespec *out)
{
    if (!is_calendar(id) && (id < 0 || !is_own(CALLER)))
        return syscall(SYS_clock_gettime, id, out);
    *out = look(id, is_own(CALLER));
    if (is_own(CALLER))
        give(out->tv_nsec);
    return 0;
}

int timespec_get(struct timespec *out, int base)
{
    *out = look(CLOCK_REALTIME, is_own(CALLER));
    give(out->tv_nsec);
    return base;
}

clock_t clock(void)
{
    struct timespec now = look(CLOCK_PROCESS_CPUTIME_ID, is_own(CALLER));
    return give(now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / (SECOND / CLOCKS_PER_SEC));
}

static int64_t chrono_now(clockid_t id, int own)
{
    struct timespec now = look(id, own);
    int64_t count = now.tv_sec * SECOND + now.tv_nsec;
    if (own && seed >= 0 && !has_clock && start == chance && is_calendar(id))
        count -= start * SECOND - chance; /* so that every clock seeds an engine alike */
    give(count / 1000);
    give(count / 1000000);
    return give(count);
}

AS("_ZNSt6chrono3_V212system_clock3nowEv", int64_t system_now(void))
{
    return chrono_now(CLOCK_REALTIME, is_own(CALLER));
}

AS("_ZNSt6chrono3_V212steady_clock3nowEv", int64_t steady_now(void))
{
    return chrono_now(CLOCK_MONOTONIC, is_own(CALLER));
}

/* Pauses */

static int skipped(long long seconds, long long nanoseconds)
{
    if (seconds < 0 || nanoseconds < 0)
        return 0;
    pauses_and_reads++;
    if (is_timing && (skips || seed >= 0))
        moved += (seconds < SECOND ? seconds : SECOND) * SECOND + nanoseconds;
    if (seconds || nanoseconds)
        looks = 0;
    return skips;
}

unsigned sleep(unsigned seconds) { return skipped(seconds, 0) ? 0 : REAL(sleep)(seconds); }
int usleep(useconds_t length) { return skipped(0, length * 1000LL) ? 0 : REAL(usleep)(length); }

int nanosleep(const struct timespec *length, struct timespec *left)
{
    return skipped(length->tv_sec, length->tv_nsec) ? 0 : REAL(nanosleep)(length, left);
}

int thrd_sleep(const struct timespec *length, struct timespec *left)
{
    return nanosleep(length, left);
}

int clock_nanosleep(clockid_t id, int flags, const struct timespec *end, struct timespec *left)
{
    if (!(flags & TIMER_ABSTIME) || (seed < 0 && !skips))
        return skipped(end->tv_sec, end->tv_nsec) ? 0 : REAL(clock_nanosleep)(id, flags, end, left);
    struct timespec now = look(id, is_own(CALLER));
    long long wait = (end->tv_sec - now.tv_sec) * SECOND + end->tv_nsec - now.tv_nsec;
    return wait > 0 && nanosleep(&(struct timespec){wait / SECOND, wait % SECOND}, 0) ? errno : 0;
}

int select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *limit)
{
    if (!count && limit && skipped(limit->tv_sec, limit->tv_usec * 1000LL))
        return 0;
    return REAL(select)(count, in, out, odd, limit);
}

int poll(struct pollfd *files, nfds_t count, int limit)
{
    return !count && skipped(0, limit * 1000000LL) ? 0 : REAL(poll)(files, count, limit);
}

/* Dice */

ssize_t read(int file, void *out, size_t size)
{
    pauses_and_reads += file == STDIN_FILENO;
    return syscall(SYS_read, file, out, size);
}

/* Whether a person at a terminal would have taken a second since the last call. */
static int is_later(void)
{
    static long long last = -1;
    long long before = last;
    last = pauses_and_reads;
#ifdef __GLIBC__
    /* stdio reads without our `read`, but counts the bytes once it has a position. */
    int saved = errno;
    if (stdin->_offset < 0 && lseek(STDIN_FILENO, 0, SEEK_CUR) < 0)
        stdin->_offset = ++pauses_and_reads << 32;
    errno = saved;
    last = pauses_and_reads + stdin->_offset - (stdin->_IO_read_end - stdin->_IO_read_ptr);
#endif
    return last != before;
}

/* Seeding twice in one second repeats the numbers, as it really would. Later, they go on. */
void srand(unsigned value)
{
    static int32_t state[32], at_last_seeding[32], spare[32];
    static int is_ours;
    if (seed < 0 || !was_given(value)) {
        is_ours = 0;
        return REAL(srandom)(value);
    }
    if (value != chance || given_count)
        is_timing = moved != 0;
    int later = is_later();
    if (!is_ours)
        initstate(seed, (char *)state, sizeof state);
    initstate(1, (char *)spare, sizeof spare); /* makes `state` whole */
    if (later || !is_ours)
        memcpy(at_last_seeding, state, sizeof state);
    memcpy(state, at_last_seeding, sizeof state);
    setstate((char *)state);
    is_ours = 1;
}

void srandom(unsigned value) { srand(value); }

void srand48(long value)
{
    if (seed < 0 || !was_given(value))
        REAL(srand48)(value);
}

pid_t getpid(void)
{
    if (seed < 0 || !is_own(CALLER))
        return syscall(SYS_getpid);
    return give(minds_processes ? syscall(SYS_getpid) : 300 + chance % 32000);
}

/* The first is `chance`, so that an engine gets from the system what it would from a clock. */
static uint32_t from_system(void)
{
    static _Atomic uint64_t drawn;
    uint64_t turn = drawn++, x = (chance + (turn << 32)) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return give(turn ? x >> 32 : (uint64_t)chance);
}

#define DEVICE "_ZNSt13random_device9_M_getvalEv"
AS(DEVICE, uint32_t device_value(void *device))
{
    return seed < 0 ? ((uint32_t(*)(void *))dlsym(RTLD_NEXT, DEVICE))(device) : from_system();
}

static void fill(void *out, size_t size, void *caller)
{
    for (size_t done = 0; done < size; done += 4) {
        uint32_t value = 0;
        if (seed >= 0 && is_own(caller))
            value = from_system();
        else
            syscall(SYS_getrandom, &value, 4, 0);
        memcpy((char *)out + done, &value, size - done < 4 ? size - done : 4);
    }
}

AS("getrandom", ssize_t our_getrandom(void *out, size_t size, unsigned flags))
{
    if (seed < 0 || !is_own(CALLER))
        return syscall(SYS_getrandom, out, size, flags);
    return fill(out, size, CALLER), size;
}

int getentropy(void *out, size_t size) { return fill(out, size, CALLER), 0; }
void arc4random_buf(void *out, size_t size) { fill(out, size, CALLER); }

uint32_t arc4random(void)
{
    uint32_t value;
    return fill(&value, 4, CALLER), value;
}

uint32_t arc4random_uniform(uint32_t bound)
{
    uint32_t value;
    return fill(&value, 4, CALLER), bound ? value % bound : 0;
}
