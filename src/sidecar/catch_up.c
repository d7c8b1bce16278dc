#include "sidecar/catch_up.h"

#include "base/clock.h"
#include "sources/cuda/requests.h"

#include <errno.h>
#include <event2/event.h>
#include <stdlib.h>
#include <unistd.h>

#define WAITERS_MAX 16
#define POLL_NS (5 * NS_PER_MS)
/* CUPTI keeps a buffer while a kernel in it runs, so one flush may not do. */
#define FLUSH_AGAIN_NS (100 * NS_PER_MS)
#define PATIENCE_NS (5 * NS_PER_S)
#define NVML_PATIENCE_NS NS_PER_S
#define TOTALS_LATE "a process is late with its totals, so the recording's edges are inexact"
#define ENGINE_SILENT "the engine did not answer, so the recording's tokens are inexact"

struct waiter {
    int socket;
    uint64_t since_ns; /* Monotonic, and so is the next. */
    uint64_t flush_at_ns;
    uint64_t has_totals_ns; /* Unix time; 0 until then. */
    struct answer_message answer;
};

struct catch_up {
    struct recorded_sources sources;
    struct event *poll;
    struct waiter waiters[WAITERS_MAX];
    size_t count;
};

static void await_totals(struct catch_up *catch_up, struct waiter *waiter)
{
    struct cuda_progress progress = cuda_source_progress(catch_up->sources.cuda);
    uint64_t now = clock_monotonic_ns();
    bool is_behind = progress.settled_until_ns < waiter->since_ns;
    if (is_behind && now - waiter->since_ns < PATIENCE_NS) {
        if (now >= waiter->flush_at_ns) {
            cuda_source_ask_for_flush(catch_up->sources.cuda);
            waiter->flush_at_ns = now + FLUSH_AGAIN_NS;
        }
        return;
    }
    if (is_behind)
        string_copy(waiter->answer.text, sizeof(waiter->answer.text), TOTALS_LATE);
    system_source_sample_threads(catch_up->sources.system);
    waiter->has_totals_ns = clock_unix_ns();
    waiter->answer.worked_until_ns = MIN(progress.worked_until_ns, waiter->has_totals_ns);
}

/* Only the verdict on a server needs the GPU's activity up to a recording's very edges. */
static bool has_gpu_readings(struct catch_up *catch_up, const struct waiter *waiter)
{
    return !engine_source_scrapes(catch_up->sources.engine) ||
           clock_monotonic_ns() - waiter->since_ns > NVML_PATIENCE_NS ||
           nvml_source_refresh(catch_up->sources.nvml, cuda_source_gpus(catch_up->sources.cuda),
                               waiter->since_ns);
}

/* The engine comes last, so that its tokens are those of the work in the totals. */
static bool is_served(struct catch_up *catch_up, struct waiter *waiter)
{
    if (!waiter->has_totals_ns && has_gpu_readings(catch_up, waiter))
        await_totals(catch_up, waiter);
    if (!waiter->has_totals_ns)
        return false;
    enum freshness freshness =
        engine_source_refresh(catch_up->sources.engine, waiter->has_totals_ns);
    if (freshness == FRESHNESS_STALE)
        string_copy(waiter->answer.text, sizeof(waiter->answer.text), ENGINE_SILENT);
    return freshness != FRESHNESS_AWAITED;
}

static void on_poll(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct catch_up *catch_up = context;
    cuda_source_read(catch_up->sources.cuda);
    for (size_t i = catch_up->count; i-- > 0;) {
        struct waiter *waiter = &catch_up->waiters[i];
        if (!is_served(catch_up, waiter))
            continue;
        requests_answer(cuda_source_requests(catch_up->sources.cuda), waiter->socket,
                        &waiter->answer);
        *waiter = catch_up->waiters[--catch_up->count];
    }
    if (!catch_up->count)
        event_del(catch_up->poll);
}

static bool take_waiter(void *context, int socket)
{
    struct catch_up *catch_up = context;
    if (catch_up->count == WAITERS_MAX)
        return false;
    cuda_source_note_recording_edge(catch_up->sources.cuda);
    /* Launches that were counted by now are not later work. */
    cuda_source_read(catch_up->sources.cuda);
    uint64_t now = clock_monotonic_ns();
    catch_up->waiters[catch_up->count++] = (struct waiter){
        .socket = socket,
        .since_ns = now,
        .flush_at_ns = now + CUDA_SETTLING_NS,
        .answer.asked_ns = clock_unix_ns(),
    };
    struct timeval period = clock_timeval(POLL_NS);
    event_add(catch_up->poll, &period);
    return true;
}

int catch_up_open(struct catch_up **out, struct event_base *base, struct recorded_sources sources)
{
    struct catch_up *catch_up = calloc(1, sizeof(*catch_up));
    if (!catch_up || !(catch_up->poll = event_new(base, -1, EV_PERSIST, on_poll, catch_up))) {
        free(catch_up);
        return -ENOMEM;
    }
    catch_up->sources = sources;
    requests_pass_catch_ups(cuda_source_requests(sources.cuda), take_waiter, catch_up);
    *out = catch_up;
    return 0;
}

void catch_up_close(struct catch_up *catch_up)
{
    if (!catch_up)
        return;
    event_free(catch_up->poll);
    for (size_t i = 0; i < catch_up->count; i++)
        close(catch_up->waiters[i].socket);
    free(catch_up);
}
