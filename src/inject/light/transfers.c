#include "inject/light/transfers.h"

#include "inject/account/own_thread.h"
#include "inject/context/wait_stacks.h"
#include "inject/core/status.h"
#include "inject/cuda/places.h"
#include "inject/light/admission.h"

/* Up to this size, a pageable copy to the GPU returns once it is staged. */
#define STAGED_BYTES (1 << 20)
/* A larger one takes so long that the call's own delay does not matter. */
#define UNGATED_PINNED_BYTES (16 << 20)
/* Far more than a transfer itself takes, unless it goes row by row or faults its pages in. */
#define LONGEST_START_NS 100000
#define LONGEST_NS_PER_BYTE 10

struct copy {
    struct place from, to;
    uint64_t bytes;
};

static const char *const directions[SIDE_COUNT][SIDE_COUNT] = {
    [SIDE_HOST] = { "host_to_host", "host_to_device", "host_to_array" },
    [SIDE_DEVICE] = { "device_to_host", "device_to_device", "device_to_array" },
    [SIDE_ARRAY] = { "array_to_host", "array_to_device", "array_to_array" },
};

static const struct place in_array = { .side = SIDE_ARRAY, .device = -1 };

static struct place described_place(CUmemorytype type, const void *host, CUdeviceptr device)
{
    return type == CU_MEMORYTYPE_ARRAY
               ? in_array
               : places_find(type == CU_MEMORYTYPE_HOST ? (CUdeviceptr)host : device);
}

#define DESCRIBED_COPY(params, depth)                                                              \
    (struct copy)                                                                                  \
    {                                                                                              \
        described_place((params)->srcMemoryType, (params)->srcHost, (params)->srcDevice),          \
            described_place((params)->dstMemoryType, (params)->dstHost, (params)->dstDevice),      \
            (params)->WidthInBytes *(params)->Height *(depth)                                      \
    }

_Static_assert(offsetof(CUDA_MEMCPY3D, Depth) == offsetof(CUDA_MEMCPY3D_PEER, Depth) &&
                   offsetof(CUDA_MEMCPY3D, dstDevice) == offsetof(CUDA_MEMCPY3D_PEER, dstDevice),
               "both are read as the first");

static struct copy read_copy(const struct call *call)
{
    const uintptr_t *words = call->words;
    const CUDA_MEMCPY2D *area = call_pointer(call, 0);
    const CUDA_MEMCPY3D *volume = call_pointer(call, 0);
    switch (call->form.kind) {
    case CALL_COPY:
        return (struct copy){ places_find(words[1]), places_find(words[0]), words[2] };
    case CALL_COPY_PEER:
        return (struct copy){ places_find(words[2]), places_find(words[0]), words[4] };
    case CALL_COPY_TO_ARRAY:
        return (struct copy){ places_find(words[2]), in_array, words[3] };
    case CALL_COPY_FROM_ARRAY:
        return (struct copy){ in_array, places_find(words[0]), words[3] };
    case CALL_COPY_ARRAYS:
        return (struct copy){ in_array, in_array, words[4] };
    case CALL_COPY_2D:
        return area ? DESCRIBED_COPY(area, 1) : (struct copy){ 0 };
    default:
        return volume ? DESCRIBED_COPY(volume, volume->Depth) : (struct copy){ 0 };
    }
}

/* Within a stratum, sizes differ by less than a factor of two. */
struct size_classes {
    struct stratum *_Atomic strata[64];
};

static struct stratum *stratum_of(struct size_classes *classes, enum ledger_family sizes,
                                  const char *name, unsigned memory, uint64_t bytes)
{
    uint32_t size_class = 63 - (uint32_t)__builtin_clzll(bytes);
    struct stratum *stratum = classes->strata[size_class];
    if (stratum)
        return stratum;
    union ledger_detail detail = { .words = { memory, size_class + 1 } };
    ledger_writer_lock(ledger);
    uint32_t row = ledger_writer_row(ledger, ledger_families[sizes].parent, name);
    stratum = strata_of_rows(
        (struct work_rows){ row, ledger_writer_part(ledger, sizes, row, &detail) }, 1);
    ledger_writer_unlock(ledger);
    classes->strata[size_class] = stratum;
    return stratum;
}

static bool has_host(const struct copy *copy)
{
    return copy->from.side == SIDE_HOST || copy->to.side == SIDE_HOST;
}

static bool is_pageable(const struct copy *copy)
{
    return copy->from.is_pageable || copy->to.is_pageable;
}

