/* cupti_commands.c: loading libraries, making CUPTI fail, and playing another client of it. */
#include "program/script.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* From the CUPTI that is loaded, since the program must not choose one itself. */
#define CUPTI(function) ((__typeof__(&(function)))find_in_cupti(#function))

static const struct {
    const char *name;
    CUpti_ActivityKind kind;
} kinds[] = {
    { "kernel", CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL },
    { "serial_kernel", CUPTI_ACTIVITY_KIND_KERNEL },
    { "copy", CUPTI_ACTIVITY_KIND_MEMCPY },
    { "peer_copy", CUPTI_ACTIVITY_KIND_MEMCPY2 },
    { "memset", CUPTI_ACTIVITY_KIND_MEMSET },
    { "graph", CUPTI_ACTIVITY_KIND_GRAPH_TRACE },
    { "synchronization", CUPTI_ACTIVITY_KIND_SYNCHRONIZATION },
    { "driver", CUPTI_ACTIVITY_KIND_DRIVER },
};

static void *find_in_cupti(const char *name)
{
    void *library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        library = dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        script_fail("no CUPTI with %s is loaded", name);
    return function;
}

static void check(CUptiResult result)
{
    if (result != CUPTI_SUCCESS)
        script_fail("CUPTI gave error %d", result);
}

static CUpti_ActivityKind kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return kinds[i].kind;
    script_fail("there is no kind %s", name);
}

static void load_library(words arguments)
{
    if (!dlopen(arguments[0], RTLD_NOW | RTLD_LOCAL))
        script_fail("%s", dlerror());
}

static void cause_fault(words arguments)
{
    if (!CUPTI(fake_cupti_fault)(arguments[0], script_option(arguments, "count", 1)))
        script_fail("there is no fault %s", arguments[0]);
}

static void print_state(words arguments)
{
    (void)arguments;
    printf("cupti:%s", CUPTI(fake_cupti_has_buffer_callbacks)() ? " buffers" : "");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (CUPTI(fake_cupti_is_enabled)(kinds[i].kind))
            printf(" %s", kinds[i].name);
    putchar('\n');
}

static void flush(words arguments)
{
    bool forced = script_option(arguments, "forced", 0);
    check(CUPTI(cuptiActivityFlushAll)(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0));
}

static void ignore_call(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data)
{
    (void)context, (void)domain, (void)id, (void)data;
}

static void subscribe(words arguments)
{
    (void)arguments;
    CUpti_SubscriberHandle subscriber;
    check(CUPTI(cuptiSubscribe)(&subscriber, ignore_call, NULL));
}

/* Nothing reads these records, so one buffer for each thread serves every request. */
static void lend_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    static _Thread_local uint64_t memory[512];
    *buffer = (uint8_t *)memory;
    *size = sizeof(memory);
    *record_limit = 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUPTI's. */
static void ignore_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t valid_size)
{
    (void)context, (void)stream, (void)buffer, (void)size, (void)valid_size;
}

static void take_buffers(words arguments)
{
    (void)arguments;
    check(CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, ignore_buffer));
}

static void enable(words arguments)
{
    check(CUPTI(cuptiActivityEnable)(kind_named(arguments[0])));
}

static void disable(words arguments)
{
    check(CUPTI(cuptiActivityDisable)(kind_named(arguments[0])));
}

static void finalize(words arguments)
{
    (void)arguments;
    check(CUPTI(cuptiFinalize)());
}

const struct command cupti_commands[] = {
    { "load", load_library, 1, "" },       { "fault", cause_fault, 1, " count=" },
    { "cupti-state", print_state, 0, "" }, { "flush", flush, 0, " forced=" },
    { "subscribe", subscribe, 0, "" },     { "take-buffers", take_buffers, 0, "" },
    { "enable", enable, 1, "" },           { "disable", disable, 1, "" },
    { "finalize", finalize, 0, "" },       { 0 },
};
