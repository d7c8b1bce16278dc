#include "program/gpu.h"

static _Thread_local CUstream streams[16];
static _Thread_local CUgraphExec graphs[64];

void gpu_check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS)
        script_fail("%s gave error %d", call, result);
}

CUstream gpu_stream(words arguments)
{
    CUdevice device;
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, (int)script_option(arguments, "device", 0)));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    if (!streams[device])
        CHECK(cuStreamCreate(&streams[device], CU_STREAM_NON_BLOCKING));
    return streams[device];
}

CUgraphExec *gpu_graph(const char *number)
{
    uint64_t index = script_number(number);
    if (index >= COUNT_OF(graphs))
        script_fail("there is no room for graph %s", number);
    return &graphs[index];
}

void gpu_reset(words arguments)
{
    CUdevice device = (CUdevice)script_option(arguments, "device", 0);
    CHECK(cuDevicePrimaryCtxReset(device));
    streams[device] = NULL;
}

void gpu_release(void)
{
    for (size_t i = 0; i < COUNT_OF(graphs); i++)
        if (graphs[i])
            CHECK(cuGraphExecDestroy(graphs[i]));
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i])
            CHECK(cuStreamDestroy(streams[i]));
}
