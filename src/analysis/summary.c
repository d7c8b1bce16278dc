#include "analysis/summary.h"

#include "analysis/coverage.h"
#include "analysis/host.h"
#include "analysis/sampling.h"
#include "analysis/steady.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NEARLY_ALL_TRACED 0.99
/* Light mode's steps cannot be shorter than their GPU time, but work overlaps a little. */
#define OVERLAP_ALLOWANCE 1.1

/* The summary comes first, and stands for both. */
struct steady_part {
    struct summary summary;
    struct store store;
};

static const char *find_command(const struct store *store)
{
    for (size_t i = 0; i < store->resources.count; i++) {
        const struct resource *resource = store->resources.items[i];
        const char *pid = tags_get(&resource->tags, TAG_PID);
        if (pid && tags_has(&resource->tags, TAG_ROOT_PID, pid))
            return tags_get(&resource->attributes, "process.command_line");
    }
    return NULL;
}

static struct rows *rows_for(struct summary *summary, const struct series *series)
{
    return series_is(series, M_cuda_kernels_nanoseconds)  ? &summary->kernels
           : series_is(series, M_cuda_graphs_nanoseconds) ? &summary->graphs
           : series_is(series, M_cuda_memcpy_nanoseconds) ? &summary->copies
           : series_is(series, M_cuda_memset_nanoseconds) ? &summary->memsets
           : series_is(series, M_cuda_sync_nanoseconds)   ? &summary->waits
                                                          : NULL;
}

/* Graphsignal's frames have no bytes, so the counters fill in. */
static void add_counted_bytes(struct summary *summary, const struct series *series)
{
    const struct rows *rows = series_is(series, M_cuda_memcpy_bytes)   ? &summary->copies
                              : series_is(series, M_cuda_memset_bytes) ? &summary->memsets
                                                                       : NULL;
    const char *kind = rows ? tags_get(&series->tags, "kind") : NULL;
    struct row *row = kind ? rows_find(rows, kind) : NULL;
    if (row && !row->measured->bytes)
        row->bytes += (double)series->number;
}

static int open_graph(struct summary *summary, const struct series *series)
{
    const char *name = tags_get(&series->tags, TAG_GRAPH);
    struct row *graph = name ? rows_find(&summary->graphs, name) : NULL;
    double scale = graph_kernel_scale(summary->store, series);
    if (!graph || !(scale > 0))
        return 0;
    if (!graph->kernels && !(graph->kernels = calloc(1, sizeof(*graph->kernels))))
        return -ENOMEM;
    graph->traced_replays += (double)series->number;
    rows_add_series(graph->kernels, series, scale);
    for (size_t i = 0; i < series->profile.frames.count; i++) {
        const struct frame *frame = series->profile.frames.items[i];
        struct row *kernel = rows_add(&summary->kernels, series, frame, scale);
        if (kernel) {
            kernel->in_graphs_ns += frame_ns(frame) * scale;
            kernel->in_graphs_calls += (double)frame->samples * scale;
        }
    }
    return 0;
}

static void add_to_gpu_time(struct summary *summary, const struct rows *rows)
{
    summary->gpu_ns += rows->ns;
    summary->calls += rows->calls;
    summary->untimed_calls += rows->untimed_calls;
    margin_add(&summary->margin, rows->margin, 1);
    for (size_t i = 0; i < rows->ranked.count; i++)
        summary->timed += (double)rows_at(rows, i)->measured->timed;
}

static int add_totals(struct summary *summary)
{
    const struct list *all = &summary->store->metrics.all;
    double coverage = 0, processes = 0;
    int err = 0;
    for (size_t i = 0; !err && i < all->count; i++) {
        struct series *series = all->items[i];
        struct rows *rows = rows_for(summary, series);
        if (rows) {
            rows_add_series(rows, series, 1);
            summary->sampled |= series_is_sampled(series);
        }
        if (rows == &summary->kernels) {
            summary->sampled |= sampling_of(summary->store, series).sampled;
            coverage += coverage_of(summary->store, series);
            processes++;
        }
        if (series_is(series, M_cuda_graph_trace_mode))
            summary->mode = series->number ? "node" : "graph";
        if (series_is(series, M_cuda_sync_in_progress_nanoseconds) && series->number > 0)
            err = list_add(&summary->open_waits, series);
        if (series->number > 0 && (series_is(series, M_graphsignal_lost_records) ||
                                   series_is(series, M_graphsignal_unflushed_processes)))
            err = list_add(&summary->losses, series);
    }
    summary->coverage = ratio(coverage, processes);
    add_to_gpu_time(summary, &summary->kernels);
    add_to_gpu_time(summary, &summary->graphs);
    if (summary->sampled && !(summary->mode && strcmp(summary->mode, "node") == 0))
        summary->mode = "light";

    for (size_t i = 0; !err && i < all->count; i++) {
        const struct series *series = all->items[i];
        add_counted_bytes(summary, series);
        bool has_opened = series_is(series, M_cuda_graph_kernels_nanoseconds);
        if (has_opened)
            err = open_graph(summary, series);
        if ((has_opened || (series_is(series, M_cuda_graph_trace_auto) && series->number)) &&
            summary->mode && strcmp(summary->mode, "graph") == 0)
            summary->mode = "auto";
    }
    return err;
}

