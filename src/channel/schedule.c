#include "channel/schedule.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"

#include <stdlib.h>

static uint64_t from_variable(const char *variable, uint64_t otherwise_ns)
{
    const char *text = getenv(variable);
    uint64_t ms;
    return text && string_to_u64(text, SCHEDULE_LONGEST_MS, &ms) == 0 && ms ? ms * NS_PER_MS
                                                                            : otherwise_ns;
}

struct schedule schedule_make(uint64_t window_ns, uint32_t ppm, uint64_t seed)
{
    window_ns = from_variable(VARIABLE_WINDOW, window_ns);
    uint64_t period_ns = from_variable(VARIABLE_PERIOD, window_ns * 1000000 / ppm);
    return (struct schedule){ window_ns, MAX(period_ns, window_ns), seed };
}

bool schedule_is_open(const struct schedule *schedule, uint64_t now_ns)
{
    uint64_t period = now_ns / schedule->period_ns, begins = period * schedule->period_ns;
    uint64_t slack = schedule->period_ns - schedule->window_ns;
    uint64_t opens = begins + hash_u64(schedule->seed + period) % (slack + 1);
    return now_ns >= opens && now_ns < opens + schedule->window_ns;
}
