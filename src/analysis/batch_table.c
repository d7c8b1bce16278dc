#include "analysis/batch_table.h"

#include "analysis/batch_totals.h"
#include "analysis/coverage.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define NEARLY_ALL 0.98

struct batch_row *batch_table_add(struct batch_table *table, struct batch_kind kind, double steps,
                                  const struct frame *times)
{
    bool is_exact = times && !frame_is_estimate(times);
    struct batch_row row = {
        .kind = kind,
        .steps = steps,
        .mean_ns = times ? frame_mean(times) : NAN,
        .deviation_ns = is_exact ? distribution_deviation(&times->durations) : NAN,
        .median_ns = is_exact ? frame_quantile(times, 0.5) : NAN,
        .p99_ns = is_exact ? frame_quantile(times, 0.99) : NAN,
        .mean_tokens = NAN,
        .sampled = times && !is_exact,
    };
    return list_add_copy(&table->rows, &row, sizeof(row));
}

/* Not by all its tags, since some series also have an engine or a reason. */
static bool is_of_process(const struct series *series, const char *pid)
{
    return pid ? tags_has(&series->tags, TAG_PID, pid) : !tags_get(&series->tags, TAG_PID);
}

static double mean_in(const struct series *series, const char *name)
{
    const struct frame *frame = series ? table_get(&series->profile.by_name, name) : NULL;
    return frame ? frame_mean(frame) : NAN;
}

static int add_rows(struct batch_table *table, const struct store *store,
                    const struct series *batches)
{
    const struct series *margins = sibling_of(store, batches, M_engine_batch_margin_nanoseconds);
    const struct series *tokens = sibling_of(store, batches, M_engine_batch_tokens);
    for (size_t i = 0; i < batches->profile.frames.count; i++) {
        const struct frame *frame = batches->profile.frames.items[i];
        struct batch_kind kind;
        if (!frame->samples || !batch_kind_parse(frame->name, &kind))
            continue;
        struct batch_row *row = batch_table_add(table, kind, (double)frame->samples, frame);
        if (!row)
            return -ENOMEM;
        row->margin_ns = row->sampled ? mean_in(margins, frame->name) : 0;
        row->mean_tokens = mean_in(tokens, frame->name);
    }
    return 0;
}

/* Of the series of that metric which have steps, the one with most time. */
static const struct series *busiest(struct batch_table *table, const struct store *store,
                                    enum metric metric, bool (*has_steps)(const struct series *))
{
    const struct series *found = NULL;
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (!series_is(series, metric) || !has_steps(series))
            continue;
        table->processes++;
        if (!found || series_frames_sum(series) > series_frames_sum(found))
            found = series;
    }
    return found;
}

static bool has_samples(const struct series *series)
{
    return profile_samples(&series->profile) > 0;
}

static bool follows_steps(const struct store *store)
{
    for (size_t i = 0; i < store->metrics.all.count; i++)
        if (series_is(store->metrics.all.items[i], M_engine_batches_nanoseconds) ||
            series_is(store->metrics.all.items[i], M_engine_batches_skipped))
            return true;
    return false;
}

/* Returns its launches. */
static double add_process(struct batch_table *table, const struct store *store)
{
    double launches = 0;
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        bool is_own = is_of_process(series, table->pid);
        if (series_is(series, M_engine_batches_skipped)) {
            table->speculates |= tags_has(&series->tags, "reason", SKIPPED_SPECULATION);
            table->skipped += is_own ? (double)series->number : 0;
        } else if (is_own && (series_is(series, M_cuda_kernels_nanoseconds) ||
                              series_is(series, M_cuda_graphs_nanoseconds))) {
            table->gpu_ns += series_frames_sum(series);
            launches += (double)profile_samples(&series->profile);
        }
    }
    return launches;
}

/*
 * Light mode estimates the steps apart from the kernels, and over a few seconds the two differ by
 * far more than the work outside the steps. So where it can, it adds up the whole from its parts.
 */
