#include "driver/memory.h"

#include "base/macros.h"
#include "driver/call.h"
#include "driver/devices.h"
#include "driver/streams.h"

#include <stdlib.h>

static struct allocation {
    _Atomic CUcontext context; /* NULL while it is free. */
    void *_Atomic address;
    _Atomic unsigned long long id;
    size_t size;
} allocations[1024];

static _Thread_local CUstreamCaptureMode capture_mode;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

static CUresult allocate(void **address, size_t size)
{
    static _Atomic unsigned long long last_id;
    if (!current_context)
        return CUDA_ERROR_INVALID_CONTEXT;
    for (struct allocation *slot = allocations; slot < allocations + COUNT_OF(allocations);
         slot++) {
        CUcontext none = NULL;
        if (!atomic_compare_exchange_strong(&slot->context, &none, current_context))
            continue;
        if (slot->size < size) {
            free(slot->address);
            slot->address = malloc(slot->size = size);
        }
        slot->id = ++last_id;
        return (*address = slot->address) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size)
{
    void *address = NULL;
    CUresult result = allocate(&address, size);
    *out = (CUdeviceptr)address;
    return result;
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    (void)flags;
    if (capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        fake_cuda_crash("pinning memory in this mode would spoil another thread's capture");
    return allocate(address, size);
}

static const struct allocation *allocation_at(CUdeviceptr address)
{
    for (size_t i = 0; i < COUNT_OF(allocations); i++)
        if (allocations[i].context && allocations[i].address == (void *)address)
            return &allocations[i];
    return NULL;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    const struct allocation *allocation = allocation_at(address);
    if (allocation && attribute == CU_POINTER_ATTRIBUTE_CONTEXT)
        *(CUcontext *)value = allocation->context;
    else if (allocation && attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID)
        *(unsigned long long *)value = allocation->id;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void *target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(call, cuMemcpyDtoHAsync_v2, target, source, bytes, stream);
    const struct allocation *allocation = allocation_at(source);
    if (!allocation || allocation->context != stream->context)
        fake_cuda_crash("a copy's source is not in its stream's context");
    if (!(stream->flags & CU_STREAM_NON_BLOCKING))
        fake_cuda_crash("a copy on this stream would hold up the default stream");
    /* Word by word, since kernels may be writing. */
    for (size_t i = 0; i < bytes / sizeof(uint64_t); i++)
        ((uint64_t *)target)[i] = __atomic_load_n((uint64_t *)source + i, __ATOMIC_RELAXED);
    struct fake_script script = { .duration_ns = 1000, .variant = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH };
    stream_run(stream, &(struct CUgraphNode_st){ CUPTI_ACTIVITY_KIND_MEMCPY, NULL, bytes, script },
               call.data.correlationId, 0);
    return call_exit(&call, CUDA_SUCCESS);
}

void memory_end_with(CUcontext context)
{
    for (size_t i = 0; i < COUNT_OF(allocations); i++)
        if (allocations[i].context == context)
            allocations[i].context = NULL;
}
