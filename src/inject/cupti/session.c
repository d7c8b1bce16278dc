#include "inject/cupti/session.h"

#include "base/clock.h"
#include "base/thread.h"
#include "channel/settings.h"
#include "inject/account/waits.h"
#include "inject/context/stacks.h"
#include "inject/core/status.h"
#include "inject/core/worker.h"
#include "inject/cuda/driver.h"
#include "inject/cupti/buffers.h"
#include "inject/cupti/calls.h"
#include "inject/cupti/graph_trace.h"
#include "inject/cupti/late_subscription.h"
#include "inject/cupti/lull.h"
#include "inject/cupti/memory_calls.h"
#include "inject/cupti/own_copies.h"
#include "inject/cupti/records.h"
#include "inject/cupti/replays.h"
#include "inject/cupti/takeover.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/*
 * Each of CUPTI's buffers on the GPU takes 3 MB. Its own limit is 250, which some versions reach by
 * leaking, and engines leave no such room.
 */
#define DEVICE_BUFFER_LIMIT 32
/*
 * Each holds the times of 100,000 records, and none is used again while older work still runs. A
 * record that finds no room is lost unseen, or crashes the process. The margin is for the time
 * until we look.
 */
#define BACKLOG_LIMIT ((DEVICE_BUFFER_LIMIT - 4) * UINT64_C(100000))
/* For the graph calls that began before they were followed. One can wait for room in the queue. */
#define LATE_ATTACH_GRACE_NS NS_PER_S
#define BRIEF_FLUSH_NS (50 * NS_PER_MS)
#define BRIEF_FLUSH_POLL_NS (100 * NS_PER_US)

static const struct {
    CUpti_ActivityKind kind;
    const char *what;
} kinds[] = {
    /* Not KIND_KERNEL, which makes kernels run one at a time. */
    { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "kernels" },
    { CUPTI_ACTIVITY_KIND_MEMCPY, "copies" },
    { CUPTI_ACTIVITY_KIND_MEMCPY2, "peer copies" },
    { CUPTI_ACTIVITY_KIND_MEMSET, "memsets" },
};

static _Atomic enum backend_state state = BACKEND_UNATTACHED;
static _Atomic bool abandoned, finishing;
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool flushed_aside;
static pthread_mutex_t switching = PTHREAD_MUTEX_INITIALIZER;

enum backend_state session_state(void)
{
    return state;
}

/* Fails only if kernels cannot be traced. */
static CUptiResult enable_kinds(void)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        CUptiResult result = cupti.cuptiActivityEnable(kinds[i].kind);
        if (result != CUPTI_SUCCESS && i == 0)
            return result;
        if (result != CUPTI_SUCCESS)
            status_notice("%s are not traced, because CUPTI answered %s", kinds[i].what,
                          cupti_result_name(result));
    }
    return CUPTI_SUCCESS;
}

static CUptiResult switch_kinds(bool on)
{
    CUptiResult result = CUPTI_SUCCESS;
    pthread_mutex_lock(&switching);
    lull_begin();
    if (on && !abandoned)
        result = enable_kinds();
    for (size_t i = 0; !on && i < COUNT_OF(kinds); i++)
        cupti.cuptiActivityDisable(kinds[i].kind);
    lull_end();
    pthread_mutex_unlock(&switching);
    return result;
}

static void *abandon(void *unused)
{
    switch_kinds(false);
    graph_trace_abandon();
    return unused;
}

/*
 * From any thread, also inside CUPTI. The stop gets a thread of its own, since a flush behind such
 * a backlog can keep ours for as long as the workload launches.
 */
static void guard_backlog(void)
{
    struct buffer_usage usage = buffers_usage();
    size_t record_size = graph_trace_was_started() ? sizeof(CUpti_ActivityGraphTrace)
                                                   : sizeof(CUpti_ActivityKernel9);
    uint64_t backlog = usage.records_since + usage.lent * (BUFFER_SIZE / record_size);
    backlog = MAX(backlog, usage.overflowed_backlog);
    if ((!usage.exhausted && backlog <= BACKLOG_LIMIT) || atomic_exchange(&abandoned, true))
        return;
    status_notice("tracing stopped, because CUPTI holds back too many records, as it does behind a "
                  "kernel that does not end. The CUDA totals no longer rise.");
    /* At exit it would meet CUPTI's own exit handler. */
    if (!finishing && thread_start("graphsignal-end", abandon, NULL) < 0)
        abandoned = false;
}

static void report_refusal(CUptiResult result)
{
    const char *advice = "";
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ||
        result == CUPTI_ERROR_MAX_LIMIT_REACHED)
        advice =
            " Another tool (torch.profiler, Nsight or cuda-gdb) holds it; run without that tool.";
    else if (result == CUPTI_ERROR_NOT_INITIALIZED)
        advice = " It may be newer than the driver; upgrade the driver, or set " VARIABLE_CUPTI_PATH
                 " to an older libcupti.";
    status_notice("kernels are not traced, because CUPTI answered %s.%s", cupti_result_name(result),
                  advice);
}

