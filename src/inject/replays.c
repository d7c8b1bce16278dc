#include "inject/replays.h"

#include "base/clock.h"
#include "base/hash.h"
#include "inject/nvtx/ranges.h"
#include "inject/status.h"

#include <stdatomic.h>

#define SLOTS 8192
/* A replay lies in one of this many slots from its hash. The table is kept at most 1/4 full. */
#define PROBES 16

struct replay {
    bool in_use;
    uint32_t correlation;
    struct graph_rows rows;
    uint64_t launched_ns; /* UINT64_MAX until the launch has returned. */
    uint64_t start;       /* 0 until a node has come. */
    uint64_t end;
    uint32_t device;
    uint32_t stream;
};

static struct replay table[SLOTS];
static _Atomic size_t open_count;

static struct replay *find(uint32_t correlation, bool in_use)
{
    for (size_t i = 0, first = hash_u64(correlation); i < PROBES; i++) {
        struct replay *replay = &table[(first + i) % SLOTS];
        if (replay->in_use == in_use && (!in_use || replay->correlation == correlation))
            return replay;
    }
    return NULL;
}

static void forget(struct replay *replay)
{
    replay->in_use = false;
    open_count--;
}

bool replays_have_room(void)
{
    return open_count < SLOTS / 4;
}

void replays_begin(uint32_t correlation, struct graph_rows rows)
{
    struct replay *replay = find(correlation, false);
    if (!replay)
        return; /* Its nodes then count as in node mode. */
    *replay = (struct replay){ true, correlation, rows, .launched_ns = UINT64_MAX };
    open_count++;
}

void replays_launched(uint32_t correlation, bool succeeded)
{
    struct replay *replay = find(correlation, true);
    if (replay && succeeded)
        replay->launched_ns = clock_monotonic_ns();
    else if (replay)
        forget(replay);
}

static void add_to_part(const struct replay *replay, enum ledger_family family, uint32_t name_row,
                        uint64_t nanoseconds)
{
    union ledger_detail detail = { .words = { name_row } };
    ledger_writer_add(ledger, ledger_writer_part(ledger, family, replay->rows.graph, &detail),
                      nanoseconds, 0);
}

bool replays_add_node(const struct activity *node)
{
    struct replay *replay = open_count ? find(node->correlation, true) : NULL;
    if (!replay)
        return false;
    if (!replay->start) {
        add_to_part(replay, LEDGER_GRAPH_SAMPLED, 0, 0);
        replay->start = node->start;
        replay->device = node->device;
        replay->stream = node->stream;
    }
    replay->start = MIN(replay->start, node->start);
    replay->end = MAX(replay->end, node->end);
    /* Its copies and memsets stay out of the totals, as those of every other replay do. */
    if (node->family == LEDGER_KERNEL)
        add_to_part(replay, LEDGER_GRAPH_KERNEL,
                    ledger_writer_row(ledger, LEDGER_KERNEL, node->name), node->end - node->start);
    return true;
}

void replays_close(uint64_t complete_until_ns)
{
    for (struct replay *replay = table; open_count && replay < table + SLOTS; replay++) {
        if (!replay->in_use || replay->launched_ns >= complete_until_ns)
            continue;
        /* A graph with no work on the GPU leaves no record, and counts with no time. */
        struct ledger_event event = { replay->start,      replay->end - replay->start,
                                      replay->rows.graph, replay->stream,
                                      replay->device,     0 };
        ledger_writer_add(ledger, replay->rows.graph, event.nanoseconds, 0);
        ledger_writer_add(ledger, replay->rows.shape, event.nanoseconds, 0);
        ranges_add_gpu_time(replay->correlation, event.nanoseconds);
        if (replay->rows.shape != LEDGER_NO_ROW)
            event.row = replay->rows.shape;
        if (replay->start)
            ledger_writer_add_events(ledger, &event, 1);
        forget(replay);
    }
}
