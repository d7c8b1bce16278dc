#include "inject/waits.h"

#include "base/clock.h"
#include "inject/status.h"

static void time_wait(const CUpti_CallbackData *call, enum ledger_wait kind)
{
    /* 0 outside a wait: an exit comes without its entry if we subscribed in between. */
    static _Thread_local uint64_t entered_ns;
    if (call->callbackSite == CUPTI_API_ENTER) {
        entered_ns = clock_monotonic_ns();
    } else if (entered_ns) {
        ledger_writer_add_wait(ledger, kind, clock_monotonic_ns() - entered_ns);
        entered_ns = 0;
    }
}

void waits_on_context(const CUpti_CallbackData *call)
{
    time_wait(call, LEDGER_WAIT_CONTEXT);
}

void waits_on_stream(const CUpti_CallbackData *call)
{
    time_wait(call, LEDGER_WAIT_STREAM);
}

void waits_on_event(const CUpti_CallbackData *call)
{
    time_wait(call, LEDGER_WAIT_EVENT);
}

void waits_on_stream_event(const CUpti_CallbackData *call)
{
    time_wait(call, LEDGER_WAIT_STREAM_EVENT);
}
