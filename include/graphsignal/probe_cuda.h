/* probe_cuda.h: histograms that kernels record into. It needs the CUDA runtime. See probe.h. */
#ifndef GRAPHSIGNAL_PROBE_CUDA_H
#define GRAPHSIGNAL_PROBE_CUDA_H

#include "probe.h"

#include <cuda_runtime.h>

/* On a stream of its own, which waits for no other, and which the profiler leaves uncounted. */
static inline int graphsignal_clear_device_block_(graphsignal_instrument_data *block)
{
    graphsignal_instrument_data empty;
    memset(&empty, 0, sizeof(empty));
    empty.min = UINT64_MAX;
    cudaStream_t stream;
    if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess)
        return 0;
    graphsignal_tell_profiler_("graphsignal_probe_own_stream", stream);
    int cleared = cudaMemcpyAsync(block, &empty, sizeof(empty), cudaMemcpyHostToDevice, stream) ==
                      cudaSuccess &&
                  cudaStreamSynchronize(stream) == cudaSuccess;
    graphsignal_tell_profiler_("graphsignal_probe_own_stream", NULL);
    cudaStreamDestroy(stream);
    return cleared;
}

/* A block that goes unused is not freed, since cudaFree() waits for the whole GPU. */
static inline graphsignal_instrument_data *graphsignal_new_device_block_(int *device)
{
    cudaError_t earlier_error = cudaPeekAtLastError();
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    void *block = NULL;
    if (cudaThreadExchangeStreamCaptureMode(&mode) == cudaSuccess) {
        if (cudaGetDevice(device) != cudaSuccess ||
            cudaMalloc(&block, sizeof(graphsignal_instrument_data)) != cudaSuccess ||
            !graphsignal_clear_device_block_((graphsignal_instrument_data *)block))
            block = NULL;
        cudaThreadExchangeStreamCaptureMode(&mode);
    }
    if (earlier_error == cudaSuccess)
        (void)cudaGetLastError();
    return (graphsignal_instrument_data *)block;
}

/*
 * Finds or makes a histogram in the current GPU's memory, also during a graph capture. Finding one
 * makes no CUDA call. With several GPUs, give each a tag of its own. NULL on failure.
 */
static inline graphsignal_probe_entry *graphsignal_probe_register_cuda(const char *name,
                                                                       const char *const *keys,
                                                                       const char *const *values,
                                                                       size_t tag_count)
{
    graphsignal_probe_registry *registry = GRAPHSIGNAL_REGISTRY_;
    if (!GRAPHSIGNAL_ENABLED_ || !name || !name[0])
        return NULL;
    graphsignal_probe_entry wanted;
    graphsignal_describe_(&wanted, name, keys, values, tag_count);
    graphsignal_probe_entry *entry = graphsignal_find_(registry, &wanted);
    if (entry)
        return entry;

    int device = 0;
    graphsignal_instrument_data *block = NULL;
    if (graphsignal_probe_reader_count(registry) < GRAPHSIGNAL_PROBE_MAX_INSTRUMENTS)
        block = graphsignal_new_device_block_(&device);
    if (!block)
        __atomic_fetch_add(&registry->dropped, 1, __ATOMIC_RELAXED);
    return graphsignal_probe_register_storage(name, GRAPHSIGNAL_HISTOGRAM, keys, values, tag_count,
                                              block, device);
}

/* What to pass to a kernel. NULL for an instrument on the host. */
static inline graphsignal_instrument_data *
graphsignal_probe_device_data(const graphsignal_probe_entry *entry)
{
    return entry && entry->storage == GRAPHSIGNAL_STORAGE_DEVICE ? entry->data : NULL;
}

/* Both of the above in one, for a histogram without tags. */
static inline graphsignal_instrument_data *graphsignal_device_probe(const char *name)
{
    return graphsignal_probe_device_data(graphsignal_probe_register_cuda(name, NULL, NULL, 0));
}

#ifdef __CUDACC__

/* The GPU's clock, in nanoseconds. Before Hopper it may move in steps of a microsecond. */
static inline __device__ unsigned long long graphsignal_gtimer()
{
    unsigned long long now = 0;
    if (GRAPHSIGNAL_ENABLED_)
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
    return now;
}

/* One observation for each thread that calls it. */
static inline __device__ void graphsignal_device_record(graphsignal_instrument_data *data,
                                                        unsigned long long value)
{
    if (!GRAPHSIGNAL_ENABLED_ || !data)
        return;
    atomicMin((unsigned long long *)&data->min, value);
    atomicMax((unsigned long long *)&data->max, value);
    atomicAdd((unsigned long long *)&data->bins[graphsignal_probe_bin_index(value)], 1ull);
    atomicAdd((unsigned long long *)&data->sum, value);
    atomicAdd((unsigned long long *)&data->count, 1ull);
}

#define GRAPHSIGNAL_RECORD(data, value) graphsignal_device_record(data, value)

struct graphsignal_device_scope_ {
    graphsignal_instrument_data *data; /* NULL in the threads that do not record. */
    unsigned long long began;

    __device__ graphsignal_device_scope_(graphsignal_instrument_data *block, unsigned group_size)
    {
        unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        data = GRAPHSIGNAL_ENABLED_ && thread % group_size == 0 ? block : NULL;
        began = data ? graphsignal_gtimer() : 0;
    }

    __device__ ~graphsignal_device_scope_()
    {
        if (data)
            graphsignal_device_record(data, graphsignal_gtimer() - began);
    }
};

/*
 * Record the nanoseconds until the end of the enclosing block of code, as the first thread of each
 * thread block, or of each warp, sees them. They add no barrier.
 */
#define GRAPHSIGNAL_BLOCK_SCOPE(data)                                                              \
    graphsignal_device_scope_ GRAPHSIGNAL_UNIQUE_(graphsignal_scope_, __COUNTER__)(data, 1u << 31)
#define GRAPHSIGNAL_WARP_SCOPE(data)                                                               \
    graphsignal_device_scope_ GRAPHSIGNAL_UNIQUE_(graphsignal_scope_, __COUNTER__)(data, 32)

#endif
#endif