static void reconcile(struct batch_table *table, const struct store *store, double launches)
{
    double ns = NAN, steps_without_time = 0;
    for (enum batch_phase phase = 0; phase < PHASE_COUNT; phase++) {
        add_known(&ns, batch_table_phase_ns(table, phase));
        steps_without_time += batch_table_steps_without_time(table, phase);
    }
    const struct series *split = sibling_of(store, table->series, M_engine_launches_nanoseconds);
    const struct frame *rest = split ? table_get(&split->profile.by_name, FRAME_REST) : NULL;
    bool is_complete = rest && !steps_without_time && !isnan(ns) &&
                       (double)profile_samples(&split->profile) >= NEARLY_ALL * launches;
    ns += rest ? (double)rest->value : 0;
    table->gpu_ns = is_complete ? ns : fmax(table->gpu_ns, ns);
}

/* A row without a time takes at least as long as the smaller batches before it. */
static void rank_rows(struct batch_table *table)
{
    double smaller_ns = 1;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct batch_row *row = table->rows.items[i];
        smaller_ns = isnan(row->mean_ns) ? smaller_ns : row->mean_ns;
        row->rank_ns = row->steps * smaller_ns;
    }
}

static int compare_rows(const void *left, const void *right)
{
    return batch_kind_compare(((const struct batch_row *)left)->kind,
                              ((const struct batch_row *)right)->kind);
}

int batch_table_make(struct batch_table *table, const struct store *store,
                     const struct rows *kernels)
{
    *table = (struct batch_table){ .from_totals = !follows_steps(store) };
    const struct series *series =
        table->from_totals ? busiest(table, store, M_cuda_kernels_nanoseconds, totals_show_batches)
                           : busiest(table, store, M_engine_batches_nanoseconds, has_samples);
    int err = 0;
    if (table->processes) {
        table->pid = tags_get(&series->tags, TAG_PID);
        table->engine = tags_get(&series->tags, TAG_ENGINE);
        table->series = table->from_totals ? NULL : series;
        err = table->from_totals ? batch_totals_add(table, store, series, kernels)
                                 : add_rows(table, store, series);
    }
    double launches = add_process(table, store);
    /* Those before its first draft say nothing of the rest. */
    if (table->speculates)
        list_free_all(&table->rows);
    list_sort(&table->rows, compare_rows);
    rank_rows(table);
    if (table->series)
        reconcile(table, store, launches);
    return err;
}

void batch_table_clear(struct batch_table *table)
{
    list_free_all(&table->rows);
}

const struct batch_row *batch_table_find(const struct batch_table *table, struct batch_kind kind)
{
    for (size_t i = 0; i < table->rows.count; i++)
        if (batch_kind_compare(((const struct batch_row *)table->rows.items[i])->kind, kind) == 0)
            return table->rows.items[i];
    return NULL;
}

bool batch_tables_are_alike(const struct batch_table *first, const struct batch_table *second)
{
    return first->engine && second->engine && strcmp(first->engine, second->engine) == 0;
}

double batch_table_phase_ns(const struct batch_table *table, enum batch_phase phase)
{
    double ns = NAN;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct batch_row *row = table->rows.items[i];
        if (row->kind.phase == phase)
            add_known(&ns, batch_row_ns(row));
    }
    return ns;
}

double batch_table_steps_without_time(const struct batch_table *table, enum batch_phase phase)
{
    double steps = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct batch_row *row = table->rows.items[i];
        steps += row->kind.phase == phase && isnan(row->mean_ns) ? row->steps : 0;
    }
    return steps;
}

bool batch_table_has_times(const struct batch_table *table)
{
    return batch_table_phase_ns(table, PHASE_DECODE) > 0 ||
           batch_table_phase_ns(table, PHASE_PREFILL) > 0;
}

struct batch_label batch_label_of(struct batch_kind kind)
{
    struct batch_label label;
    const char *phase =
        kind.phase == PHASE_UNKNOWN ? "phase unknown" : batch_phase_name(kind.phase);
    const char *bound = kind.is_bound ? "up to " : "";
    if (!kind.size)
        snprintf(label.text, sizeof(label.text), "%s, size unknown", phase);
    else if (kind.phase == PHASE_PREFILL)
        snprintf(label.text, sizeof(label.text), "%s, %s%u token%s", phase, bound, kind.size,
                 kind.size == 1 ? "" : "s");
    else
        snprintf(label.text, sizeof(label.text), "%s, batch %s%u", phase, bound, kind.size);
    return label;
}
