#include "inject/core/tracer.h"

#include "base/clock.h"
#include "base/text.h"
#include "inject/core/status.h"
#include "inject/core/worker.h"

static struct {
    const struct backend *backend;
    const struct backend *exact;
    struct control control;
    bool recording; /* As last accounted for. */
    bool ever_recorded;
    uint64_t started_ns;
    uint64_t accounted_ns;
    uint64_t traced_ns; /* Up to `accounted_ns`. */
} tracer;

bool tracer_is_recording(void)
{
    return tracer.backend->state() == BACKEND_RECORDING;
}

bool tracer_is_attached(void)
{
    return tracer_is_recording() || tracer.backend->state() == BACKEND_PAUSED;
}

static enum ledger_tracing tracing_state(void)
{
    if (!tracer.ever_recorded)
        return LEDGER_TRACING_NEVER;
    if (tracer.backend->state() == BACKEND_BROKEN)
        return LEDGER_TRACING_BROKEN;
    return tracer.recording ? LEDGER_TRACING_ON : LEDGER_TRACING_PAUSED;
}

static void account_for_time(uint64_t now)
{
    if (tracer.recording)
        tracer.traced_ns += now - tracer.accounted_ns;
    tracer.accounted_ns = now;
    tracer.recording = tracer_is_recording();
    tracer.ever_recorded |= tracer.recording;

    struct ledger_status *status = status_edit();
    status->has_cuda = true;
    tracer.backend->describe(status);
    status->tracing = tracing_state();
    status->elapsed_ns = now - tracer.started_ns;
    status->traced_ns = tracer.traced_ns;
    status->complete_until_ns = MAX(status->complete_until_ns, tracer.started_ns);
    status_publish();
}

static void acknowledge(const char *obstacle)
{
    bool failed = !tracer.control.paused && !tracer_is_recording();
    struct ledger_status *status = status_edit();
    status->control_number = tracer.control.number;
    status->control_failed = failed;
    string_copy(status->mode_obstacle, sizeof(status->mode_obstacle), obstacle);
    status_publish();
}

/* The one stops before the other starts, so that nothing counts twice. */
static const char *hand_over(const struct control *control)
{
    const struct backend *light = tracer.backend;
    if (control->paused) /* Only the resumption can show whether the other works. */
        return NULL;
    light->follow(&(struct control){ .paused = true });
    account_for_time(clock_monotonic_ns());
    tracer.exact->start(true);
    tracer.exact->follow(control);
    if (tracer.exact->state() != BACKEND_RECORDING)
        return "it cannot use CUPTI; `errors` in /signals says why";
    light->finish();
    account_for_time(clock_monotonic_ns());
    tracer.backend = tracer.exact;
    return NULL;
}

/* Returns NULL, or why the process cannot have the mode. */
static const char *follow(const struct control *control)
{
    const char *obstacle = NULL;
    struct control possible = *control;
    if (tracer.backend == tracer.exact && control->graph_mode == GRAPH_MODE_LIGHT) {
        obstacle = "CUPTI cannot leave a process. Start the run with --light instead.";
        possible.graph_mode = GRAPH_MODE_NODE;
    } else if (tracer.backend != tracer.exact && control->graph_mode != GRAPH_MODE_LIGHT) {
        obstacle = control->graph_mode == GRAPH_MODE_NODE
                       ? hand_over(control)
                       : "it may have made graphs in light mode, and CUPTI can only trace those by "
                         "their nodes. Use `graphsignal mode node`.";
    }
    const char *own_obstacle = tracer.backend->follow(&possible);
    return obstacle ? obstacle : own_obstacle;
}

void tracer_start(const struct backend *light, const struct backend *exact,
                  const struct control *control)
{
    tracer.backend = control->graph_mode == GRAPH_MODE_LIGHT ? light : exact;
    tracer.exact = exact;
    tracer.control = *control;
    tracer.backend->start(false);
    const char *obstacle = follow(control);
    if (obstacle && tracer_is_recording())
        status_notice("graphs are traced in node mode in this process, because %s", obstacle);
    account_for_time(tracer.started_ns = clock_monotonic_ns());
    acknowledge(obstacle);
}

bool tracer_obey(const struct control *control)
{
    if (control->number == tracer.control.number)
        return false;
    tracer.control = *control;
    const char *obstacle = follow(control);
    account_for_time(clock_monotonic_ns());
    /* What was measured until now is in the totals by the time the user hears back. */
    if (control->paused)
        tracer.backend->flush();
    if (!worker_is_finishing()) /* An exit cuts a late attachment short, which is no failure. */
        acknowledge(obstacle);
    return true;
}

static void notice_breakdown(void)
{
    if (tracer.recording != tracer_is_recording())
        account_for_time(clock_monotonic_ns());
}

void tracer_check(void)
{
    tracer.backend->check();
    notice_breakdown();
}

void tracer_publish(void)
{
    uint64_t now = clock_monotonic_ns();
    tracer.backend->flush();
    notice_breakdown();
    account_for_time(MAX(now, tracer.accounted_ns));
}

bool tracer_finish(void)
{
    uint64_t now = clock_monotonic_ns();
    bool flushed = tracer.backend->finish();
    account_for_time(now);
    return flushed;
}
