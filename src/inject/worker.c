#include "inject/worker.h"

#include "base/clock.h"
#include "base/thread.h"
#include "inject/identity.h"
#include "inject/sidecar_link.h"
#include "inject/status.h"
#include "inject/tracer.h"

#define STEP_NS (100 * NS_PER_MS)
#define PUBLISH_NS NS_PER_S
#define FINISH_NS (1900 * NS_PER_MS)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static bool finish_wanted, finished;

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

static void *run(void *unused)
{
    uint64_t publish_at = clock_monotonic_ns() + PUBLISH_NS;
    while (rest_until(MIN(clock_monotonic_ns() + STEP_NS, publish_at))) {
        ledger_writer_beat(ledger);
        identity_refresh_devices();
        tracer_check();
        if (clock_monotonic_ns() >= publish_at) {
            publish_at = clock_monotonic_ns() + PUBLISH_NS;
            sidecar_link_check();
            identity_refresh_title();
            tracer_flush();
        }
    }

    sidecar_link_check();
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

int worker_start(void)
{
    condition_init(&changed);
    return thread_start("graphsignal", run, NULL);
}

void worker_finish(void)
{
    uint64_t deadline_ns = clock_monotonic_ns() + FINISH_NS;
    pthread_mutex_lock(&lock);
    finish_wanted = true;
    pthread_cond_broadcast(&changed);
    while (!finished && condition_wait_until(&changed, &lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&lock);
}
