#include "sources/cuda/probes.h"

#include "ledger/probe_name.h"

#include <math.h>
#include <string.h>

static const enum metric_type types[] = {
    [GRAPHSIGNAL_GAUGE] = METRIC_GAUGE,
    [GRAPHSIGNAL_COUNTER] = METRIC_COUNTER,
    [GRAPHSIGNAL_HISTOGRAM] = METRIC_HISTOGRAM,
    [GRAPHSIGNAL_PROFILE] = METRIC_PROFILE,
};

static struct series *find_series(const graphsignal_probe_entry *probe,
                                  const struct tags *process_tags, struct store *store)
{
    struct tags tags = { 0 };
    tags_set_all(&tags, process_tags);
    for (uint32_t i = 0; i < probe->ntags; i++)
        if (probe->tag_keys[i][0])
            tags_set(&tags, probe->tag_keys[i], probe->tag_values[i]);
    struct series *series = series_named(&store->metrics, probe->name, types[probe->type], &tags);
    tags_clear(&tags);
    return series;
}

static void add_observations(struct histogram *histogram, const struct ledger_totals *gained)
{
    struct histogram more = { .count = gained->count,
                              .min = gained->shortest,
                              .max = gained->longest,
                              .has_extremes = true };
    histogram_add_all(histogram, &more);
    histogram->sum += gained->nanoseconds; /* It can be an observation ahead of the count. */
}

static void add_to_instrument(struct series *series, const struct ledger_totals *gained)
{
    double value;
    memcpy(&value, &gained->longest, sizeof(value));
    if (series->type == METRIC_GAUGE)
        series->number = isfinite(value) ? value : NAN; /* Shown as null, not as its old value. */
    else if (series->type == METRIC_COUNTER)
        series_add_number(series, gained->nanoseconds);
    else if (series->type == METRIC_HISTOGRAM)
        add_observations(&series->histogram, gained);
}

void probes_add_change(const struct ledger_change *change, const struct tags *process_tags,
                       struct store *store)
{
    const struct ledger_totals *gained = &change->gained;
    bool is_instrument = change->family == LEDGER_PROBE;
    graphsignal_probe_entry probe;
    if (!probe_name_unpack(is_instrument ? change->name : change->parent_name, &probe) ||
        (is_instrument && !gained->bytes))
        return; /* It has not been read yet, or has no observation. */
    if (metric_is_built_in(probe.name)) {
        errors_add_own(&store->errors, LEVEL_WARNING, process_tags,
                       "the probe %s is ignored, because a built-in metric has that name",
                       probe.name);
        return;
    }
    struct series *series = find_series(&probe, process_tags, store);
    struct frame *frame;
    if (!series)
        return;
    if (is_instrument)
        add_to_instrument(series, gained);
    else if (change->family == LEDGER_PROBE_BIN && series->type == METRIC_HISTOGRAM &&
             gained->count)
        histogram_add_bin(&series->histogram,
                          graphsignal_probe_bin_upper(change->detail.words[0] - 1), gained->count);
    else if (change->family == LEDGER_PROBE_FRAME && series->type == METRIC_PROFILE &&
             (frame = profile_frame(&series->profile, change->name)))
        frame_add(frame, &(struct frame){ .value = gained->nanoseconds, .samples = gained->count });
}