static int compare_categories(const void *left, const void *right)
{
    const struct category_time *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : strcmp(a->name, b->name);
}

static void add_categories(struct summary *summary)
{
    struct category_time *categories = summary->categories;
    for (enum category i = 0; i < CATEGORY_COUNT; i++)
        categories[i].name = category_name(i);
    categories[CATEGORY_COUNT].name = IN_GRAPHS;
    for (size_t i = 0; i < summary->kernels.ranked.count; i++) {
        const struct row *kernel = rows_at(&summary->kernels, i);
        categories[kernel->symbol.category].ns += kernel->ns;
    }
    for (size_t i = 0; i < summary->graphs.ranked.count; i++) {
        const struct row *graph = rows_at(&summary->graphs, i);
        double explained_ns = graph->kernels ? graph->kernels->ns : 0;
        categories[CATEGORY_COUNT].ns += fmax(0, graph->ns - explained_ns);
        summary->unopened_ns += graph_whole_ns(graph);
    }
    qsort(categories, CATEGORY_COUNT + 1, sizeof(*categories), compare_categories);
    for (size_t i = 0; i <= CATEGORY_COUNT; i++) {
        summary->shared_ns += categories[i].ns;
        summary->category_count += categories[i].ns > 0;
    }
}

static int rank_rows(struct summary *summary)
{
    bool failed = false;
    rows_describe_kernels(&summary->kernels);
    for (size_t i = 0; i < summary->graphs.ranked.count; i++) {
        struct rows *kernels = rows_at(&summary->graphs, i)->kernels;
        if (kernels) {
            rows_describe_kernels(kernels);
            rows_rank(kernels);
            failed |= kernels->failed;
        }
    }
    struct rows *all[] = { &summary->kernels, &summary->graphs, &summary->copies, &summary->memsets,
                           &summary->waits };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        rows_rank(all[i]);
        failed |= all[i]->failed;
    }
    return failed ? -ENOMEM : 0;
}

static int sum_up(struct summary *summary, const struct store *store)
{
    *summary = (struct summary){ .store = store,
                                 .command = find_command(store),
                                 .duration_ns = run_duration_ns(store) };
    engine_read(&summary->engine, store);
    int err = add_totals(summary);
    if (err || (err = rank_rows(summary)) || (err = gpus_find(store, &summary->gpus)) ||
        (err = lines_find(store, &summary->lines)) ||
        (err = ranges_find(store, &summary->ranges)) ||
        (err = probes_find(store, &summary->probes)))
        return err;
    add_categories(summary);
    return ranks_find(store, &summary->kernels, &summary->ranks);
}

static void clear_steady_part(struct summary *summary)
{
    struct steady_part *part = (struct steady_part *)summary->steady;
    if (!part)
        return;
    summary_clear(&part->summary);
    store_clear(&part->store);
    free(part);
    summary->steady = NULL;
}

static int add_steady_part(struct summary *summary)
{
    struct steady_part *part = calloc(1, sizeof(*part));
    if (!part)
        return -ENOMEM;
    summary->steady = &part->summary;
    int err = steady_store_make(summary->store, &summary->steps, &part->store);
    if (err || (err = sum_up(&part->summary, &part->store)))
        clear_steady_part(summary);
    return err == -ENODATA ? 0 : err;
}

static void add_work_per_step(struct summary *summary)
{
    struct step_summary *steps = &summary->steps;
    /* An engine does not count what it launches while it starts. */
    bool is_all_steps = steps->source == STEPS_ENGINE && !(steps->warmup_ns > 0) &&
                        !(summary->coverage < NEARLY_ALL_TRACED);
    const struct summary *work = is_all_steps ? summary : summary->steady;
    if (!work)
        return;
    steps->gpu_ns = summary_gpu_ns(work) / steps->all_steps;
    steps->launches = work->calls / steps->all_steps;
    steps->host_ran_ahead =
        work->sampled && steps->source == STEPS_TIMED &&
        steps->gpu_ns * (1 - summary_margin_share(work)) > OVERLAP_ALLOWANCE * steps->mean_ns;
    if (steps->host_ran_ahead)
        steps->mean_ns = steps->error_ns = steps->median_ns = steps->p99_ns = NAN;
}

