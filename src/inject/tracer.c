#include "inject/tracer.h"

#include "base/clock.h"
#include "base/text.h"
#include "inject/graph_trace.h"
#include "inject/graphs.h"
#include "inject/identity.h"
#include "inject/records.h"
#include "inject/replays.h"
#include "inject/session.h"
#include "inject/status.h"
#include "inject/takeover.h"

static struct {
    struct control control;
    bool recording; /* As last accounted for. */
    bool ever_recorded;
    bool attached_late;
    enum graph_mode mode; /* The one in force, which may not be the control's. */
    uint64_t started_ns;
    uint64_t accounted_ns;
    uint64_t traced_ns; /* Up to `accounted_ns`. */
} tracer;

static enum ledger_tracing tracing_state(void)
{
    if (!tracer.ever_recorded)
        return LEDGER_TRACING_NEVER;
    if (session_state() == SESSION_BROKEN)
        return LEDGER_TRACING_BROKEN;
    return tracer.recording ? LEDGER_TRACING_ON : LEDGER_TRACING_RESTING;
}

static void account_for_time(uint64_t now)
{
    if (tracer.recording)
        tracer.traced_ns += now - tracer.accounted_ns;
    tracer.accounted_ns = now;
    tracer.recording = session_state() == SESSION_RECORDING;
    tracer.ever_recorded |= tracer.recording;

    struct ledger_status *status = status_edit();
    status->has_cuda = true;
    status->leaked_bytes = records_leaked_bytes();
    status->tracing = tracing_state();
    status->node_mode = tracer.mode == GRAPH_MODE_NODE;
    status->elapsed_ns = now - tracer.started_ns;
    status->traced_ns = tracer.traced_ns;
    status->complete_until_ns = MAX(status->complete_until_ns, tracer.started_ns);
    status_publish();
}

/* Returns NULL, or why the process cannot have the mode. */
static const char *take_mode(enum graph_mode mode)
{
    if (graph_trace_was_started() && mode != GRAPH_MODE_GRAPH)
        return "it has traced graphs as a whole, and going back to their nodes makes CUPTI leak "
               "GPU memory until the process crashes. Start the run in that mode instead.";
    if (tracer.attached_late && mode != GRAPH_MODE_NODE)
        return "it may have made graphs before CUPTI was attached, and those can only be traced "
               "by their nodes";
    if (mode != GRAPH_MODE_GRAPH)
        return NULL;
    return session_state() == SESSION_RECORDING ? graph_trace_start() : graph_trace_obstacle();
}

/* Returns as take_mode() does. */
static const char *follow_control(void)
{
    if (!tracer.control.paused) {
        session_record(tracer.attached_late);
    } else if (session_state() == SESSION_RECORDING) {
        session_flush(); /* Records are judged by the latest pause alone. */
        graphs_gather_replays(false);
        records_pause(true);
        session_rest();
    }
    if (session_state() == SESSION_UNATTACHED) {
        tracer.attached_late = true;
        takeover_expect_unseen_capture();
    }

    const char *obstacle = take_mode(tracer.control.graph_mode);
    if (!obstacle)
        tracer.mode = tracer.control.graph_mode;
    else if (tracer.mode == GRAPH_MODE_GRAPH && !graph_trace_was_started())
        tracer.mode = GRAPH_MODE_NODE;
    if (session_state() == SESSION_RECORDING) {
        graphs_gather_replays(tracer.mode == GRAPH_MODE_AUTO);
        records_pause(false);
    }
    return obstacle;
}

static void acknowledge(const char *obstacle)
{
    bool failed = !tracer.control.paused && session_state() != SESSION_RECORDING;
    struct ledger_status *status = status_edit();
    status->control_number = tracer.control.number;
    status->control_failed = failed;
    string_copy(status->mode_obstacle, sizeof(status->mode_obstacle), obstacle);
    status_publish();
}

void tracer_start(const struct control *control)
{
    records_start();

    tracer.control = *control;
    const char *obstacle = follow_control();
    if (obstacle && session_state() == SESSION_RECORDING)
        status_notice("graphs are traced in node mode in this process, because %s", obstacle);
    account_for_time(tracer.started_ns = clock_monotonic_ns());
    acknowledge(obstacle);
}

bool tracer_obey(const struct control *control)
{
    if (control->number == tracer.control.number)
        return false;
    tracer.control = *control;
    const char *obstacle = follow_control();
    account_for_time(clock_monotonic_ns());
    /* What was measured until now is in the totals by the time the user hears back. */
    if (control->paused)
        session_flush();
    acknowledge(obstacle);
    return true;
}

static void notice_breakdown(void)
{
    if (tracer.recording == (session_state() == SESSION_RECORDING))
        return;
    graphs_gather_replays(false);
    account_for_time(clock_monotonic_ns());
}

void tracer_check(void)
{
    if (replays_are_crowded())
        session_flush();
    else
        session_check();
    notice_breakdown();
}

void tracer_publish(void)
{
    uint64_t now = clock_monotonic_ns();
    session_flush();
    notice_breakdown();
    account_for_time(MAX(now, tracer.accounted_ns));
    if (!tracer.recording)
        identity_look_for_contexts();
}

bool tracer_finish(void)
{
    uint64_t now = clock_monotonic_ns();
    bool flushed = session_finish();
    account_for_time(now);
    return flushed;
}
