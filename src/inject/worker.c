#include "inject/worker.h"

#include "base/clock.h"
#include "base/thread.h"
#include "inject/cupti_api.h"
#include "inject/driver.h"
#include "inject/identity.h"
#include "inject/sidecar_link.h"
#include "inject/status.h"
#include "inject/tracer.h"

#include <stdlib.h>
#include <unistd.h>

#define STEP_NS (100 * NS_PER_MS)
/* For a second after a control, since a script that sent one tends to send the next. */
#define ALERT_STEP_NS (2 * NS_PER_MS)
#define PUBLISH_NS NS_PER_S
#define FINISH_NS (1900 * NS_PER_MS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static bool finish_wanted, finished;
static struct control control;
static pid_t owner;

/* Returns false when it is time to finish. */
static bool rest_until(uint64_t deadline_ns)
{
    pthread_mutex_lock(&lock);
    while (!finish_wanted && condition_wait_until(&changed, &lock, deadline_ns))
        continue;
    bool go_on = !finish_wanted;
    pthread_mutex_unlock(&lock);
    return go_on;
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

/* Otherwise what CUPTI allocates when we attach it would spoil another thread's capture. */
static void relax_capture_mode(void)
{
    static bool relaxed;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    relaxed = relaxed || !driver.cuThreadExchangeStreamCaptureMode ||
              driver.cuThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS;
}

/* Exit handlers run in reverse order: registered after CUPTI's own, ours runs before it. */
static void keep_exit_handler_first(void)
{
    static bool after_cupti;
    if (!after_cupti && (after_cupti = cupti.version != 0))
        atexit(finish_at_exit);
}

static void *run(void *unused)
{
    uint64_t publish_at = clock_monotonic_ns() + PUBLISH_NS, step_at = clock_monotonic_ns();
    uint64_t alert_until = 0;
    for (; rest_until(MIN(step_at, publish_at)); ledger_writer_beat(ledger)) {
        step_at = clock_monotonic_ns() + STEP_NS;
        /* Until the driver answers, cuInit() has not returned, and CUPTI must be left alone. */
        if (!identity_refresh_devices() && clock_monotonic_ns() < publish_at)
            continue;
        relax_capture_mode();
        /* Number 0 is what the run began with, which a process's own variables overrule. */
        if (sidecar_link_receive(&control, 0) && control.number) {
            tracer_obey(&control);
            alert_until = clock_monotonic_ns() + NS_PER_S;
        }
        if (clock_monotonic_ns() < alert_until)
            step_at = clock_monotonic_ns() + ALERT_STEP_NS;
        uint64_t tracer_at = tracer_step();
        step_at = MIN(step_at, tracer_at);
        keep_exit_handler_first();
        if (clock_monotonic_ns() >= publish_at) {
            publish_at = clock_monotonic_ns() + PUBLISH_NS;
            identity_refresh_title();
            tracer_publish();
        }
    }

    sidecar_link_receive(&control, 0);
    identity_refresh_title();
    if (tracer_finish())
        ledger_writer_mark_flushed(ledger);
    identity_refresh_devices();

    pthread_mutex_lock(&lock);
    finished = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

int worker_start(const struct control *initial)
{
    control = *initial;
    owner = getpid();
    condition_init(&changed);
    int err = thread_start("graphsignal", run, NULL);
    if (!err)
        atexit(finish_at_exit);
    return err;
}