/* SGLang does not count its iterations. The batches do, unless replicas each have their own. */
static void count_forward_passes(struct summary *summary)
{
    const struct batch_table *batches = &summary->batches;
    if (!summary->engine.name || summary->engine.iterations > 0 || !batches->series ||
        batches->speculates || summary->coverage < NEARLY_ALL_TRACED ||
        host_process_is_replica(summary->store, batches->pid))
        return;
    summary->engine.iterations =
        batches->skipped + (double)profile_samples(&batches->series->profile);
}

int summary_make(struct summary *summary, const struct store *store)
{
    int err = sum_up(summary, store);
    if (err || (err = batch_table_make(&summary->batches, store, &summary->kernels)))
        return err;
    count_forward_passes(summary);
    if ((err = steps_find(&summary->steps, store, &summary->engine)) ||
        (err = add_steady_part(summary)))
        return err;
    add_work_per_step(summary);
    return 0;
}

void summary_clear(struct summary *summary)
{
    clear_steady_part(summary);
    steps_clear(&summary->steps);
    batch_table_clear(&summary->batches);
    rows_clear(&summary->kernels);
    rows_clear(&summary->graphs);
    rows_clear(&summary->copies);
    rows_clear(&summary->memsets);
    rows_clear(&summary->waits);
    lines_clear(&summary->lines);
    ranges_clear(&summary->ranges);
    probes_clear(&summary->probes);
    list_free_all(&summary->gpus);
    list_free_all(&summary->ranks);
    list_clear(&summary->open_waits);
    list_clear(&summary->losses);
}

const struct summary *summary_judged(const struct summary *run)
{
    const struct step_summary *steps = &run->steps;
    bool steps_stand_for_it = run->steady && steps->source == STEPS_TIMED && !run->engine.name &&
                              steps->count * steps->mean_ns > steps->interrupted_ns &&
                              steps->other_gpu_ns < run->steady->gpu_ns;
    return steps_stand_for_it ? run->steady : run;
}

double summary_gpu_ns(const struct summary *summary)
{
    bool is_known = summary->gpu_ns > 0 || (summary->coverage > 0 && summary->untimed_calls == 0);
    return is_known ? summary->gpu_ns : NAN;
}

double summary_margin_share(const struct summary *summary)
{
    return ratio(margin_ns(summary->margin), summary->gpu_ns);
}

const char *summary_mark(const struct summary *summary)
{
    return summary->sampled ? "~" : "";
}

double summary_share(const struct summary *summary, double ns)
{
    return ratio(ns, summary->shared_ns);
}

struct per_step summary_per_step(const struct summary *summary, const struct row *row)
{
    const struct summary *steady = summary->steady;
    const struct rows *all[] = { &summary->kernels, &summary->graphs, &summary->copies,
                                 &summary->memsets, &summary->waits };
    if (!steady)
        return (struct per_step){ NAN, NAN };
    const struct rows *parts[] = { &steady->kernels, &steady->graphs, &steady->copies,
                                   &steady->memsets, &steady->waits };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (rows_find(all[i], row->name) != row)
            continue;
        const struct row *part = rows_find(parts[i], row->name);
        double steps = summary->steps.all_steps;
        return part ? (struct per_step){ row_ns(part) / steps, part->calls / steps }
                    : (struct per_step){ 0 };
    }
    return (struct per_step){ NAN, NAN };
}

double summary_hidden_calls(const struct summary *summary, const char *kernel)
{
    double calls = 0;
    for (size_t i = 0; i < summary->graphs.ranked.count; i++) {
        const struct row *graph = rows_at(&summary->graphs, i);
        const struct profile *contents = graph->measured->contents;
        const struct frame *node = contents ? table_get(&contents->by_name, kernel) : NULL;
        if (node)
            calls += (double)node->samples * graph_whole_replays(graph);
    }
    return calls;
}

double summary_busy_share(const struct summary *summary)
{
    double busy_ns = NAN, span_ns = NAN;
    for (size_t i = 0; i < summary->gpus.count; i++) {
        const struct gpu *gpu = summary->gpus.items[i];
        add_known(&busy_ns, gpu->busy_ns);
        add_known(&span_ns, gpu->span_ns);
    }
    return ratio(busy_ns, span_ns);
}

double summary_gpu_ns_per_token(const struct summary *summary)
{
    /* The engine goes on counting during a pause. */
    bool is_whole = summary->gpu_ns > 0 && !(summary->coverage < NEARLY_ALL_TRACED);
    return is_whole ? ratio(summary->gpu_ns, summary->engine.generated_tokens) : NAN;
}

double summary_traced_ns(const struct summary *summary)
{
    return summary->duration_ns * (summary->coverage < 1 ? summary->coverage : 1);
}

double summary_per_second(const struct summary *summary, double count)
{
    return ratio(count * NS_PER_S, summary->duration_ns);
}

const char *loss_reason(const struct series *loss)
{
    const char *reason = tags_get(&loss->tags, "reason");
    return reason ? reason : "unflushed_processes";
}
