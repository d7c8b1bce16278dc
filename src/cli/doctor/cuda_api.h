/* cuda_api.h: the CUDA driver, as the doctor loads it. */
#ifndef CLI_DOCTOR_CUDA_API_H
#define CLI_DOCTOR_CUDA_API_H

#include "base/symbols.h"

#include <cuda.h>

#define CUDA_LIBRARY "libcuda.so.1"

#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit)                                                                                      \
    X(cuGetErrorName)                                                                              \
    X(cuDriverGetVersion)                                                                          \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxSetCurrent)                                                                             \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuMemAlloc)                                                                                  \
    X(cuMemsetD8Async)                                                                             \
    X(cuLaunchKernel)                                                                              \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamDestroy)

struct cuda_api {
#define X(name) SYMBOL_MEMBER(name);
    CUDA_FUNCTIONS(X)
#undef X
};

/* Returns NULL, or why it did not load. */
const char *cuda_api_load(struct cuda_api *cuda);
/* A sentence on what failed, and one on what to do. It lasts until the next call. */
const char *cuda_api_explain(const struct cuda_api *cuda, const char *step, CUresult result);

#endif
