#include "driver/devices.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_GPU_BYTE 0x10
#define FIRST_SLICE_BYTE 0x80

static struct device {
    uint8_t uuid_byte;
    uint8_t card_uuid_byte; /* Differs for a MIG slice. */
} devices[DEVICE_LIMIT];
static int device_count;
static _Atomic bool initialized;

struct settings settings;

static uint64_t number_in(const char *variable, uint64_t fallback)
{
    const char *chosen = getenv(variable);
    return chosen ? strtoull(chosen, NULL, 10) : fallback;
}

/* "1,0" puts GPU 1 behind ordinal 0; "0:2" is MIG slice 2, on GPU 0. */
static void read_devices(void)
{
    char *next = getenv("FAKE_CUDA_GPUS");
    for (next = next ? next : "0"; *next && device_count < DEVICE_LIMIT; next += *next == ',') {
        struct device *device = &devices[device_count++];
        device->uuid_byte = device->card_uuid_byte = FIRST_GPU_BYTE + strtoul(next, &next, 10);
        if (*next == ':')
            device->uuid_byte = FIRST_SLICE_BYTE + strtoul(next + 1, &next, 10);
    }
}

static void read_settings(void)
{
    settings = (struct settings){
        .gap_ns = number_in("FAKE_CUDA_GAP_NS", 1500),
        .graph_gap_ns = number_in("FAKE_CUDA_GRAPH_GAP_NS", 350),
        .free_bytes = number_in("FAKE_CUDA_FREE_MIB", TOTAL_MIB) << 20,
        .node_bytes = number_in("FAKE_CUDA_NODE_BYTES", 2048),
        .graph_launch_ms = number_in("FAKE_CUDA_GRAPH_LAUNCH_MS", 0),
        .launches_block = number_in("CUDA_LAUNCH_BLOCKING", 0),
    };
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
    read_settings();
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
    *version = (int)number_in("FAKE_CUDA_DRIVER_VERSION", 13000);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    if (!initialized)
        return CUDA_ERROR_NOT_INITIALIZED;
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult device_check(CUdevice device)
{
    if (!initialized)
        return CUDA_ERROR_NOT_INITIALIZED;
    return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return device_check(ordinal);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    CUresult result = device_check(device);
    if (result == CUDA_SUCCESS)
        memset(uuid, devices[device].uuid_byte, sizeof(*uuid));
    return result;
}

/* The first version, which names the card around a MIG slice. */
#undef cuDeviceGetUuid
__attribute__((visibility("default"))) CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    CUresult result = device_check(device);
    if (result == CUDA_SUCCESS)
        memset(uuid, devices[device].card_uuid_byte, sizeof(*uuid));
    return result;
}