static void attach(bool is_late)
{
    static bool loaded;
    if (!loaded && !(loaded = cupti_load())) {
        state = BACKEND_MISSING;
        return;
    }
    /* The slot comes first: if another tool has it, its settings must stay as they are. */
    CUptiResult result = is_late ? late_subscribe(&cupti_calls) : callbacks_subscribe(&cupti_calls);
    if (result == CUPTI_SUCCESS) {
        size_t limit = DEVICE_BUFFER_LIMIT, size = sizeof(limit);
        cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, &size,
                                        &limit);
        if ((result = buffers_register(guard_backlog)) != CUPTI_SUCCESS)
            callbacks_unsubscribe();
    }
    if (result != CUPTI_SUCCESS) {
        report_refusal(result);
        return;
    }
    lull_init();
    const char *nccl = getenv(VARIABLE_NCCL_PLUGIN);
    if (nccl && strstr(nccl, LIBRARY_NAME))
        callbacks_follow(CALLBACKS_COLLECTIVES, true);
    const char *nvtx = getenv(VARIABLE_NVTX_INJECTION);
    bool follows_work = (nvtx && strstr(nvtx, LIBRARY_NAME)) || stacks_use() == STACKS_ALL;
    callbacks_follow((follows_work ? CALLBACKS_ALL_WORK : 0) |
                         (stacks_use() == STACKS_OFF ? 0 : CALLBACKS_COPY_WAITS) | CALLBACKS_WAITS |
                         CALLBACKS_CAPTURES | CALLBACKS_GRAPHS | CALLBACKS_REPLAYS |
                         CALLBACKS_TEARDOWNS | CALLBACKS_UNLOADS,
                     true);
    own_copies_start();
    memory_calls_start(is_late);
    state = BACKEND_PAUSED;
}

void session_record(bool is_late)
{
    bool is_first = state == BACKEND_UNATTACHED;
    if (is_first)
        attach(is_late);
    if (state != BACKEND_PAUSED)
        return;
    if (is_first && is_late) {
        worker_renew_exit_handler(); /* CUPTI may have added more of its own. */
        if (!worker_rest_until(clock_monotonic_ns() + LATE_ATTACH_GRACE_NS))
            return;
    }
    CUptiResult result = switch_kinds(true);
    if (is_first && is_late)
        worker_renew_exit_handler(); /* So may the switch. */
    if (result != CUPTI_SUCCESS) {
        report_refusal(result);
        return;
    }
    waits_measure(true);
    state = BACKEND_RECORDING;
}

void session_pause(void)
{
    if (state != BACKEND_RECORDING)
        return;
    waits_measure(false);
    takeover_stop_watching();
    switch_kinds(false);
    state = BACKEND_PAUSED;
}

static bool is_attached(void)
{
    return state == BACKEND_RECORDING || state == BACKEND_PAUSED;
}

void session_check(void)
{
    if (!is_attached())
        return;
    guard_backlog();
    if (abandoned || callbacks_saw_fatal_error())
        state = BACKEND_BROKEN;
}

/* Before the first record there is nothing to collect, and a flush has been seen to deadlock. */
static CUptiResult flush(uint32_t flags)
{
    if (!buffers_traffic())
        return CUPTI_SUCCESS;
    pthread_mutex_lock(&flushing);
    CUptiResult result = cupti.cuptiActivityFlushAll(flags);
    size_t dropped = 0;
    if (result == CUPTI_SUCCESS &&
        cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS) {
        ledger_writer_add_loss(ledger, LEDGER_LOSS_DROPPED, dropped);
        buffers_note_dropped(dropped);
    }
    pthread_mutex_unlock(&flushing);
    if (dropped) /* Now, since this flush may be the last. */
        guard_backlog();
    return result;
}

static void *flush_aside(void *unused)
{
    driver_relax_capture_mode();
    flush(0);
    flushed_aside = true;
    return unused;
}

/* On a thread of its own, since a flush can block for long, and perhaps on the caller. */
void session_flush_briefly(void)
{
    uint64_t deadline_ns = clock_monotonic_ns() + BRIEF_FLUSH_NS;
    if (!is_attached() || finishing || !buffers_traffic() ||
        thread_start("graphsignal-aid", flush_aside, NULL) < 0)
        return;
    while (!flushed_aside && clock_monotonic_ns() < deadline_ns)
        clock_sleep(BRIEF_FLUSH_POLL_NS);
}

static void declare_complete(uint64_t until_ns)
{
    ledger_writer_lock(ledger);
    replays_close(until_ns);
    ledger_writer_unlock(ledger);
    status_edit()->complete_until_ns = until_ns;
    status_publish();
}

void session_flush(void)
{
    session_check();
    uint64_t began_ns = clock_monotonic_ns();
    if (!is_attached())
        return;
    /* Not forced: that would hand over the kernels that still run, without their end, for good. */
    CUptiResult result = flush(0);
    struct buffer_usage usage = buffers_usage();
    if (result != CUPTI_SUCCESS || (state == BACKEND_RECORDING && takeover_detected(&usage))) {
        status_notice("another tool (such as torch.profiler) has taken CUPTI's records or shut it "
                      "down (%s), so the CUDA totals no longer rise",
                      result == CUPTI_SUCCESS ? "launches bring no records"
                                              : cupti_result_name(result));
        takeover_stop_watching();
        state = BACKEND_BROKEN;
        return;
    }
    /* A record that CUPTI holds back is no older than its buffer. */
    declare_complete(MIN(began_ns, usage.oldest_lent_ns));
}

bool session_finish(void)
{
    finishing = true;
    session_flush();
    if (!is_attached())
        return state != BACKEND_BROKEN;
    records_expect_unfinished();
    bool flushed = flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS;
    declare_complete(clock_monotonic_ns());
    return flushed;
}
