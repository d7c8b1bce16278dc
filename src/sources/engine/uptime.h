/* uptime.h: turns the results of health checks into times. */
#ifndef SOURCES_ENGINE_UPTIME_H
#define SOURCES_ENGINE_UPTIME_H

#include <stdbool.h>
#include <stdint.h>

/* Start from { 0 }, with `checked_ns` at the engine's start. */
struct uptime {
    uint64_t checked_ns;
    uint64_t startup_ns;
    uint64_t up_ns;
    uint64_t down_ns;
    uint64_t down_events;
    uint64_t doubtful_ns; /* Ended by a failure, which may be only the engine shutting down. */
    bool has_started;
    bool is_down;
};

void uptime_add_check(struct uptime *uptime, uint64_t now_ns, bool is_up);

#endif
