#include "inject/detach.h"

#include "inject/callbacks.h"
#include "inject/captures.h"

#include <stdatomic.h>

#define FREQUENT_CALLS (CALLBACKS_LAUNCHES | CALLBACKS_REPLAYS)

static _Atomic enum detach_state state;

static bool advance(enum detach_state from, enum detach_state to)
{
    return atomic_compare_exchange_strong(&state, &from, to);
}

void detach_ask(void)
{
    callbacks_follow(FREQUENT_CALLS, true);
    atomic_store(&state, DETACH_ASKED);
}

enum detach_state detach_poll(bool withdraw)
{
    if (withdraw && advance(DETACH_ASKED, DETACH_IDLE))
        callbacks_follow(FREQUENT_CALLS, false);
    enum detach_state now = atomic_load(&state);
    if (now == DETACH_DONE)
        atomic_store(&state, DETACH_IDLE);
    return now;
}

void detach_if_asked(const CUpti_CallbackData *call)
{
    /* CUPTI frees GPU memory as it leaves, which could spoil a capture. */
    if (atomic_load_explicit(&state, memory_order_relaxed) != DETACH_ASKED ||
        call->callbackSite != CUPTI_API_EXIT || captures_are_open() ||
        !advance(DETACH_ASKED, DETACH_UNDER_WAY))
        return;
    cupti.cuptiFinalize();
    atomic_store(&state, DETACH_DONE);
}
