#include "inject/core/errand.h"

#include "base/cancellation.h"
#include "base/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

#define POLL_NS NS_PER_MS

static void (*_Atomic waiting)(void);
static _Atomic bool is_done;

void errand_offer(void)
{
    void (*function)(void) = waiting ? atomic_exchange(&waiting, NULL) : NULL;
    if (!function)
        return;
    DEFER_CANCELLATION;
    int saved_errno = errno;
    function();
    errno = saved_errno;
    is_done = true;
}

void errand_run(void (*function)(void), uint64_t patience_ns)
{
    uint64_t deadline_ns = clock_monotonic_ns() + patience_ns;
    is_done = false;
    waiting = function;
    while (!is_done) {
        clock_sleep(POLL_NS);
        if (clock_monotonic_ns() >= deadline_ns)
            errand_offer();
    }
}
