#include "inject/takeover.h"

#include "inject/callbacks.h"

#include <stdatomic.h>

#define KERNELS_PER_BUFFER (BUFFER_SIZE / sizeof(CUpti_ActivityKernel9))

static _Atomic uint64_t launches;
static _Atomic int open_captures; /* A launch that is captured runs nothing. */

void takeover_on_launch(const CUpti_CallbackData *call)
{
    if (call_succeeded(call) && atomic_load(&open_captures) <= 0)
        atomic_fetch_add(&launches, 1);
}

void takeover_on_begin_capture(const CUpti_CallbackData *call)
{
    if (call_succeeded(call))
        atomic_fetch_add(&open_captures, 1);
}

void takeover_on_end_capture(const CUpti_CallbackData *call)
{
    if (call->callbackSite == CUPTI_API_EXIT && atomic_fetch_sub(&open_captures, 1) <= 0)
        atomic_fetch_add(&open_captures, 1);
}

bool takeover_detected(const struct buffer_usage *usage)
{
    static uint64_t known_requests, unanswered;
    static bool counting;

    bool quiet = usage->requests == known_requests;
    known_requests = usage->requests;
    if (quiet != counting) {
        counting = quiet;
        callbacks_follow(CALLBACKS_LAUNCHES, counting);
        atomic_store(&launches, 0);
        unanswered = 0;
    }
    /* Judged one flush late, so that a launch's request for a buffer has surely been seen. */
    bool taken = unanswered > usage->lent * KERNELS_PER_BUFFER;
    unanswered = atomic_load(&launches);
    return taken || usage->saw_foreign;
}
