#include "cupti/library.h"

#include "cupti/buffers.h"
#include "cupti/callbacks.h"
#include "cupti/records.h"

#include <stdatomic.h>
#include <stdlib.h>

uint32_t library_version = DEFAULT_VERSION;
static _Atomic uint32_t detaches;

__attribute__((constructor)) static void read_version(void)
{
    const char *chosen = getenv("FAKE_CUPTI_VERSION");
    if (chosen)
        library_version = (uint32_t)strtoul(chosen, NULL, 10);
}

static struct fake_tool_state current_state(void)
{
    return (struct fake_tool_state){ records_graph_trace_switches(), detaches,
                                     fake_cupti_is_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) };
}

CUptiResult library_attach(void)
{
    static const struct fake_tool tool = { callbacks_notify, records_write, current_state };
    int driver_version;
    cuDriverGetVersion(&driver_version);
    if (library_version >= VERSION_13_0 && driver_version < 13000)
        return CUPTI_ERROR_NOT_INITIALIZED;
    static _Atomic bool is_started;
    if (!atomic_exchange(&is_started, true))
        atexit(callbacks_at_exit);
    fake_cuda_attach(&tool);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
    if (fake_cuda_is_replaying())
        fake_cuda_crash("cuptiFinalize was called while a graph replay was in flight");
    callbacks_reset();
    records_reset();
    buffers_reset();
    detaches++;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = library_version;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name)
{
#define NAME(code) [code] = #code
    static const char *const names[] = {
        NAME(CUPTI_SUCCESS),
        NAME(CUPTI_ERROR_INVALID_PARAMETER),
        NAME(CUPTI_ERROR_INVALID_OPERATION),
        NAME(CUPTI_ERROR_MAX_LIMIT_REACHED),
        NAME(CUPTI_ERROR_NOT_INITIALIZED),
        NAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED),
    };
    *name = (size_t)result < sizeof(names) / sizeof(names[0]) ? names[result] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *ordinal)
{
    *ordinal = fake_cuda_context_device(context);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
    (void)context, (void)per_thread;
    *id = fake_cuda_stream_id(stream);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id)
{
    *id = fake_cuda_graph_id(graph);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec executable, uint32_t *id)
{
    *id = fake_cuda_executable_id(executable);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
    *id = fake_cuda_node_id(node);
    return CUPTI_SUCCESS;
}
