#include "inject/tracer.h"

#include "base/clock.h"
#include "inject/buffers.h"
#include "inject/callbacks.h"
#include "inject/records.h"
#include "inject/status.h"
#include "inject/takeover.h"

/*
 * Each of CUPTI's buffers on the GPU takes 3 MB. Its own limit is 250, which some versions reach by
 * leaking, and engines leave no such room.
 */
#define DEVICE_BUFFER_LIMIT 32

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

static enum ledger_tracing tracing = LEDGER_TRACING_NEVER;

static void set_tracing(enum ledger_tracing state)
{
    tracing = state;
    status_edit()->tracing = state;
    status_publish();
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

static bool enable_graph_trace(void)
{
    CUptiResult result = cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    if (result != CUPTI_SUCCESS)
        status_notice("graphs are traced in node mode, because CUPTI answered %s to graph mode",
                      cupti_result_name(result));
    return result == CUPTI_SUCCESS;
}

void tracer_start(enum graph_mode mode)
{
    if (!cupti_load())
        return;
    /* The slot comes first: if another tool has it, its settings must stay as they are. */
    CUptiResult result = callbacks_subscribe();
    if (result != CUPTI_SUCCESS) {
        report_refusal(result);
        return;
    }
    size_t limit = DEVICE_BUFFER_LIMIT, size = sizeof(limit);
    cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, &size, &limit);
    records_start();
    if ((result = buffers_register()) != CUPTI_SUCCESS ||
        (result = enable_kinds()) != CUPTI_SUCCESS) {
        callbacks_unsubscribe();
        report_refusal(result);
        return;
    }
    bool whole_graphs = mode == GRAPH_MODE_GRAPH && enable_graph_trace();
    callbacks_follow(CALLBACKS_WAITS | CALLBACKS_CAPTURES | (whole_graphs ? CALLBACKS_GRAPHS : 0),
                     true);

    struct ledger_status *status = status_edit();
    status->node_mode = !whole_graphs;
    status->complete_until_ns = clock_monotonic_ns();
    status_publish();
    set_tracing(LEDGER_TRACING_ON);
}

void tracer_check(void)
{
    if (tracing != LEDGER_TRACING_ON)
        return;
    if (callbacks_saw_fatal_error()) {
        set_tracing(LEDGER_TRACING_BROKEN);
    } else if (buffers_usage().exhausted) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            cupti.cuptiActivityDisable(kinds[i].kind);
        status_notice("tracing stopped, because CUPTI kept every buffer that it was given. The "
                      "CUDA totals no longer rise. CUPTI 12.9 and later drop records instead.");
        set_tracing(LEDGER_TRACING_BROKEN);
    }
}

/* Before the first record there is nothing to collect, and a flush has been seen to deadlock. */
static CUptiResult flush(uint32_t flags)
{
    if (!buffers_usage().requests)
        return CUPTI_SUCCESS;
    CUptiResult result = cupti.cuptiActivityFlushAll(flags);
    size_t dropped = 0;
    if (result == CUPTI_SUCCESS &&
        cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        ledger_writer_add_loss(ledger, LEDGER_LOSS_DROPPED, dropped);
    return result;
}

void tracer_flush(void)
{
    tracer_check();
    if (tracing != LEDGER_TRACING_ON)
        return;
    uint64_t began_ns = clock_monotonic_ns();
    /* Not forced: that would hand over the kernels that still run, without their end, for good. */
    CUptiResult result = flush(0);
    struct buffer_usage usage = buffers_usage();
    if (result != CUPTI_SUCCESS || takeover_detected(&usage)) {
        status_notice("another tool (such as torch.profiler) has taken CUPTI's records or shut it "
                      "down (%s), so the CUDA totals no longer rise",
                      result == CUPTI_SUCCESS ? "launches bring no records"
                                              : cupti_result_name(result));
        callbacks_follow(CALLBACKS_LAUNCHES, false);
        set_tracing(LEDGER_TRACING_BROKEN);
        return;
    }
    /* A record that CUPTI holds back is no older than its buffer. */
    status_edit()->complete_until_ns = MIN(began_ns, usage.oldest_lent_ns);
    status_publish();
}

bool tracer_finish(void)
{
    /* Never cuptiFinalize(): at exit it races with the workload's other threads. */
    tracer_flush();
    if (tracing != LEDGER_TRACING_ON)
        return tracing == LEDGER_TRACING_NEVER;
    records_expect_unfinished();
    return flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS;
}
