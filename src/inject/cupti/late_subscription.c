#include "inject/cupti/late_subscription.h"

#include "base/clock.h"
#include "inject/core/errand.h"
#include "inject/core/worker.h"

#include <stdlib.h>
#include <string.h>

/* It also lets the threads settle that CUPTI's start has held up. */
#define PATIENCE_NS (100 * NS_PER_MS)
/* More than the subscription allocates, and less than malloc() maps apart or gives back. */
#define WARM_BYTES ((size_t)32 << 10)

static const struct call_table *calls;
static CUptiResult result;

/* The moment lasts for one allocation, which must not have to wait for the kernel. */
static void subscribe(void)
{
    void *memory = malloc(WARM_BYTES);
    if (memory)
        explicit_bzero(memory, WARM_BYTES);
    free(memory);
    result = callbacks_subscribe(calls);
}

CUptiResult late_subscribe(const struct call_table *table)
{
    /* The first call starts CUPTI, which can block for long. This one changes nothing else. */
    size_t limit, size = sizeof(limit);
    cupti.cuptiActivityGetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, &size, &limit);
    worker_renew_exit_handler(); /* To run before CUPTI's own. */
    calls = table;
    errand_run(subscribe, PATIENCE_NS);
    return result;
}
