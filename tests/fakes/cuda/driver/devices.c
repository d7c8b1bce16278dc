#include "driver/devices.h"

#include "driver/call.h"
#include "driver/memory.h"
#include "driver/streams.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE_LIMIT 16
#define FIRST_GPU_BYTE 0x10
#define FIRST_SLICE_BYTE 0x80

_Thread_local CUcontext current_context;

static _Thread_local CUcontext pushed_aside; /* The stack of contexts is one deep. */
static struct CUctx_st contexts[DEVICE_LIMIT];
static int device_count;
static _Atomic bool initialized;

/* "1,0" puts GPU 1 behind ordinal 0; "0:2" is MIG slice 2, on GPU 0. */
static void read_devices(void)
{
    char *next = getenv("FAKE_CUDA_GPUS");
    for (next = next ? next : "0"; *next && device_count < DEVICE_LIMIT; next += *next == ',') {
        CUcontext context = &contexts[device_count];
        context->ordinal = (uint32_t)device_count++;
        context->uuid_byte = context->card_uuid_byte = FIRST_GPU_BYTE + strtoul(next, &next, 10);
        if (*next == ':')
            context->uuid_byte = FIRST_SLICE_BYTE + strtoul(next + 1, &next, 10);
    }
}

static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path || !path[0])
        return;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (initialize)
        initialize();
    else
        fprintf(stderr, "stand-in driver: %s\n", dlerror());
}

/* CUDA does not survive a fork. */
static void on_fork_in_child(void)
{
    initialized = false;
}

static void start(void)
{
    read_devices();
    inject();
    pthread_atfork(NULL, NULL, on_fork_in_child);
    initialized = true;
}

CUresult cuInit(unsigned flags)
{
    (void)flags;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (!initialized)
        return CUDA_ERROR_NOT_INITIALIZED;
    return device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    const char *chosen = getenv("FAKE_CUDA_DRIVER_VERSION");
    *version = chosen ? (int)strtol(chosen, NULL, 10) : 13000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    if (!initialized)
        return CUDA_ERROR_NOT_INITIALIZED;
    *count = device_count;
    return CUDA_SUCCESS;
}

static CUresult check_device(CUdevice device)
{
    if (!initialized)
        return CUDA_ERROR_NOT_INITIALIZED;
    return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    CUresult result = check_device(device);
    if (result == CUDA_SUCCESS)
        memset(uuid, contexts[device].uuid_byte, sizeof(*uuid));
    return result;
}

/* The first version, which names the card around a MIG slice. */
#undef cuDeviceGetUuid
__attribute__((visibility("default"))) CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    CUresult result = check_device(device);
    if (result == CUDA_SUCCESS)
        memset(uuid, contexts[device].card_uuid_byte, sizeof(*uuid));
    return result;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(call, cuDevicePrimaryCtxRetain, context, device);
    CUresult result = check_device(device);
    if (result != CUDA_SUCCESS)
        return call_exit(&call, result);
    *context = &contexts[device];
    if (!atomic_flag_test_and_set(&(*context)->created))
        attached_tool()->notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                                &(CUpti_ResourceData){ .context = *context });
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(call, cuCtxSetCurrent, context);
    current_context = context;
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    pushed_aside = current_context;
    current_context = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    *context = current_context;
    current_context = pushed_aside;
    return CUDA_SUCCESS;
}

/* The context keeps its handle, and nothing else. */
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER(call, cuDevicePrimaryCtxReset_v2, device);
    memory_end_with(&contexts[device]);
    streams_end_with(&contexts[device]);
    return call_exit(&call, CUDA_SUCCESS);
}

uint32_t fake_cuda_context_device(CUcontext context)
{
    return context->ordinal;
}
