// What the test programs share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t checked = (call);                                                              \
        if (checked != cudaSuccess) {                                                              \
            fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(checked));                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

__device__ inline unsigned long long gpu_now()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__device__ inline void spin(unsigned long long nanoseconds)
{
    for (unsigned long long start = gpu_now(); gpu_now() - start < nanoseconds;)
        continue;
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

template <class Work> cudaGraph_t capture(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

template <class Work> cudaGraphExec_t instantiate(cudaStream_t stream, Work work)
{
    cudaGraphExec_t executable;
    cudaGraph_t graph = capture(stream, work);
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

template <class Work> void update(cudaGraphExec_t executable, cudaStream_t stream, Work work)
{
    cudaGraphExecUpdateResultInfo info;
    cudaGraph_t graph = capture(stream, work);
    CHECK(cudaGraphExecUpdate(executable, graph, &info));
    CHECK(cudaGraphDestroy(graph));
}
