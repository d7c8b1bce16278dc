/*
 * schedule.h: when the short windows of auto mode are open.
 *
 * Each period has one window, at a random place, so that it cannot fall into step with the
 * workload. The place follows from the clock and the run's seed alone: all processes open theirs
 * together without a word, which matters because one traced rank slows all its peers.
 */
#ifndef CHANNEL_SCHEDULE_H
#define CHANNEL_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#define VARIABLE_WINDOW "GRAPHSIGNAL_WINDOW_MS"
#define VARIABLE_PERIOD "GRAPHSIGNAL_PERIOD_MS"
#define SCHEDULE_LONGEST_MS 3600000

struct schedule {
    uint64_t window_ns;
    uint64_t period_ns;
    uint64_t seed;
};

/* Open for `ppm` millionths of the time. The two variables replace the window and the period. */
struct schedule schedule_make(uint64_t window_ns, uint32_t ppm, uint64_t seed);
/* The time is monotonic. */
bool schedule_is_open(const struct schedule *schedule, uint64_t now_ns);

#endif
