#include "inject/waits.h"

#include "base/clock.h"
#include "inject/own_work.h"
#include "inject/status.h"
#include "inject/timeline.h"

#include <stdatomic.h>

static _Atomic bool measuring;

static _Thread_local struct {
    uint64_t entered_ns; /* 0 outside a wait that is measured. */
    int ticket;
} current;

void waits_measure(bool on)
{
    atomic_store(&measuring, on);
}

static void end_wait(enum ledger_wait kind)
{
    uint64_t nanoseconds = clock_monotonic_ns() - current.entered_ns;
    ledger_writer_close_wait(ledger, current.ticket);
    ledger_writer_add_wait(ledger, kind, nanoseconds);
    timeline_add_host_event(LEDGER_NO_ROW, kind, nanoseconds);
    current.entered_ns = 0;
}

static void time_wait(const CUpti_CallbackData *call, enum ledger_wait kind)
{
    if (call->callbackSite != CUPTI_API_ENTER) {
        if (current.entered_ns)
            end_wait(kind);
    } else if (!current.entered_ns && atomic_load(&measuring) && !own_work_has_thread()) {
        current.entered_ns = clock_monotonic_ns();
        current.ticket = ledger_writer_open_wait(ledger, kind, current.entered_ns);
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
