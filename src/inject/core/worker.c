#include "inject/core/worker.h"

#include "base/clock.h"
#include "base/proc.h"
#include "base/thread.h"
#include "inject/core/identity.h"
#include "inject/core/sidecar_link.h"
#include "inject/core/status.h"
#include "inject/core/tracer.h"

#include <stdlib.h>
#include <unistd.h>

#define STEP_NS (100 * NS_PER_MS)
/* For a second after a control, since a script that sent one tends to send the next. */
#define ALERT_STEP_NS (2 * NS_PER_MS)
#define PUBLISH_NS NS_PER_S
#define FINISH_NS (1900 * NS_PER_MS)

static const struct worker_duties *duties;
static pthread_mutex_t lock;
static pthread_cond_t changed;
static bool finish_wanted, finished;
static _Atomic bool has_tracer;
static pid_t owner;
static uint32_t acknowledged; /* The latest control, while there is no tracer to obey it. */

bool worker_rest_until(uint64_t deadline_ns)
{
    pthread_mutex_lock(&lock);
    while (!finish_wanted && condition_wait_until(&changed, &lock, deadline_ns))
        continue;
    bool go_on = !finish_wanted;
    pthread_mutex_unlock(&lock);
    return go_on;
}

bool worker_is_finishing(void)
{
    return !worker_rest_until(0);
}

static void finish_at_exit(void)
{
    static uint64_t deadline_ns;
    /* The pid is compared too, because a raw clone() skips the fork handlers. */
    if (status_is_forked() || getpid() != owner)
        return;
    pthread_mutex_lock(&lock);
    if (!finish_wanted)
        deadline_ns = clock_monotonic_ns() + FINISH_NS;
    finish_wanted = true;
    pthread_cond_broadcast(&changed);
    while (!finished && condition_wait_until(&changed, &lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&lock);
}

/* After pthread_exit() in main(), a process ends with its last thread, which must not be ours. */
static bool is_last_thread(void)
{
    struct proc_stat stat;
    return proc_read_stat(owner, &stat) == 0 && stat.state == 'Z' && stat.threads <= 2;
}

/* Returns the time by which to come back. */
static uint64_t step(bool tracing, struct control control)
{
    static uint64_t alert_until;
    uint64_t now = clock_monotonic_ns();
    if (tracing) {
        if (tracer_obey(&control))
            alert_until = now + NS_PER_S;
        tracer_check();
    } else if (!has_tracer && control.number != acknowledged) {
        status_edit()->control_number = acknowledged = control.number;
        status_publish();
    }
    return now + (now < alert_until ? ALERT_STEP_NS : STEP_NS);
}

static void *run(void *unused)
{
    uint64_t publish_at = clock_monotonic_ns() + PUBLISH_NS, step_at = clock_monotonic_ns();
    uint32_t flushes = sidecar_link_control(0).flushes;
    for (bool tracing = false; worker_rest_until(MIN(step_at, publish_at));
         ledger_writer_beat(ledger)) {
        bool due = clock_monotonic_ns() >= publish_at;
        /* Until the driver answers, cuInit() has not returned, and CUPTI is best left alone. */
        tracing |= has_tracer && (duties->refresh_devices() || due);
        struct control control = sidecar_link_control(0);
        step_at = step(tracing, control);
        if (!due && (control.flushes == flushes || tracing != has_tracer))
            continue;
        flushes = control.flushes;
        if (!has_tracer && is_last_thread())
            break;
        publish_at = clock_monotonic_ns() + PUBLISH_NS;
        identity_refresh_title();
        duties->search_probes(false);
        /* Only a back end would tell us that the context is being destroyed under us. */
        duties->publish_probes(tracing && tracer_is_attached());
        if (tracing)
            tracer_publish();
        if (tracing && !tracer_is_recording())
            duties->look_for_contexts();
    }

    bool tracing = has_tracer;
    sidecar_link_control(0);
    identity_refresh_title();
    duties->publish_probes(false);
    bool flushed = !tracing || tracer_finish();
    if (tracing)
        duties->refresh_devices();
    /* Last: it needs the loader's lock, which a thread that exits from a constructor holds. */
    duties->search_probes(true);
    duties->publish_probes(tracing);
    if (flushed)
        ledger_writer_mark_flushed(ledger);

    pthread_mutex_lock(&lock);
    finished = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

int worker_start(const struct worker_duties *all_duties)
{
    duties = all_duties;
    owner = getpid();
    acknowledged = 0;
    finish_wanted = finished = false;
    pthread_mutex_init(&lock, NULL);
    condition_init(&changed);
    int err = thread_start("graphsignal", run, NULL);
    if (!err)
        atexit(finish_at_exit);
    return err;
}

void worker_renew_exit_handler(void)
{
    atexit(finish_at_exit);
}

void worker_take_over_tracer(void)
{
    worker_renew_exit_handler(); /* To run before those of the driver and the back end. */
    has_tracer = true;
}
