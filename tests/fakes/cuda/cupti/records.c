#include "cupti/records.h"

#include "base/clock.h"
#include "cupti/buffers.h"
#include "cupti/faults.h"
#include "cupti/library.h"
#include "cupti/overwrites.h"

#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* In the 32 buffers that the library allows. */
#define SLOTS_ON_GPU 3200000

/* A record's reserved pointer holds its work's `ready_ns`. */
#define LAYOUT(of_12, of_13, reserved)                                                             \
    {                                                                                              \
        sizeof(of_12), sizeof(of_13), offsetof(of_13, end), offsetof(of_13, reserved)              \
    }

static const struct layout {
    size_t size_in_12;
    size_t size_in_13;
    size_t end_offset;
    size_t ready_offset;
} layouts[CUPTI_ACTIVITY_KIND_COUNT] = {
    [CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] =
        LAYOUT(CUpti_ActivityKernel9, CUpti_ActivityKernel10, reserved0),
    [CUPTI_ACTIVITY_KIND_MEMCPY] = LAYOUT(CUpti_ActivityMemcpy5, CUpti_ActivityMemcpy6, reserved0),
    [CUPTI_ACTIVITY_KIND_MEMCPY2] =
        LAYOUT(CUpti_ActivityMemcpyPtoP4, CUpti_ActivityMemcpyPtoP4, reserved0),
    [CUPTI_ACTIVITY_KIND_MEMSET] = LAYOUT(CUpti_ActivityMemset4, CUpti_ActivityMemset4, reserved0),
    [CUPTI_ACTIVITY_KIND_GRAPH_TRACE] =
        LAYOUT(CUpti_ActivityGraphTrace, CUpti_ActivityGraphTrace2, reserved),
    [CUPTI_ACTIVITY_KIND_OVERHEAD] =
        LAYOUT(CUpti_ActivityOverhead3, CUpti_ActivityOverhead3, overheadData),
};

/* Odd while the kind is on. */
static _Atomic uint32_t switches[CUPTI_ACTIVITY_KIND_COUNT];

static size_t size_of(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_MEMCPY && library_version >= VERSION_12_8)
        return sizeof(CUpti_ActivityMemcpy6);
    return library_version < VERSION_13_0 ? layouts[kind].size_in_12 : layouts[kind].size_in_13;
}

static const char *name_of(const struct fake_work *work)
{
    if (!work->name || library_version < VERSION_13_0 || library_version >= VERSION_13_4_1)
        return work->name;
    return faults.borrow_names ? work->driver_name : work->first_name;
}

/* Only fields that every version has are set. */
#define FILL_COMMON(record, work)                                                                  \
    ((record)->kind = (work)->kind, (record)->start = (work)->start, (record)->end = (work)->end,  \
     (record)->deviceId = (work)->device, (record)->streamId = (work)->stream,                     \
     (record)->correlationId = (work)->correlation, (record)->graphId = (work)->graph)

static void fill(void *record, const struct fake_work *work)
{
    if (work->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        CUpti_ActivityKernel9 *kernel = record;
        FILL_COMMON(kernel, work);
        kernel->name = name_of(work);
        kernel->graphNodeId = (uint64_t)work->graph << 32 | work->node;
        kernel->gridX = (int32_t)work->grid;
        kernel->gridY = kernel->gridZ = kernel->blockZ = work->grid > 0;
        kernel->blockY = work->grid ? (int32_t)work->block_y : 0;
        kernel->blockX = work->grid ? (int32_t)work->block : 0;
        kernel->registersPerThread = (uint16_t)work->registers;
        kernel->staticSharedMemory = (int32_t)work->static_shared;
        kernel->dynamicSharedMemory = (int32_t)work->dynamic_shared;
    } else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        CUpti_ActivityMemcpy5 *copy = record;
        FILL_COMMON(copy, work);
        copy->copyKind = work->variant;
        copy->srcKind = work->host_memory;
        copy->bytes = work->bytes;
        if (library_version >= VERSION_12_8)
            ((CUpti_ActivityMemcpy6 *)record)->copyCount = work->copies ? work->copies : 1;
    } else if (work->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        CUpti_ActivityMemcpyPtoP4 *copy = record;
        FILL_COMMON(copy, work);
        copy->copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
        copy->bytes = work->bytes;
    } else if (work->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        CUpti_ActivityMemset4 *set = record;
        FILL_COMMON(set, work);
        set->memoryKind = work->variant;
        set->bytes = work->bytes;
    } else if (work->kind == CUPTI_ACTIVITY_KIND_OVERHEAD) {
        *(CUpti_ActivityOverhead3 *)record =
            (CUpti_ActivityOverhead3){ .kind = work->kind, .start = work->start, .end = work->end };
    } else {
        CUpti_ActivityGraphTrace *replay = record;
        FILL_COMMON(replay, work);
    }
}

