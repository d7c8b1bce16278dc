#include "inject/graph_switch.h"

#include "base/clock.h"
#include "base/thread.h"
#include "inject/cupti_api.h"

/* Another thread's launch can block on a full queue. A window is not worth waiting for that. */
#define LAUNCH_PATIENCE_NS NS_PER_MS
#define RETRY_NS (20 * NS_PER_MS)
/* An instantiation must switch. It gives up waiting in case the GPU is waiting for its thread. */
#define INSTANTIATION_PATIENCE_NS (2 * NS_PER_S)

/* CUPTI is called under this lock, which only threads that hold none of the driver's ever take. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t calls_ended;
    bool ever_on;
    bool on;
    bool out_of_sight;
    int untraced_graphs; /* Those that live and were instantiated with it off. */
    int instantiations;  /* Under way. */
    int calls;           /* Launches and updates under way. */
    uint64_t retry_at_ns;
} gate = { .lock = PTHREAD_MUTEX_INITIALIZER };

static _Thread_local bool in_instantiation, in_call;

void graph_switch_init(void)
{
    condition_init(&gate.calls_ended);
}

void graph_switch_lose_sight(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.out_of_sight = true;
    pthread_mutex_unlock(&gate.lock);
}

static void turn(bool on)
{
    if (on == gate.on || (on && gate.untraced_graphs))
        return;
    if ((on ? cupti.cuptiActivityEnable
            : cupti.cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_GRAPH_TRACE) == CUPTI_SUCCESS)
        gate.on = on;
    gate.ever_on |= gate.on;
}

static const char *obstacle(void)
{
    if (gate.ever_on)
        return NULL;
    if (gate.out_of_sight)
        return "it may have made graphs before CUPTI was attached, and tracing such a graph as a "
               "whole crashes the process";
    if (gate.untraced_graphs || gate.instantiations)
        return "it has graphs that were made in node mode, and tracing such a graph as a whole "
               "crashes the process";
    return NULL;
}

const char *graph_switch_obstacle(void)
{
    pthread_mutex_lock(&gate.lock);
    const char *reason = obstacle();
    pthread_mutex_unlock(&gate.lock);
    return reason;
}

const char *graph_switch_start(void)
{
    pthread_mutex_lock(&gate.lock);
    const char *reason = obstacle();
    if (!reason && !gate.ever_on)
        turn(true);
    if (!reason && !gate.ever_on)
        reason = "its CUPTI refuses to trace graphs as a whole";
    pthread_mutex_unlock(&gate.lock);
    return reason;
}

bool graph_switch_was_ever_on(void)
{
    pthread_mutex_lock(&gate.lock);
    bool ever_on = gate.ever_on;
    pthread_mutex_unlock(&gate.lock);
    return ever_on;
}

/* Waits until no call is under way, or another thread has made the switch. */
static void await_quiet(bool want_on, uint64_t patience_ns)
{
    uint64_t deadline = clock_monotonic_ns() + patience_ns;
    while (gate.calls && gate.on != want_on &&
           condition_wait_until(&gate.calls_ended, &gate.lock, deadline))
        continue;
}

void graph_switch_enter_instantiation(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.instantiations += !in_instantiation;
    in_instantiation = true;
    if (gate.ever_on && !gate.on) {
        await_quiet(true, INSTANTIATION_PATIENCE_NS);
        turn(true);
        gate.untraced_graphs += !gate.on; /* If CUPTI refused, it must now stay off. */
    }
    pthread_mutex_unlock(&gate.lock);
}

void graph_switch_leave_instantiation(bool made_graph)
{
    pthread_mutex_lock(&gate.lock);
    gate.instantiations -= in_instantiation;
    in_instantiation = false;
    gate.untraced_graphs += made_graph && !gate.ever_on;
    pthread_mutex_unlock(&gate.lock);
}

void graph_switch_note_destruction(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.untraced_graphs -= !gate.ever_on && gate.untraced_graphs > 0;
    pthread_mutex_unlock(&gate.lock);
}

static void enter_call(void)
{
    gate.calls += !in_call;
    in_call = true;
}

bool graph_switch_enter_launch(bool want_on)
{
    pthread_mutex_lock(&gate.lock);
    want_on |= gate.instantiations > 0;
    if (gate.ever_on && want_on != gate.on && clock_monotonic_ns() >= gate.retry_at_ns) {
        await_quiet(want_on, LAUNCH_PATIENCE_NS);
        if (!gate.calls)
            turn(want_on || gate.instantiations);
        else if (gate.on != want_on)
            gate.retry_at_ns = clock_monotonic_ns() + RETRY_NS;
    }
    enter_call();
    bool on = gate.on;
    pthread_mutex_unlock(&gate.lock);
    return on;
}

void graph_switch_enter_update(void)
{
    pthread_mutex_lock(&gate.lock);
    enter_call();
    pthread_mutex_unlock(&gate.lock);
}

void graph_switch_leave_call(void)
{
    if (!in_call)
        return;
    in_call = false;
    pthread_mutex_lock(&gate.lock);
    if (--gate.calls == 0)
        pthread_cond_broadcast(&gate.calls_ended);
    pthread_mutex_unlock(&gate.lock);
}
