#include "sources/engine/uptime.h"

void uptime_add_check(struct uptime *uptime, uint64_t now_ns, bool is_up)
{
    uint64_t interval = now_ns - uptime->checked_ns;
    uptime->checked_ns = now_ns;
    if (uptime->doubtful_ns) {
        uptime->down_ns += uptime->doubtful_ns;
        uptime->down_events += !uptime->is_down;
        uptime->is_down = true;
        uptime->doubtful_ns = 0;
    }
    if (!uptime->has_started)
        uptime->startup_ns += interval;
    else if (is_up)
        uptime->up_ns += interval;
    else
        uptime->doubtful_ns = interval;
    uptime->has_started |= is_up;
    uptime->is_down &= !is_up;
}
