#include "driver/streams.h"

#include "base/clock.h"
#include "base/macros.h"
#include "driver/call.h"
#include "driver/devices.h"
#include "driver/functions.h"
#include "driver/graphs.h"

#include <stdlib.h>

static _Thread_local struct fake_script thread_script;
static _Atomic CUstream first_streams[64]; /* By id; a reset frees only these. */

void fake_cuda_script(const struct fake_script *script)
{
    thread_script = *script;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    static _Atomic uint32_t last_id;
    ENTER(call, cuStreamCreate, stream, flags);
    if (!current_context)
        return call_exit(&call, CUDA_ERROR_INVALID_CONTEXT);
    if (!(*stream = malloc(sizeof(**stream))))
        return call_exit(&call, CUDA_ERROR_OUT_OF_MEMORY);
    **stream = (struct CUstream_st){ .context = current_context, .id = ++last_id, .flags = flags };
    if ((*stream)->id < COUNT_OF(first_streams))
        first_streams[(*stream)->id] = *stream;
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER(call, cuStreamDestroy_v2, stream);
    if (stream->id < COUNT_OF(first_streams))
        first_streams[stream->id] = NULL;
    free(stream);
    return call_exit(&call, CUDA_SUCCESS);
}

void streams_end_with(CUcontext context)
{
    for (size_t id = 0; id < COUNT_OF(first_streams); id++) {
        CUstream stream = first_streams[id];
        if (stream && stream->context == context)
            free(atomic_exchange(&first_streams[id], NULL));
    }
}

uint32_t fake_cuda_stream_id(CUstream stream)
{
    return stream->id;
}

static void stay_busy_until(CUstream stream, uint64_t ready_ns)
{
    stream->ready_ns = ready_ns;
    uint64_t known = stream->context->ready_ns;
    while (known < ready_ns &&
           !atomic_compare_exchange_weak(&stream->context->ready_ns, &known, ready_ns))
        continue;
}

/* Up to a tick behind, but several times cheaper than the exact clock. */
static uint64_t coarse_unix_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

void stream_run(CUstream stream, const struct CUgraphNode_st *node, uint32_t correlation,
                uint32_t graph)
{
    const struct fake_script *script = &node->script;
    /* Whether a replay falls in a pause is judged by its time. */
    uint64_t now = script->slow || graph ? clock_unix_ns() : coarse_unix_ns();
    uint64_t start = MAX(now, script->slow ? stream->ready_ns : stream->last_end);
    stream->last_end = start + script->duration_ns;
    if (script->slow)
        stay_busy_until(stream, stream->last_end);
    attached_tool()->record(&(struct fake_work){
        .kind = node->kind,
        .variant = script->variant,
        .host_memory = script->host_memory,
        .grid = script->grid,
        .name = node->function && !script->nameless ? node->function->symbol : NULL,
        .bytes = node->bytes,
        .start = script->stamped ? script->start : start,
        .end = script->stamped ? script->end : stream->last_end,
        .ready_ns = stream->ready_ns > now ? stream->ready_ns : 0,
        .device = stream->context->ordinal,
        .stream = stream->id,
        .correlation = correlation,
        .graph = graph,
    });
}

static CUresult submit(struct call *call, CUstream stream, CUpti_ActivityKind kind,
                       CUfunction function, uint64_t bytes)
{
    struct CUgraphNode_st node = { kind, function, bytes, thread_script };
    if (stream->capture)
        return call_exit(call, graph_add_node(stream->capture, &node));
    stream_run(stream, &node, call->data.correlationId, 0);
    return call_exit(call, CUDA_SUCCESS);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    ENTER(call, cuLaunchKernel, function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
          shared_bytes, stream, arguments, extra);
    return submit(&call, stream, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, function, 0);
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(call, cuMemcpyAsync, target, source, bytes, stream);
    return submit(&call, stream, CUPTI_ACTIVITY_KIND_MEMCPY, NULL, bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr target, CUcontext target_context, CUdeviceptr source,
                           CUcontext source_context, size_t bytes, CUstream stream)
{
    ENTER(call, cuMemcpyPeerAsync, target, target_context, source, source_context, bytes, stream);
    return submit(&call, stream, CUPTI_ACTIVITY_KIND_MEMCPY2, NULL, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t bytes, CUstream stream)
{
    ENTER(call, cuMemsetD8Async, target, value, bytes, stream);
    return submit(&call, stream, CUPTI_ACTIVITY_KIND_MEMSET, NULL, bytes);
}
