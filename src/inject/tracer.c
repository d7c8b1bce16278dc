#include "inject/tracer.h"

#include "base/clock.h"
#include "base/text.h"
#include "inject/buffers.h"
#include "inject/callbacks.h"
#include "inject/graph_switch.h"
#include "inject/graphs.h"
#include "inject/identity.h"
#include "inject/records.h"
#include "inject/session.h"
#include "inject/status.h"
#include "inject/takeover.h"

/* Node tracing slows a replay by up to a third, so 2% of the time costs under one point. */
#define AUTO_WINDOW_NS (50 * NS_PER_MS)
#define AUTO_PPM 20000
#define LAUNCH_GRACE_NS (20 * NS_PER_MS)

static struct {
    struct control control;
    bool recording; /* As last accounted for. */
    bool ever_recorded;
    bool node_mode;
    bool follows_replays;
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
    status->node_mode = tracer.node_mode;
    status->elapsed_ns = now - tracer.started_ns;
    status->traced_ns = tracer.traced_ns;
    status->complete_until_ns = MAX(status->complete_until_ns, tracer.started_ns);
    status_publish();
}

static void set_launch_policy(enum launch_policy policy)
{
    if (!graph_switch_was_ever_on())
        policy = LAUNCH_BY_NODES;
    else if (policy != LAUNCH_WHOLE && !tracer.follows_replays) {
        callbacks_follow(CALLBACKS_REPLAYS, tracer.follows_replays = true);
        /* Launches that began before are unknown to the switch, and must end first. */
        if (tracer.started_ns)
            clock_sleep(LAUNCH_GRACE_NS);
    }
    graphs_set_policy(policy);
}

/* Returns NULL, or why the mode is node although another was asked for. */
static const char *apply_mode(void)
{
    static const enum launch_policy policies[GRAPH_MODE_COUNT] = {
        [GRAPH_MODE_GRAPH] = LAUNCH_WHOLE,
        [GRAPH_MODE_NODE] = LAUNCH_BY_NODES,
        [GRAPH_MODE_AUTO] = LAUNCH_SAMPLED,
    };
    enum graph_mode mode = tracer.control.graph_mode;
    bool recording = session_state() == SESSION_RECORDING;
    const char *obstacle = NULL;
    if (mode != GRAPH_MODE_NODE)
        obstacle = recording ? graph_switch_start() : graph_switch_obstacle();
    tracer.node_mode = mode == GRAPH_MODE_NODE || obstacle;
    if (recording)
        set_launch_policy(policies[mode]);
    return obstacle;
}

/* Returns as apply_mode() does. */
static const char *follow_control(void)
{
    if (!tracer.control.paused) {
        session_record();
    } else if (session_state() == SESSION_RECORDING) {
        set_launch_policy(LAUNCH_BY_NODES);
        session_rest();
    }
    if (session_state() == SESSION_UNATTACHED) {
        graph_switch_lose_sight();
        takeover_expect_unseen_capture();
    }
    return apply_mode();
}

static void acknowledge(const char *obstacle)
{
    bool failed = !tracer.control.paused && session_state() != SESSION_RECORDING;
    struct ledger_status *status = status_edit();
    status->control_number = tracer.control.number;
    status->control_failed = failed;
    string_copy(status->node_mode_reason, sizeof(status->node_mode_reason), obstacle);
    status_publish();
}

void tracer_start(const struct control *control, uint64_t seed)
{
    struct schedule auto_windows = schedule_make(AUTO_WINDOW_NS, AUTO_PPM, seed);
    graphs_init(&auto_windows);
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
    bool goes_on_by_nodes = control->graph_mode == GRAPH_MODE_NODE || graph_switch_obstacle();
    if (tracer.recording && tracer.node_mode && (control->paused || !goes_on_by_nodes)) {
        session_flush();
        records_nodes_end(control->paused);
    } else if (!control->paused && goes_on_by_nodes) {
        records_nodes_resume();
    }
    const char *obstacle = follow_control();
    account_for_time(clock_monotonic_ns());
    /* What was measured until now is in the totals by the time the user hears back. */
    if (control->paused)
        session_flush();
    acknowledge(obstacle);
    return true;
}

void tracer_check(void)
{
    session_check();
    if (tracer.recording == (session_state() == SESSION_RECORDING))
        return;
    /* Replays would go on asking for buffers, and a refusal crashes such a CUPTI. */
    if (buffers_usage().exhausted)
        set_launch_policy(LAUNCH_BY_NODES);
    account_for_time(clock_monotonic_ns());
}

void tracer_publish(void)
{
    uint64_t now = clock_monotonic_ns();
    session_flush();
    tracer_check();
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
