#include "inject/light/calls.h"

#include "inject/context/wait_stacks.h"
#include "inject/core/errand.h"
#include "inject/core/status.h"
#include "inject/cuda/listeners.h"
#include "inject/cuda/places.h"
#include "inject/light/admission.h"
#include "inject/light/builder.h"
#include "inject/light/graph_changes.h"
#include "inject/light/graph_launches.h"
#include "inject/light/kernels.h"
#include "inject/light/memory_calls.h"
#include "inject/light/stack_samples.h"
#include "inject/light/transfers.h"

/* CUPTI's numbers for the kinds of activity that record kernels. */
#define ACTIVITY_KERNEL 3
#define ACTIVITY_CONCURRENT_KERNEL 10

/* As far as we have seen. Too few only makes us take a release for the last one. */
static _Atomic int primary_holders[LEDGER_DEVICES];

HOT static int on_wait(const struct call *call)
{
    static const enum ledger_wait kinds[CALL_KIND_COUNT] = {
        [CALL_WAIT_CONTEXT] = LEDGER_WAIT_CONTEXT,
        [CALL_WAIT_STREAM] = LEDGER_WAIT_STREAM,
        [CALL_WAIT_EVENT] = LEDGER_WAIT_EVENT,
        [CALL_WAIT_STREAM_EVENT] = LEDGER_WAIT_STREAM_EVENT,
    };
    if (!light.counting)
        return call_forward(call);
    waits_enter(kinds[call->form.kind]);
    int result = call_forward(call);
    wait_stacks_add(waits_leave(kinds[call->form.kind]));
    return result;
}

static int on_capture_begin(const struct call *call)
{
    /* First, since another thread may launch as soon as it has begun. */
    if (light.shortcut->captures++ <= 0)
        stack_samples_begin_capture();
    int result = call_forward(call);
    if (result != CUDA_SUCCESS)
        light.shortcut->captures--;
    return result;
}

/* It can fail and end the capture, or fail and leave it open. */
static int on_capture_end(const struct call *call)
{
    bool was_captured = stream_is_captured(call_stream(call));
    int result = call_forward(call);
    if (was_captured && (result == CUDA_SUCCESS || !stream_is_captured(call_stream(call))))
        light.shortcut->captures -= light.shortcut->captures > 0;
    return result;
}

static int on_unknown_work(const struct call *call)
{
    int result = call_forward(call);
    if (result == CUDA_SUCCESS && light.counting) {
        ledger_writer_add_loss(ledger, LEDGER_LOSS_DROPPED, 1);
        status_notice("some launches or copies are not counted, because the program makes them "
                      "with a driver function that light mode does not know");
    }
    return result;
}

static int on_free(const struct call *call)
{
    places_forget();
    int result = memory_calls_forward(call);
    places_forget();
    return result;
}

static int on_unload(const struct call *call)
{
    light.shortcut->generation++;
    builder_give_up(NULL);
    return on_free(call);
}

static int tear_down(const struct call *call)
{
    bool tells = !light.ended;
    if (tells)
        listeners.teardown(true);
    executables_retire_all();
    /* No sooner, as a twin may be under way in it; no later, as a new one may get its handle. */
    if (call->form.kind == CALL_CONTEXT_DESTROY)
        contexts_forget(call_pointer(call, 0));
    light.teardowns++;
    light.shortcut->generation++;
    int result = on_free(call);
    light.shortcut->generation++;
    if (tells)
        listeners.teardown(false);
    return result;
}

static _Atomic int *holders_of(const struct call *call, int place)
{
    return &primary_holders[(unsigned)call->words[place] % LEDGER_DEVICES];
}

static int on_retain(const struct call *call)
{
    int result = memory_calls_forward(call);
    *holders_of(call, 1) += result == CUDA_SUCCESS;
    return result;
}

static int on_release(const struct call *call)
{
    if (--*holders_of(call, 0) > 0)
        return memory_calls_forward(call);
    *holders_of(call, 0) = 0;
    return tear_down(call);
}

static int on_profiler(const struct call *call)
{
    static _Atomic unsigned kinds_on;
    uint8_t form = call->form.kind;
    bool is_v2 = form == CALL_PROFILER_ENABLE_V2 || form == CALL_PROFILER_DISABLE_V2;
    unsigned kind = (unsigned)call->words[is_v2];
    unsigned bit = kind == ACTIVITY_KERNEL || kind == ACTIVITY_CONCURRENT_KERNEL ? 1u << kind : 0;
    int result = call_forward(call);
    if (form == CALL_PROFILER_END)
        kinds_on = 0;
    else if (form == CALL_PROFILER_DISABLE || form == CALL_PROFILER_DISABLE_V2)
        kinds_on &= ~bit;
    else if (result == 0)
        kinds_on |= bit;
    light.observed = kinds_on != 0;
    return result;
}

