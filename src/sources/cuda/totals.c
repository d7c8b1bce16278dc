#include "sources/cuda/totals.h"

#include "base/clock.h"
#include "sources/cuda/collectives.h"
#include "sources/cuda/probes.h"
#include "sources/cuda/stack_totals.h"
#include "sources/cuda/stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The families whose rows are the frames of a profile. */
static const struct {
    bool has_profile;
    enum metric time;
    enum metric bytes; /* METRIC_COUNT: none. */
} families[LEDGER_FAMILY_COUNT] = {
    [LEDGER_KERNEL] = { true, M_cuda_kernels_nanoseconds, METRIC_COUNT },
    [LEDGER_GRAPH] = { true, M_cuda_graphs_nanoseconds, METRIC_COUNT },
    [LEDGER_MEMCPY] = { true, M_cuda_memcpy_nanoseconds, M_cuda_memcpy_bytes },
    [LEDGER_MEMSET] = { true, M_cuda_memset_nanoseconds, M_cuda_memset_bytes },
    [LEDGER_RANGE] = { true, M_nvtx_ranges_nanoseconds, METRIC_COUNT },
};

static const char *const wait_names[LEDGER_WAIT_COUNT] = {
    [LEDGER_WAIT_CONTEXT] = "context",
    [LEDGER_WAIT_STREAM] = "stream",
    [LEDGER_WAIT_EVENT] = "event",
    [LEDGER_WAIT_STREAM_EVENT] = "stream_wait_event",
};

static const char *const loss_reasons[LEDGER_LOSS_COUNT] = {
    [LEDGER_LOSS_DROPPED] = "dropped",       [LEDGER_LOSS_INVALID] = "invalid",
    [LEDGER_LOSS_UNFINISHED] = "unfinished", [LEDGER_LOSS_NAME] = "name_limit",
    [LEDGER_LOSS_RANGE] = "nvtx_range",      [LEDGER_LOSS_PROBE_VALUE] = "probe_value",
    [LEDGER_LOSS_PROBE_NAME] = "probe_name", [LEDGER_LOSS_PROBE_LIMIT] = "probe_limit",
    [LEDGER_LOSS_STACK_LIMIT] = "limit",     [LEDGER_LOSS_STACK_TORN] = "torn",
};

struct reading {
    const struct tags *tags;
    struct store *store;
    struct native_names *names;
    struct totals_gains *gains;
    struct series *profiles[LEDGER_FAMILY_COUNT];
};

enum metric totals_metric(enum ledger_family named)
{
    return families[named].has_profile ? families[named].time : METRIC_COUNT;
}

const char *totals_wait_name(enum ledger_wait kind)
{
    return wait_names[kind];
}

void totals_declare_losses(struct store *store)
{
    for (int i = 0; i < LEDGER_LOSS_STACK_LIMIT; i++)
        store_count_lost(store, loss_reasons[i], 0);
}

static void add_to_frame(struct frame *frame, const struct ledger_totals *gained)
{
    frame_add(frame, &(struct frame){ .value = gained->nanoseconds,
                                      .samples = gained->count,
                                      .bytes = gained->bytes,
                                      .shortest = gained->shortest,
                                      .longest = gained->longest });
}

static void add_estimate(struct frame *frame, const struct ledger_estimate *gained)
{
    add_to_frame(frame, &gained->totals);
    frame_add(frame, &(struct frame){ .counted = gained->totals.count,
                                      .timed = gained->timed,
                                      .estimated = gained->estimated,
                                      .variance = gained->variance });
}

static struct series *series_with(struct reading *reading, enum metric metric, const char *key,
                                  const char *value)
{
    struct tags tags = { 0 };
    tags_set_all(&tags, reading->tags);
    tags_set(&tags, key, value);
    struct series *series = series_of(&reading->store->metrics, metric, &tags);
    tags_clear(&tags);
    return series;
}

