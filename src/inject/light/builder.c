#include "inject/light/builder.h"

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/thread.h"
#include "inject/core/libraries.h"
#include "inject/core/status.h"
#include "inject/light/state.h"

/* The driver keeps what a twin took even after it has ended, so the margin is wide. */
#define FREE_BYTES_NEEDED ((size_t)1 << 30)
#define SHORTAGE_REST_NS (10 * NS_PER_S)

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_thread;
    struct twin *_Atomic twin;
    uint32_t generation;
    bool has_begun;
    uint64_t finished; /* How many it has had. */
    _Atomic uint64_t resting_until_ns;
} builder = { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };

bool builder_is_free(void)
{
    return !builder.twin && clock_monotonic_ns() >= builder.resting_until_ns;
}

static enum twin_state build(struct twin *twin)
{
    size_t free_bytes = 0, total_bytes;
    if (libraries_import(light.functions->is_unknown_graph_function))
        return TWIN_REFUSED;
    if (driver.cuMemGetInfo(&free_bytes, &total_bytes) || free_bytes < FREE_BYTES_NEEDED) {
        builder.resting_until_ns = clock_monotonic_ns() + SHORTAGE_REST_NS;
        status_notice("graphs are timed only as a whole while less than 1 GiB of the GPU's memory "
                      "is free");
        return TWIN_PLANNED;
    }
    uint64_t began_ns = clock_monotonic_ns();
    bool built = twin_build(twin);
    /* The driver keeps launches waiting for about half of that time. */
    budget_spend(EXPENSE_TWIN, (clock_monotonic_ns() - began_ns) / 2);
    return built ? TWIN_READY : TWIN_REFUSED;
}

static enum twin_state build_in_context(struct twin *twin)
{
    CUcontext popped;
    if (driver.cuCtxPushCurrent(twin->context->handle))
        return TWIN_REFUSED;
    enum twin_state state = build(twin);
    driver.cuCtxPopCurrent(&popped);
    return state;
}

static void hand_back(enum twin_state state)
{
    builder.twin->state = state;
    builder.twin = NULL;
    builder.has_begun = false;
    builder.finished++;
    pthread_cond_broadcast(&builder.changed);
}

static void *run(void *unused)
{
    light.functions->hide_thread(true);
    driver_relax_capture_mode();
    pthread_mutex_lock(&builder.lock);
    while (!light.ended) {
        if (!builder.twin) {
            pthread_cond_wait(&builder.changed, &builder.lock);
            continue;
        }
        enum twin_state state = TWIN_PLANNED;
        if ((builder.has_begun = builder.generation == light.shortcut->generation)) {
            pthread_mutex_unlock(&builder.lock);
            state = build_in_context(builder.twin);
            pthread_mutex_lock(&builder.lock);
        }
        hand_back(state);
    }
    pthread_mutex_unlock(&builder.lock);
    return unused;
}

void builder_start(void)
{
    builder.has_thread = builder.has_thread || !thread_start("graphsignal-tw", run, NULL);
}

void builder_take(struct twin *twin, uint32_t generation)
{
    pthread_mutex_lock(&builder.lock);
    if (!builder.twin) {
        twin->state = TWIN_BUILDING;
        builder.twin = twin;
        builder.generation = generation;
        pthread_cond_broadcast(&builder.changed);
    }
    pthread_mutex_unlock(&builder.lock);
}

void builder_give_up(const struct twin *twin)
{
    DEFER_CANCELLATION;
    pthread_mutex_lock(&builder.lock);
    uint64_t finished = builder.finished;
    bool has_it = builder.twin && (!twin || builder.twin == twin);
    if (has_it && !builder.has_begun)
        hand_back(TWIN_PLANNED);
    while (has_it && builder.finished == finished)
        pthread_cond_wait(&builder.changed, &builder.lock);
    pthread_mutex_unlock(&builder.lock);
}
