/* work_commands.c: kernels, copies, memsets, waits and polls. */
#include "base/text.h"
#include "program/gpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WORK_OPTIONS " ns= count= device= slow= start= end="

/* In the order of CUpti_ActivityMemcpyKind and CUpti_ActivityMemoryKind. */
static const char *const copy_kinds[] = {
    "unknown",          "host_to_device", "device_to_host",  "host_to_array",
    "array_to_host",    "array_to_array", "array_to_device", "device_to_array",
    "device_to_device", "host_to_host",   "peer_to_peer",
};
static const char *const memory_kinds[] = {
    "unknown", "pageable", "pinned",        "device",
    "array",   "managed",  "device_static", "managed_static",
};

/* A name from the list, or any number. */
static uint8_t kind_of(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], word) == 0)
            return (uint8_t)i;
    return (uint8_t)script_number(word);
}

/* Returns how many times the work is to be submitted. */
static uint64_t script_work(words arguments, uint8_t variant)
{
    fake_cuda_script(&(struct fake_script){
        .duration_ns = script_option(arguments, "ns", 1000),
        .variant = variant,
        .host_memory = script_option(arguments, "pageable", 0) ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE
                       : script_option(arguments, "pinned", 0) ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED
                                                               : CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN,
        .grid = (uint32_t)script_option(arguments, "grid", 0),
        .slow = script_option(arguments, "slow", 0),
        .nameless = script_option(arguments, "nameless", 0),
        .stamped = script_has_option(arguments, "start") || script_has_option(arguments, "end"),
        .start = script_option(arguments, "start", 0),
        .end = script_option(arguments, "end", 0),
    });
    return script_option(arguments, "count", 1);
}

static void add_unescaped(struct text *text, const char *word)
{
    for (; *word; word++) {
        if (word[0] == '%' && word[1] && word[2]) {
            text_add_char(text, (char)strtoul((char[]){ word[1], word[2], '\0' }, NULL, 16));
            word += 2;
        } else {
            text_add_char(text, *word);
        }
    }
}

static CUfunction find_function(words arguments, uint64_t index)
{
    struct text ending = { 0 };
    add_unescaped(&ending, arguments[0]);
    if (script_has_option(arguments, "distinct"))
        text_printf(&ending, "%" PRIu64, index);
    size_t length = MAX(ending.length, script_option(arguments, "length", 0));
    char *name = malloc(length + 1);
    if (!name)
        script_fail("out of memory");
    memset(name, 'x', length);
    memcpy(name + length - ending.length, text_string(&ending), ending.length + 1);

    CUfunction function;
    CHECK(cuModuleGetFunction(&function, NULL, name));
    free(name);
    text_clear(&ending);
    return function;
}

static void init(words arguments)
{
    (void)arguments;
    CHECK(cuInit(0));
}

static void create_context(words arguments)
{
    gpu_stream(arguments);
}

static void launch_kernels(words arguments)
{
    CUstream stream = gpu_stream(arguments);
    uint64_t count = script_work(arguments, 0), names = script_option(arguments, "distinct", 1);
    for (uint64_t index = 0; index < names; index++) {
        CUfunction function = find_function(arguments, index);
        for (uint64_t i = 0; i < count; i++)
            CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    }
}

static void rename_kernel(words arguments)
{
    const char *symbol;
    CHECK(cuFuncGetName(&symbol, find_function(arguments, 0)));
    string_copy((char *)symbol, strlen(arguments[0]) + 1, arguments[1]);
}

static void copy(words arguments)
{
    CUstream stream = gpu_stream(arguments);
    uint8_t kind = kind_of(arguments[0], copy_kinds, COUNT_OF(copy_kinds));
    size_t bytes = script_option(arguments, "bytes", 1024);
    for (uint64_t left = script_work(arguments, kind); left; left--)
        CHECK(kind == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP
                  ? cuMemcpyPeerAsync(0, NULL, 0, NULL, bytes, stream)
                  : cuMemcpyAsync(0, 0, bytes, stream));
}

static void set_memory(words arguments)
{
    CUstream stream = gpu_stream(arguments);
    uint8_t kind = kind_of(arguments[0], memory_kinds, COUNT_OF(memory_kinds));
    size_t bytes = script_option(arguments, "bytes", 1024);
    for (uint64_t left = script_work(arguments, kind); left; left--)
        CHECK(cuMemsetD8Async(0, 0, bytes, stream));
}

static CUevent record_event(CUstream stream)
{
    CUevent event;
    CHECK(cuEventCreate(&event, 0));
    CHECK(cuEventRecord(event, stream));
    return event;
}

static CUresult wait_once(const char *kind, CUstream stream, CUevent event)
{
    if (strcmp(kind, "context") == 0)
        return cuCtxSynchronize();
    if (strcmp(kind, "context_v2") == 0)
        return cuCtxSynchronize_v2(NULL);
    if (strcmp(kind, "stream") == 0)
        return cuStreamSynchronize(stream);
    if (strcmp(kind, "event") == 0)
        return cuEventSynchronize(event);
    if (strcmp(kind, "stream_wait_event") == 0)
        return cuStreamWaitEvent(stream, event, 0);
    script_fail("there is no wait of kind %s", kind);
}

static void wait_for_gpu(words arguments)
{
    CUstream stream = gpu_stream(arguments);
    CUevent event = record_event(stream);
    for (uint64_t left = script_option(arguments, "count", 1); left; left--)
        CHECK(wait_once(arguments[0], stream, event));
    CHECK(cuEventDestroy(event));
}

static void poll_gpu(words arguments)
{
    CUstream stream = gpu_stream(arguments);
    CUevent event = record_event(stream);
    for (uint64_t left = script_option(arguments, "count", 1); left; left--) {
        cuEventQuery(event);
        cuStreamQuery(stream);
    }
    CHECK(cuEventDestroy(event));
}

const struct command work_commands[] = {
    { "init", init, 0, "" },
    { "context", create_context, 0, " device=" },
    { "reset", gpu_reset, 0, " device=" },
    { "kernel", launch_kernels, 1, WORK_OPTIONS " distinct= length= nameless= grid=" },
    { "rename", rename_kernel, 2, "" },
    { "copy", copy, 1, WORK_OPTIONS " bytes= pageable= pinned=" },
    { "memset", set_memory, 1, WORK_OPTIONS " bytes=" },
    { "wait", wait_for_gpu, 1, " count= device=" },
    { "poll", poll_gpu, 0, " count= device=" },
    { 0 },
};