static void name_variant(const struct ledger_change *change, char *name, size_t size)
{
    const union ledger_detail *detail = &change->detail;
    const uint32_t *grid = detail->kernel_shape.grid, *block = detail->kernel_shape.block;
    if (change->family == LEDGER_KERNEL_SHAPE && grid[0])
        snprintf(name, size, "grid=%ux%ux%u block=%ux%ux%u registers=%u shared=%u", grid[0],
                 grid[1], grid[2], block[0], block[1], block[2], detail->kernel_shape.registers,
                 detail->kernel_shape.shared_bytes);
    else if (change->family == LEDGER_KERNEL_SIZE && detail->kernel_size.most_blocks)
        snprintf(name, size, "blocks=%" PRIu64 "..%" PRIu64, detail->kernel_size.fewest_blocks,
                 detail->kernel_size.most_blocks);
    else if (change->family == LEDGER_GRAPH_SHAPE && detail->graph_shape.grids_hash)
        snprintf(name, size, "blocks=%" PRIu64 " grids=%08" PRIx64, detail->graph_shape.blocks,
                 detail->graph_shape.grids_hash >> 32);
    else if (change->family == LEDGER_COPY_MEMORY && detail->copy_memory != LEDGER_COPY_UNSTAGED)
        string_copy(name, size,
                    detail->copy_memory == LEDGER_COPY_PINNED ? VARIANT_PINNED : VARIANT_PAGEABLE);
    else
        string_copy(name, size, FRAME_OTHER);
}

static uint64_t launches_in(const struct ledger_change *change)
{
    return change->gained.count + change->counted.totals.count;
}

static void *note_for_part(struct reading *reading, const struct ledger_change *change)
{
    struct frame *parent = change->parent_note;
    struct table *names = &reading->store->metrics.names;
    if (change->family == LEDGER_RANGE_GPU) { /* Without work, the process may have no CUDA. */
        struct series *series =
            launches_in(change)
                ? series_of(&reading->store->metrics, M_nvtx_gpu_nanoseconds, reading->tags)
                : NULL;
        return series ? profile_frame(&series->profile, parent->name) : NULL;
    }
    if (change->family == LEDGER_GRAPH_OVERLAP) {
        struct series *series =
            series_of(&reading->store->metrics, M_cuda_graph_overlap_nanoseconds, reading->tags);
        return series ? profile_frame(&series->profile, parent->name) : NULL;
    }
    if (change->family == LEDGER_MEMSET_SIZE)
        return NULL;
    if (change->family == LEDGER_GRAPH_NODE)
        return frame_part(&parent->contents, names, change->name);
    if (change->family == LEDGER_GRAPH_KERNEL || change->family == LEDGER_GRAPH_SAMPLED) {
        struct series *series =
            series_with(reading, M_cuda_graph_kernels_nanoseconds, TAG_GRAPH, parent->name);
        if (!series || change->family == LEDGER_GRAPH_SAMPLED)
            return series;
        return profile_frame(&series->profile, change->name);
    }
    char name[128];
    name_variant(change, name, sizeof(name));
    return frame_part(&parent->variants, names, name);
}

static void add_to_stack(struct reading *reading, const struct ledger_change *change)
{
    struct stack_frames found = stack_totals_frames(change, reading->tags, reading->store);
    struct frame *frames[] = { found.stack, found.work };
    for (size_t i = 0; i < COUNT_OF(frames) && frames[i]; i++) {
        add_to_frame(frames[i], &change->gained);
        add_estimate(frames[i], &change->counted);
    }
    reading->store->metrics.refused += found.stack ? 0 : launches_in(change);
}

