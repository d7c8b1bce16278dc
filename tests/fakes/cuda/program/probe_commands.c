/* probe_commands.c: the four instruments on the host, and histograms in device memory. */
#include "program/gpu.h"

#include <graphsignal/probe.h>
#include <inttypes.h>
#include <stdio.h>

#define NAME_SIZE 256

static const char *name_at(words arguments, const char *stem, uint64_t index, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%s%" PRIu64, stem, index);
    return script_has_option(arguments, "distinct") ? name : stem;
}

static graphsignal_probe_entry *instrument(const char *name, graphsignal_instrument_type type)
{
    return graphsignal_probe_register(name, type, NULL, NULL, 0);
}

static void add_to_counters(words arguments)
{
    char name[NAME_SIZE];
    for (uint64_t i = 0; i < script_option(arguments, "distinct", 1); i++)
        graphsignal_add(instrument(name_at(arguments, arguments[0], i, name), GRAPHSIGNAL_COUNTER),
                        script_number(arguments[1]));
}

static void set_gauge(words arguments)
{
    graphsignal_set(instrument(arguments[0], GRAPHSIGNAL_GAUGE), strtod(arguments[1], NULL));
}

static void observe(words arguments)
{
    graphsignal_probe_entry *entry = instrument(arguments[0], GRAPHSIGNAL_HISTOGRAM);
    uint64_t value = script_number(arguments[1]);
    for (uint64_t left = script_option(arguments, "count", 1); left; left--)
        graphsignal_record(entry, value);
}

static void add_to_frames(words arguments)
{
    graphsignal_probe_entry *entry = instrument(arguments[0], GRAPHSIGNAL_PROFILE);
    char name[NAME_SIZE];
    for (uint64_t i = 0; i < script_option(arguments, "distinct", 1); i++)
        graphsignal_profile_add_by_name(entry, name_at(arguments, arguments[1], i, name),
                                        script_number(arguments[2]));
}

static void time_scope(words arguments)
{
    GRAPHSIGNAL_SCOPE("scope_nanoseconds");
    script_run(arguments);
}

/* The calls of probe_cuda.h, in the driver's terms. */
static graphsignal_instrument_data *new_device_block(void)
{
    CUdeviceptr block;
    CUstream stream;
    CHECK(cuMemAlloc(&block, sizeof(graphsignal_instrument_data)));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    graphsignal_tell_profiler_("graphsignal_probe_own_stream", stream);
    fake_cuda_script(&(struct fake_script){ .duration_ns = 1000 });
    CHECK(cuMemcpyAsync(block, 0, sizeof(graphsignal_instrument_data), stream));
    CHECK(cuStreamSynchronize(stream));
    graphsignal_tell_profiler_("graphsignal_probe_own_stream", NULL);
    CHECK(cuStreamDestroy(stream));
    *(graphsignal_instrument_data *)block = (graphsignal_instrument_data){ .min = UINT64_MAX };
    return (graphsignal_instrument_data *)block;
}

static void observe_on_device(words arguments)
{
    gpu_stream(arguments);
    char name[NAME_SIZE];
    for (uint64_t i = 0; i < script_option(arguments, "distinct", 1); i++) {
        graphsignal_probe_entry *entry = graphsignal_probe_register_storage(
            name_at(arguments, arguments[0], i, name), GRAPHSIGNAL_HISTOGRAM, NULL, NULL, 0,
            new_device_block(), (int)script_option(arguments, "device", 0));
        /* Playing the kernel, which can reach the block. */
        graphsignal_probe_entry reachable = { .type = GRAPHSIGNAL_HISTOGRAM,
                                              .data = entry ? entry->data : NULL };
        graphsignal_record(entry ? &reachable : NULL, script_number(arguments[1]));
    }
}

const struct command probe_commands[] = {
    { "add", add_to_counters, 2, " distinct=" },
    { "set", set_gauge, 2, "" },
    { "observe", observe, 2, " count=" },
    { "frame", add_to_frames, 3, " distinct=" },
    { "scope", time_scope, 0, BLOCK },
    { "observe-on-gpu", observe_on_device, 2, " device= distinct=" },
    { 0 },
};