static struct stratum *stratum_of_copy(const struct copy *copy)
{
    static struct size_classes classes[SIDE_COUNT][SIDE_COUNT][LEDGER_COPY_PAGEABLE + 1],
        peer_classes;
    bool between_gpus =
        copy->from.device >= 0 && copy->to.device >= 0 && copy->from.device != copy->to.device;
    unsigned memory = is_pageable(copy) ? LEDGER_COPY_PAGEABLE
                      : has_host(copy)  ? LEDGER_COPY_PINNED
                                        : LEDGER_COPY_UNSTAGED;
    if (between_gpus)
        return stratum_of(&peer_classes, LEDGER_COPY_MEMORY, "peer_to_peer", memory, copy->bytes);
    return stratum_of(&classes[copy->from.side][copy->to.side][memory], LEDGER_COPY_MEMORY,
                      directions[copy->from.side][copy->to.side], memory, copy->bytes);
}

/* A call that waits for its copy cannot be gated, and without a gate a small one reads wrongly. */
static enum timing timing_of(const struct copy *copy, bool is_async)
{
    if (copy->from.side == SIDE_HOST && copy->to.side == SIDE_HOST)
        return TIMING_NONE;
    if (!has_host(copy) || (is_async && !is_pageable(copy)))
        return TIMING_GATED;
    if (copy->bytes > (is_pageable(copy) ? STAGED_BYTES : UNGATED_PINNED_BYTES))
        return TIMING_UNGATED;
    return is_async && copy->from.is_pageable ? TIMING_GATED : TIMING_NONE;
}

static bool admit(struct work *work, const struct call *call)
{
    *work = (struct work){ .call = call, .stream = call_stream(call) };
    return !own_thread_is_current() && work_admit(work);
}

static bool has_rows(const struct call *call)
{
    uint8_t kind = call->form.kind;
    return kind == CALL_COPY_2D || kind == CALL_COPY_3D || kind == CALL_SET_2D_8 ||
           kind == CALL_SET_2D_16 || kind == CALL_SET_2D_32;
}

static int forward(struct work *work, enum timing timing, bool is_managed)
{
    if (timing == TIMING_GATED && !is_managed && !has_rows(work->call))
        work->longest_ns = LONGEST_START_NS + LONGEST_NS_PER_BYTE * work->bytes;
    work->timing = contexts_can_stamp_copies(work->context, work->stream) ? timing : TIMING_NONE;
    return samples_forward(work);
}

HOT int transfers_on_copy(const struct call *call)
{
    struct work work;
    struct copy copy;
    if (!admit(&work, call) || !(copy = read_copy(call)).bytes)
        return call_forward(call);
    work.stratum = stratum_of_copy(&copy);
    work.bytes = copy.bytes;
    bool is_async = call->form.stream != NO_STREAM;
    bool waits =
        light.has_stacks && copy.from.side != SIDE_HOST && place_makes_copy_wait(copy.to, is_async);
    uint64_t began_ns = waits ? waits_begin_copy() : 0;
    int result =
        forward(&work, timing_of(&copy, is_async), copy.from.is_managed || copy.to.is_managed);
    if (waits)
        wait_stacks_add(waits_end_copy(began_ns));
    return result;
}

/* Its copies run side by side, so they take the times of single ones, if there are any. */
int transfers_on_batch(const struct call *call)
{
    struct work work;
    bool counts = admit(&work, call);
    int result = call_forward(call);
    const CUdeviceptr *targets = call_pointer(call, 0), *sources = call_pointer(call, 1);
    const size_t *sizes = call_pointer(call, 2);
    for (size_t i = 0; counts && result == CUDA_SUCCESS && i < call->words[3]; i++) {
        struct copy copy = { places_find(sources[i]), places_find(targets[i]), sizes[i] };
        if (!(work.bytes = copy.bytes))
            continue;
        work.stratum = stratum_of_copy(&copy);
        samples_count(&work);
    }
    return result;
}

static uint64_t bytes_set(const struct call *call)
{
    static const uint8_t units[CALL_KIND_COUNT] = {
        [CALL_SET_8] = 1,    [CALL_SET_16] = 2,    [CALL_SET_32] = 4,
        [CALL_SET_2D_8] = 1, [CALL_SET_2D_16] = 2, [CALL_SET_2D_32] = 4,
    };
    return units[call->form.kind] *
           (has_rows(call) ? call->words[3] * call->words[4] : call->words[2]);
}

HOT int transfers_on_set(const struct call *call)
{
    static const char *const names[] = { "device", "managed", "pinned", "pageable" };
    static struct size_classes classes[COUNT_OF(names)];
    struct work work;
    if (!admit(&work, call) || !(work.bytes = bytes_set(call)))
        return call_forward(call);
    struct place place = places_find(call->words[0]);
    size_t kind = place.side == SIDE_DEVICE ? place.is_managed : 2 + place.is_pageable;
    work.stratum = stratum_of(&classes[kind], LEDGER_MEMSET_SIZE, names[kind], 0, work.bytes);
    return forward(&work, place.side == SIDE_DEVICE ? TIMING_GATED : TIMING_NONE, place.is_managed);
}
