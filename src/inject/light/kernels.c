#include "inject/light/kernels.h"

#include "engines/batch_signs.h"
#include "inject/account/work.h"
#include "inject/core/status.h"
#include "inject/light/admission.h"
#include "inject/light/stack_samples.h"

#include <stdlib.h>
#include <string.h>

#define ATTRIBUTE_LIMIT 16
/* The driver gives a thread no fewer, which is what CUPTI reports. */
#define LEAST_REGISTERS 16
/*
 * A first launch may load its code, which waits for the gate. And it may never end: then the stamp
 * behind it blocks its queue on the GPU, which with few connections other streams share.
 */
#define FIRST_TIMED 2
#define FIRST_TIMED_IN_SHARED_QUEUES 16
#define USUAL_CONNECTIONS 8

/* A launch's grid, block and dynamic shared memory, in the order of cuLaunchKernel(). */
enum {
    GRID = 0,
    BLOCK = 3,
    SHARED = 6,
    SIZE_COUNT,
};

static uint64_t first_timed = FIRST_TIMED;

void kernels_start(void)
{
    const char *connections = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    if (connections && strtol(connections, NULL, 10) < USUAL_CONNECTIONS)
        first_timed = FIRST_TIMED_IN_SHARED_QUEUES;
}

uint64_t kernels_first_timed(void)
{
    return first_timed;
}

#define RELEASE(place, value) atomic_store_explicit(&(place), value, memory_order_release)

/* Under the ledger's lock. */
static void remember(struct site_key key, uint32_t generation, struct stratum *stratum)
{
    static uint16_t next;
    _Atomic uint16_t *place = &light.shortcut->by_place[site_place(key)];
    struct site *site = &light.shortcut->sites[*place];
    struct site_key held = { site->function, site->grid, site->block_and_shared, site->stream,
                             site->context };
    /* Two that share a place also share a site, or they would go round all the others. */
    uint16_t number =
        held.function && site_place(held) == site_place(key) ? *place : next++ % SITE_LIMIT;
    site = &light.shortcut->sites[number];
    site->sequence++;
    RELEASE(site->generation, generation);
    RELEASE(site->function, key.function);
    RELEASE(site->grid, key.grid);
    RELEASE(site->block_and_shared, key.block_and_shared);
    RELEASE(site->stream, key.stream);
    RELEASE(site->context, key.context);
    RELEASE(site->counter, stratum->counter);
    RELEASE(site->note, stratum);
    site->sequence++;
    RELEASE(*place, number);
}

struct function_facts {
    const char *name;
    int registers;
    int static_shared_bytes;
};

static bool read_function(CUfunction function, struct function_facts *facts)
{
    if (!driver.cuFuncGetName || driver.cuFuncGetName(&facts->name, function))
        return false;
    driver.cuFuncGetAttribute(&facts->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    driver.cuFuncGetAttribute(&facts->static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                              function);
    return true;
}

static bool read_kernel(CUfunction function, CUdevice device, struct function_facts *facts)
{
    CUkernel kernel = (CUkernel)function;
    if (!driver.cuKernelGetName || driver.cuKernelGetName(&facts->name, kernel))
        return false;
    driver.cuKernelGetAttribute(&facts->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, device);
    driver.cuKernelGetAttribute(&facts->static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                kernel, device);
    return true;
}

static struct stratum *identify(struct site_key key, const uint32_t sizes[SIZE_COUNT],
                                const struct context *context)
{
    uint32_t generation = light.shortcut->generation;
    struct function_facts facts = { 0 };
    if (!read_function((CUfunction)key.function, &facts))
        read_kernel((CUfunction)key.function, context ? context->device : 0, &facts);
    if (facts.name && !light.shortcut->taped &&
        batch_sign_among(facts.name, SIGN_PROMPTS, SIGN_OPENS_EITHER))
        light.shortcut->taped = ledger_writer_memory(ledger);
    union ledger_detail shape = { .kernel_shape = {
                                      .registers = (uint32_t)MAX(facts.registers, LEAST_REGISTERS),
                                      .shared_bytes =
                                          (uint32_t)facts.static_shared_bytes + sizes[SHARED],
                                  } };
    memcpy(shape.kernel_shape.grid, sizes + GRID, sizeof(shape.kernel_shape.grid));
    memcpy(shape.kernel_shape.block, sizes + BLOCK, sizeof(shape.kernel_shape.block));
    bool key_is_whole = sizes[GRID + 1] <= UINT16_MAX && sizes[GRID + 2] <= UINT16_MAX &&
                        (sizes[BLOCK] | sizes[BLOCK + 1] | sizes[BLOCK + 2]) < 2048;

    ledger_writer_lock(ledger);
    struct work_rows rows =
        work_rows_of(LEDGER_KERNEL, facts.name && facts.name[0] ? facts.name : "unknown", &shape);
    struct stratum *stratum = strata_of_rows(rows, first_timed);
    stratum->is_kernel = true;
    if (key_is_whole)
        remember(key, generation, stratum);
    ledger_writer_unlock(ledger);
    return stratum;
}

/* Finds the work's context and stratum. Returns false if it is not to be counted. */
static bool admit(struct work *work, uintptr_t function, const uint32_t sizes[SIZE_COUNT])
{
    work->is_busy_time = true;
    work->extent = ledger_extent(sizes[GRID], sizes[BLOCK + 1]);
    if (!function || !work_admit(work))
        return false;
    struct site_key key = site_key_of(light.shortcut, function, sizes, (uintptr_t)work->stream);
    void *note;
    work->stratum =
        site_recall(light.shortcut, key, &note) ? note : identify(key, sizes, work->context);
    return true;
}

static int forward_uncounted(const struct work *work)
{
    int result = call_forward(work->call);
    if (result == CUDA_SUCCESS && light.shortcut->captures > 0)
        stack_samples_note_node(work->stream);
    return result;
}

int kernels_on_launch(const struct call *call)
{
    struct work work = { .call = call, .stream = call_stream(call) };
    uint32_t sizes[SIZE_COUNT];
    for (size_t i = 0; i < SIZE_COUNT; i++)
        sizes[i] = (uint32_t)call->words[1 + i];
    return admit(&work, call->words[0], sizes) ? samples_forward(&work) : forward_uncounted(&work);
}

/* A kernel that may start before the one ahead of it has ended would overlap the gate. */
static int forward_in_order(struct work work, const CUlaunchConfig *config)
{
    CUlaunchAttribute attributes[ATTRIBUTE_LIMIT];
    CUlaunchConfig ordered = *config;
    struct call call = *work.call;
    ordered.attrs = attributes;
    ordered.numAttrs = 0;
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            attributes[ordered.numAttrs++] = config->attrs[i];
    call.words[0] = (uintptr_t)&ordered;
    work.timed_call = &call;
    return samples_forward(&work);
}

int kernels_on_configured_launch(const struct call *call)
{
    const CUlaunchConfig *config = call_pointer(call, 0);
    if (!config)
        return call_forward(call);
    struct work work = { .call = call, .stream = call_explicit_stream(call, config->hStream) };
    const uint32_t sizes[] = { config->gridDimX,      config->gridDimY,  config->gridDimZ,
                               config->blockDimX,     config->blockDimY, config->blockDimZ,
                               config->sharedMemBytes };
    if (!admit(&work, call->words[1], sizes))
        return forward_uncounted(&work);
    return config->attrs && config->numAttrs <= ATTRIBUTE_LIMIT && stratum_is_due(work.stratum)
               ? forward_in_order(work, config)
               : samples_forward(&work);
}
