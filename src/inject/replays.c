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
    bool gives_kernels;
    bool exposed;     /* Its graph has since been launched in another way. */
    bool overwritten; /* And a node came after that. */
    uint32_t graph;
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

bool replays_are_open(void)
{
    return open_count > 0;
}

/* The kernels in a conditional node come without the number of their launch. */
bool replays_should_sample(uint32_t graph, bool in_window)
{
    const struct graph_history *history = graph_bindings_history(graph);
    if (!history || history->has_conditional)
        return false;
    const struct replay *latest = history->by_nodes ? find(history->by_nodes, true) : NULL;
    return in_window || (latest && latest->gives_kernels);
}

void replays_begin(uint32_t graph, uint32_t correlation, bool in_window)
{
    struct graph_history *history = graph_bindings_history(graph);
    if (history)
        history->by_nodes = correlation;
    struct replay *replay = find(correlation, false);
    if (!replay)
        return; /* Its nodes then count as in node mode. */
    *replay = (struct replay){ .in_use = true,
                               .gives_kernels = in_window,
                               .graph = graph,
                               .correlation = correlation,
                               .rows = graph_bindings_rows(graph, correlation),
                               .launched_ns = UINT64_MAX };
    open_count++;
}

void replays_note_other_launch(uint32_t graph)
{
    struct graph_history *history = graph_bindings_history(graph);
    if (!history || !history->by_nodes)
        return;
    struct replay *replay = find(history->by_nodes, true);
    if (replay)
        replay->exposed = true;
    history->by_nodes = 0;
}

void replays_note_duration(uint32_t graph, uint64_t nanoseconds)
{
    struct graph_history *history = graph_bindings_history(graph);
    if (history && nanoseconds)
        history->latest_ns = nanoseconds;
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

static void add_start(struct replay *replay, const struct activity *node)
{
    if (!node->start || (replay->start && replay->start < node->start))
        return;
    replay->start = node->start;
    replay->device = node->device;
    replay->stream = node->stream;
}

bool replays_take_overwritten(const struct activity *node)
{
    struct replay *replay = open_count ? find(node->correlation, true) : NULL;
    if (!replay || !replay->exposed)
        return false;
    replay->overwritten = true;
    add_start(replay, node); /* The first node's start is written by the launch itself. */
    return true;
}

bool replays_add_node(const struct activity *node)
{
    struct replay *replay = open_count ? find(node->correlation, true) : NULL;
    if (!replay)
        return false;
    if (!replay->start && replay->gives_kernels)
        add_to_part(replay, LEDGER_GRAPH_SAMPLED, 0, 0);
    add_start(replay, node);
    replay->end = MAX(replay->end, node->end);
    /* Its copies and memsets stay out of the totals, as those of every other replay do. */
    if (node->family == LEDGER_KERNEL && replay->gives_kernels)
        add_to_part(replay, LEDGER_GRAPH_KERNEL,
                    ledger_writer_row(ledger, LEDGER_KERNEL, node->name), node->end - node->start);
    return true;
}

/* A graph with no work on the GPU leaves no record, and counts with no time. */
static uint64_t duration_of(const struct replay *replay)
{
    const struct graph_history *history = graph_bindings_history(replay->graph);
    if (replay->overwritten)
        return history ? history->latest_ns : 0;
    return replay->end - replay->start;
}

static void count_replay(struct replay *replay)
{
    struct ledger_event event = { replay->start,  duration_of(replay), replay->rows.graph,
                                  replay->stream, replay->device,      0 };
    replays_note_duration(replay->graph, event.nanoseconds);
    ledger_writer_add(ledger, replay->rows.graph, event.nanoseconds, 0);
    ledger_writer_add(ledger, replay->rows.shape, event.nanoseconds, 0);
    ranges_add_gpu_time(replay->correlation, event.nanoseconds);
    if (replay->rows.shape != LEDGER_NO_ROW)
        event.row = replay->rows.shape;
    if (replay->start && event.nanoseconds)
        ledger_writer_add_events(ledger, &event, 1);
    forget(replay);
}

/* The overwritten ones come second, since they may take their time from the others. */
void replays_close(uint64_t complete_until_ns)
{
    for (int overwritten = 0; overwritten < 2; overwritten++)
        for (struct replay *replay = table; open_count && replay < table + SLOTS; replay++)
            if (replay->in_use && replay->overwritten == overwritten &&
                replay->launched_ns < complete_until_ns)
                count_replay(replay);
}