static int (*const handlers[CALL_KIND_COUNT])(const struct call *call) = {
    [CALL_LAUNCH] = kernels_on_launch,
    [CALL_LAUNCH_CONFIGURED] = kernels_on_configured_launch,
    [CALL_COPY] = transfers_on_copy,
    [CALL_COPY_PEER] = transfers_on_copy,
    [CALL_COPY_TO_ARRAY] = transfers_on_copy,
    [CALL_COPY_FROM_ARRAY] = transfers_on_copy,
    [CALL_COPY_ARRAYS] = transfers_on_copy,
    [CALL_COPY_2D] = transfers_on_copy,
    [CALL_COPY_3D] = transfers_on_copy,
    [CALL_COPY_BATCH] = transfers_on_batch,
    [CALL_SET_8] = transfers_on_set,
    [CALL_SET_16] = transfers_on_set,
    [CALL_SET_32] = transfers_on_set,
    [CALL_SET_2D_8] = transfers_on_set,
    [CALL_SET_2D_16] = transfers_on_set,
    [CALL_SET_2D_32] = transfers_on_set,
    [CALL_UNKNOWN_WORK] = on_unknown_work,
    [CALL_WAIT_CONTEXT] = on_wait,
    [CALL_WAIT_STREAM] = on_wait,
    [CALL_WAIT_EVENT] = on_wait,
    [CALL_WAIT_STREAM_EVENT] = on_wait,
    [CALL_CAPTURE_BEGIN] = on_capture_begin,
    [CALL_CAPTURE_END] = on_capture_end,
    [CALL_GRAPH_INSTANTIATE] = graph_changes_on_instantiate,
    [CALL_GRAPH_LAUNCH] = graph_launches_on_launch,
    [CALL_GRAPH_UPLOAD] = graph_launches_on_upload,
    [CALL_GRAPH_UPDATE] = graph_changes_on_update,
    [CALL_GRAPH_DESTROY] = graph_changes_on_destroy,
    [CALL_GRAPH_USER_OBJECT] = graph_changes_on_user_object,
    [CALL_GRAPH_UNKNOWN] = graph_changes_on_unknown,
    [CALL_NODE_KERNEL_V1] = graph_changes_on_node,
    [CALL_NODE_KERNEL] = graph_changes_on_node,
    [CALL_NODE_COPY] = graph_changes_on_node,
    [CALL_NODE_SET] = graph_changes_on_node,
    [CALL_NODE_HOST] = graph_changes_on_node,
    [CALL_NODE_CHILD] = graph_changes_on_node,
    [CALL_NODE_OTHER] = graph_changes_on_node,
    [CALL_NODE_ENABLE] = graph_changes_on_node,
    [CALL_ALLOCATE] = memory_calls_forward,
    [CALL_ALLOCATE_PITCHED] = memory_calls_forward,
    [CALL_ALLOCATE_ASYNC] = memory_calls_forward,
    [CALL_ALLOCATE_FROM_POOL] = memory_calls_forward,
    [CALL_HANDLE_CREATE] = memory_calls_forward,
    [CALL_HANDLE_RETAIN] = memory_calls_forward,
    [CALL_HANDLE_RELEASE] = memory_calls_forward,
    [CALL_MAP] = memory_calls_forward,
    [CALL_FREE] = on_free,
    [CALL_FREE_ASYNC] = on_free,
    [CALL_POOL_DESTROY] = on_free,
    [CALL_UNMAP] = on_free,
    [CALL_CLOSE_IMPORTED] = on_free,
    [CALL_UNLOAD] = on_unload,
    [CALL_CONTEXT_DETACH] = tear_down,
    [CALL_CONTEXT_DESTROY] = tear_down,
    [CALL_PRIMARY_RETAIN] = on_retain,
    [CALL_PRIMARY_RELEASE] = on_release,
    [CALL_PRIMARY_RESET] = tear_down,
    [CALL_PROFILER_ENABLE] = on_profiler,
    [CALL_PROFILER_DISABLE] = on_profiler,
    [CALL_PROFILER_ENABLE_V2] = on_profiler,
    [CALL_PROFILER_DISABLE_V2] = on_profiler,
    [CALL_PROFILER_END] = on_profiler,
};

HOT int calls_handle(const struct call *call)
{
    uint8_t kind = call->form.kind;
    /* A hand-over to CUPTI pauses us first. */
    if (!light.counting &&
        (kind == CALL_LAUNCH || kind == CALL_LAUNCH_CONFIGURED || kind == CALL_GRAPH_LAUNCH))
        errand_offer();
    return handlers[kind] ? handlers[kind](call) : call_forward(call);
}
