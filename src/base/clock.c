#include "base/clock.h"

#include "base/cancellation.h"

#include <errno.h>

#define READING_NS_MAX (100 * NS_PER_US)
#define READINGS_MAX 8

static uint64_t steady_origin_ns; /* 0: the clock is not held steady. */

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_unix_ns(void)
{
    return steady_origin_ns ? steady_origin_ns + clock_monotonic_ns() : read_clock(CLOCK_REALTIME);
}

/* The wall time at which the monotonic clock was 0. Being preempted would look like a step. */
static uint64_t wall_origin_ns(void)
{
    for (int readings = 1;; readings++) {
        uint64_t before = clock_monotonic_ns(), wall = read_clock(CLOCK_REALTIME);
        uint64_t took = clock_monotonic_ns() - before;
        if (took < READING_NS_MAX || readings == READINGS_MAX)
            return wall - (before + took / 2);
    }
}

uint64_t clock_hold_steady(void)
{
    steady_origin_ns = wall_origin_ns();
    return clock_unix_ns();
}

int64_t clock_wall_lead_ns(void)
{
    return steady_origin_ns ? (int64_t)(wall_origin_ns() - steady_origin_ns) : 0;
}

struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

struct timeval clock_timeval(uint64_t ns)
{
    return (struct timeval){ (time_t)(ns / NS_PER_S), (suseconds_t)(ns % NS_PER_S / NS_PER_US) };
}

int clock_ms_until(uint64_t deadline_ns)
{
    uint64_t now = clock_monotonic_ns();
    return now < deadline_ns ? (int)((deadline_ns - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

void clock_sleep(uint64_t ns)
{
    DEFER_CANCELLATION;
    struct timespec left = clock_timespec(ns);
    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

/* As pthread_getcpuclockid() makes the clock, which must not be given a thread that has ended. */
uint64_t clock_thread_cpu_ns(uint32_t thread)
{
    struct timespec time = { 0 };
    clock_gettime((clockid_t)(~thread << 3 | 6), &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}
