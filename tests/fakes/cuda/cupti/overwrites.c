#include "cupti/overwrites.h"

#include "base/clock.h"

#define SLOTS 65536

static _Atomic uint32_t last_by_nodes[SLOTS]; /* By graph. */
static struct {
    _Atomic uint32_t correlation;
    _Atomic uint64_t end;
} overwritten[SLOTS]; /* By correlation id. */
static _Atomic bool any;

void overwrites_note(const struct fake_work *work, bool is_traced)
{
    if (!work->graph)
        return;
    uint32_t last = last_by_nodes[work->graph % SLOTS];
    if (is_traced && work->kind != CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
        last_by_nodes[work->graph % SLOTS] = work->correlation;
    } else if (last) {
        overwritten[last % SLOTS].end = clock_unix_ns();
        overwritten[last % SLOTS].correlation = last;
        any = true;
    }
}

void overwrites_apply(uint8_t *buffer, size_t valid_size)
{
    CUpti_Activity *record = NULL;
    while (any && cuptiActivityGetNextRecord(buffer, valid_size, &record) == CUPTI_SUCCESS) {
        CUpti_ActivityKernel9 *kernel = (CUpti_ActivityKernel9 *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->graphId &&
            overwritten[kernel->correlationId % SLOTS].correlation == kernel->correlationId)
            kernel->end = overwritten[kernel->correlationId % SLOTS].end;
    }
}