static void write_record(const struct fake_work *work)
{
    size_t size = size_of(work->kind);
    uint8_t *record = buffers_begin_record(size, work->ready_ns);
    if (!record)
        return;
    memset(record, 0, size);
    fill(record, work);
    memcpy(record + layouts[work->kind].ready_offset, &work->ready_ns, sizeof(work->ready_ns));
    buffers_end_record();
}

static void write_oddly(struct fake_work work)
{
    write_record(&(struct fake_work){
        .kind = CUPTI_ACTIVITY_KIND_OVERHEAD, .start = work.start, .end = work.end });
    work.device = INT_MAX;
    write_record(&work);
}

/* No slot for timestamps is used again while older work still runs. */
static void take_slot(const struct fake_work *work)
{
    static _Atomic uint64_t blocked_until, taken;
    if (work->ready_ns > blocked_until)
        blocked_until = work->ready_ns;
    if (!faults.keep_buffers && (!blocked_until || clock_unix_ns() > blocked_until)) {
        if (taken)
            blocked_until = taken = 0;
    } else if (++taken > SLOTS_ON_GPU && work->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
        fake_cuda_crash("a replay found no slot for its timestamps");
    }
}

void records_write(const struct fake_work *work)
{
    /* For a graph the driver has looked, and a switch since then must not lose the replay. */
    bool is_traced = work->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE || switches[work->kind] % 2;
    overwrites_note(work, is_traced);
    if (!is_traced)
        return;
    take_slot(work);
    if (faults.odd_records)
        write_oddly(*work);
    else
        write_record(work);
}

static bool step(uint8_t *buffer, size_t valid_size, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + size_of((*record)->kind) : buffer;
    if (next >= buffer + valid_size)
        return false;
    *record = (CUpti_Activity *)next;
    return true;
}

/* Buffers are completed one at a time, so one page serves all. */
static bool step_guarded(uint8_t *buffer, size_t valid_size, CUpti_Activity **copy)
{
    static uint8_t *pages;
    static CUpti_Activity *original;
    size_t page = (size_t)getpagesize();
    if (!pages) {
        pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED || mprotect(pages, page, PROT_READ | PROT_WRITE) < 0)
            abort();
    }
    if (!*copy)
        original = NULL;
    if (!step(buffer, valid_size, &original))
        return false;
    size_t size = size_of(original->kind);
    *copy = memcpy(pages + page - size, original, size);
    return true;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid_size, CUpti_Activity **record)
{
    if (faults.guard_records ? step_guarded(buffer, valid_size, record)
                             : step(buffer, valid_size, record))
        return CUPTI_SUCCESS;
    if (!faults.unreadable)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    faults.unreadable--;
    return CUPTI_ERROR_INVALID_KIND;
}

void records_cut_unfinished(uint8_t *buffer, size_t valid_size, uint64_t now_ns)
{
    CUpti_Activity *record = NULL;
    while (step(buffer, valid_size, &record)) {
        const struct layout *layout = &layouts[record->kind];
        uint64_t ready_ns;
        memcpy(&ready_ns, (uint8_t *)record + layout->ready_offset, sizeof(ready_ns));
        if (ready_ns > now_ns)
            memset((uint8_t *)record + layout->end_offset, 0, sizeof(uint64_t));
    }
}

static CUptiResult switch_kind(CUpti_ActivityKind kind, bool on)
{
    if (kind >= CUPTI_ACTIVITY_KIND_COUNT)
        return CUPTI_ERROR_INVALID_PARAMETER;
    uint32_t count = switches[kind];
    while (count % 2 != on && !atomic_compare_exchange_weak(&switches[kind], &count, count + 1))
        continue;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    CUptiResult result = library_attach();
    if (faults.slow_enable && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        clock_sleep(300 * NS_PER_MS);
    return result == CUPTI_SUCCESS ? switch_kind(kind, true) : result;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return switch_kind(kind, false);
}

bool fake_cupti_is_enabled(CUpti_ActivityKind kind)
{
    return switches[kind] % 2;
}

uint32_t records_graph_trace_switches(void)
{
    return switches[CUPTI_ACTIVITY_KIND_GRAPH_TRACE];
}

void records_reset(void)
{
    for (int kind = 0; kind < CUPTI_ACTIVITY_KIND_COUNT; kind++)
        switch_kind(kind, false);
}
