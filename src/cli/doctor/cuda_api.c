#include "cli/doctor/cuda_api.h"

#include "base/macros.h"

#include <dlfcn.h>
#include <stdio.h>

static char message[512];

const char *cuda_api_load(struct cuda_api *cuda)
{
    static const struct symbol symbols[] = {
#define X(name) SYMBOL_ENTRY(struct cuda_api, name, true),
        CUDA_FUNCTIONS(X)
#undef X
    };
    void *library = dlopen(CUDA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return dlerror();
    const char *missing = symbols_resolve(library, symbols, COUNT_OF(symbols), cuda);
    if (!missing)
        return NULL;
    snprintf(message, sizeof(message), CUDA_LIBRARY " has no %s", missing);
    return message;
}

static const char *fix_for(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_INVALID_DEVICE:
        return "Check CUDA_VISIBLE_DEVICES; in a container, pass the GPUs in (docker run --gpus "
               "all).";
    case CUDA_ERROR_STUB_LIBRARY:
        return "This libcuda is only for linking; take the toolkit's stubs folder off "
               "LD_LIBRARY_PATH.";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "This libcuda does not match the kernel's driver; reboot after an upgrade, or take "
               "the toolkit's compat folder off the loader's path.";
    case CUDA_ERROR_SYSTEM_NOT_READY:
        return "Start nvidia-fabricmanager.";
    case CUDA_ERROR_OUT_OF_MEMORY:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return "The GPU is full or taken; name another with CUDA_VISIBLE_DEVICES.";
    default:
        return "See whether nvidia-smi works, and whether this user can open /dev/nvidia*.";
    }
}

const char *cuda_api_explain(const struct cuda_api *cuda, const char *step, CUresult result)
{
    const char *name = NULL;
    cuda->cuGetErrorName(result, &name);
    snprintf(message, sizeof(message), "%s gave error %d (%s). %s", step, (int)result,
             name ? name : "unnamed", fix_for(result));
    return message;
}