static void add_change(void *context, const struct ledger_change *change)
{
    struct reading *reading = context;
    if (collectives_add_change(change, reading->tags, reading->store))
        return;
    bool named = ledger_family_is_named(change->family);
    if (change->family == LEDGER_STACK) {
        stacks_note_row(change, reading->names, reading->store);
        return;
    }
    if (change->family == LEDGER_STACK_TAKEN || change->family == LEDGER_STACK_FREED) {
        memory_watch_add_change(reading->gains->memory, change);
        return;
    }
    if (ledger_families[change->family].parent == LEDGER_STACK) {
        add_to_stack(reading, change);
        return;
    }
    if (ledger_family_has(change->family, LEDGER_IS_PROBE))
        probes_add_change(change, reading->tags, reading->store);
    /* Every ledger starts with an empty "other" in each family, which must not make it appear. */
    if (ledger_family_has(change->family, LEDGER_IS_PROBE) ||
        (named && !families[change->family].has_profile) ||
        (named && !launches_in(change) && !reading->profiles[change->family] &&
         strcmp(change->name ? change->name : "", FRAME_OTHER) == 0))
        return;
    /* A row can be ahead of the status that announces its family. */
    if (named && !reading->profiles[change->family])
        reading->profiles[change->family] =
            series_of(&reading->store->metrics, families[change->family].time, reading->tags);
    if (!*change->note && named && reading->profiles[change->family])
        *change->note = profile_frame(&reading->profiles[change->family]->profile, change->name);
    if (!*change->note && !named && change->parent_note)
        *change->note = note_for_part(reading, change);

    enum ledger_family whole = named ? change->family : ledger_families[change->family].parent;
    bool is_work = ledger_family_has(change->family, LEDGER_IN_RING);
    if (is_work && ledger_family_has(whole, LEDGER_IS_BUSY)) {
        reading->gains->estimated_busy_ns += change->counted.totals.nanoseconds;
        reading->gains->counted += change->counted.totals.count;
    }
    if (is_work && change->parent_note)
        add_estimate(change->parent_note, &change->counted);
    else if (is_work && !named)
        reading->store->metrics.refused += change->counted.totals.count;

    if (!*change->note) {
        reading->store->metrics.refused += named ? launches_in(change) : 0;
    } else if (change->family == LEDGER_GRAPH_SAMPLED) {
        series_add_number(*change->note, launches_in(change));
        ((struct series *)*change->note)->updated_ns = clock_unix_ns();
    } else {
        add_to_frame(*change->note, &change->gained);
        add_estimate(*change->note, &change->counted);
    }
}

static void publish_bytes(struct reading *reading, enum ledger_family family)
{
    const struct series *series = reading->profiles[family];
    for (size_t i = 0; series && i < series->profile.frames.count; i++) {
        const struct frame *frame = series->profile.frames.items[i];
        if (frame->samples)
            series_set_number(series_with(reading, families[family].bytes, "kind", frame->name),
                              frame->bytes);
    }
}

int totals_read(struct ledger_reader *reader, const struct ledger_status *status, bool writer_gone,
                const struct tags *tags, struct native_names *names, struct store *store,
                struct totals_gains *gains)
{
    struct reading reading = { .tags = tags, .store = store, .names = names, .gains = gains };
    bool traced = status->tracing != LEDGER_TRACING_NEVER;
    for (int i = 0; i < LEDGER_FAMILY_COUNT; i++)
        if (families[i].has_profile &&
            (ledger_family_has(i, LEDGER_IS_WORK) ? traced : status->has_ranges))
            reading.profiles[i] = series_of(&store->metrics, families[i].time, tags);
    struct series *waits =
        traced ? series_of(&store->metrics, M_cuda_sync_nanoseconds, tags) : NULL;
    if (status->has_ranges && traced)
        series_of(&store->metrics, M_nvtx_gpu_nanoseconds, tags);
    if (status->probes_refused)
        store_set(store, M_graphsignal_probe_dropped_instruments, tags, status->probes_refused);

    struct ledger_counters gained;
    int err = ledger_reader_counters(reader, &gained);
    if (err)
        return err;
    for (int i = 0; i < LEDGER_LOSS_COUNT; i++) {
        if (!gained.losses[i])
            continue;
        /* Any sampler has some of these, and they must not raise an alarm about lost records. */
        if (i >= LEDGER_LOSS_STACK_LIMIT)
            store_add_tagged(store, M_graphsignal_incomplete_stacks, NULL, "reason",
                             loss_reasons[i], gained.losses[i]);
        else
            store_count_lost(store, loss_reasons[i], gained.losses[i]);
        if (i <= LEDGER_LOSS_UNFINISHED) { /* The others lose no GPU time. */
            gains->missed += gained.losses[i];
            store->timeline.missed_at_ns = clock_unix_ns();
        }
    }
    for (int i = 0; waits && i < LEDGER_WAIT_COUNT; i++) {
        struct frame *frame;
        if ((gained.waits[i].count || gained.waits[i].nanoseconds) &&
            (frame = profile_frame(&waits->profile, wait_names[i])))
            add_to_frame(frame, &gained.waits[i]);
    }

    err = ledger_reader_rows(reader, writer_gone, add_change, &reading);
    if (!err && native_names_update(names, writer_gone))
        err = ledger_reader_rows(reader, writer_gone, add_change, &reading);
    for (int i = 0; i < LEDGER_FAMILY_COUNT; i++)
        if (families[i].has_profile && families[i].bytes != METRIC_COUNT)
            publish_bytes(&reading, i);
    return err;
}
