#include "analysis/probes.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An engine's metrics belong to no process. */
static bool is_probe(const struct series *series)
{
    return tags_get(&series->tags, TAG_PID) && !metric_is_built_in(series->name);
}

static bool names_a_time(const char *name)
{
    const char *unit = strrchr(name, '_');
    return unit && (strcmp(unit, "_nanoseconds") == 0 || strcmp(unit, "_ns") == 0);
}

static bool describes_the_process(const char *key)
{
    return string_starts_with(key, "process.") || string_starts_with(key, "distributed.") ||
           string_starts_with(key, "slurm.");
}

static void write_label(const struct series *series, const struct frame *frame, struct text *out)
{
    size_t own_tags = 0;
    text_add(out, series->name);
    for (size_t i = 0; i < series->tags.pairs.count; i++) {
        const struct tag *tag = tags_at(&series->tags, i);
        if (!describes_the_process(tag->key))
            text_printf(out, "%c%s=%s", own_tags++ ? ',' : '{', tag->key, tag->value);
    }
    text_printf(out, "%s%s%s", own_tags ? "}" : "", frame ? "/" : "", frame ? frame->name : "");
}

/* NULL without memory. */
static struct probe *probe_for(struct probes *probes, const struct series *series,
                               const struct frame *frame)
{
    struct text label = { 0 };
    write_label(series, frame, &label);
    struct probe *probe = table_get(&probes->by_label, text_string(&label));
    if (probe && probe->type != series->type) { /* Two processes disagree about it. */
        text_printf(&label, " (%s)", metric_type_name(series->type));
        probe = table_get(&probes->by_label, text_string(&label));
    }
    if (probe || label.failed) {
        text_clear(&label);
        return probe;
    }
    if (!(probe = malloc(sizeof(*probe))) || list_add(&probes->ranked, probe) < 0) {
        text_clear(&label);
        free(probe);
        return NULL;
    }
    *probe = (struct probe){ .label = label.data,
                             .type = series->type,
                             .is_time = names_a_time(series->name),
                             .value = series->type == METRIC_GAUGE ? NAN : 0,
                             .count = NAN };
    return table_add(&probes->by_label, probe->label, probe) == 0 ? probe : NULL;
}

static int add_frames(struct probes *probes, const struct series *series)
{
    for (size_t i = 0; i < series->profile.frames.count; i++) {
        const struct frame *frame = series->profile.frames.items[i];
        if (!frame->samples)
            continue;
        struct probe *probe = probe_for(probes, series, frame);
        if (!probe)
            return -ENOMEM;
        probe->value += frame->value;
        add_known(&probe->count, (double)frame->samples);
    }
    return 0;
}

static int add_instrument(struct probes *probes, const struct series *series)
{
    struct probe *probe = probe_for(probes, series, NULL);
    if (!probe)
        return -ENOMEM;
    if (series->type == METRIC_HISTOGRAM) {
        probe->value += series->histogram.sum;
        add_known(&probe->count, (double)series->histogram.count);
        return histogram_add_all(&probe->histogram, &series->histogram);
    }
    if (series->type == METRIC_COUNTER) {
        probe->value += series->number;
    } else if (!isnan(series->number)) {
        long double others = probe->gauges ? probe->value * probe->gauges : 0;
        probe->value = (others + series->number) / ++probe->gauges;
    }
    return 0;
}

static long double time_spent(const struct probe *probe)
{
    return probe->is_time && probe->type != METRIC_GAUGE ? probe->value : -1;
}

static int compare_probes(const void *left, const void *right)
{
    const struct probe *a = left, *b = right;
    int order = (time_spent(a) < time_spent(b)) - (time_spent(a) > time_spent(b));
    return order ? order : strcmp(a->label, b->label);
}

int probes_find(const struct store *store, struct probes *probes)
{
    int err = 0;
    for (size_t i = 0; !err && i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (is_probe(series))
            err = series->type == METRIC_PROFILE ? add_frames(probes, series)
                                                 : add_instrument(probes, series);
    }
    list_sort(&probes->ranked, compare_probes);
    return err;
}

void probes_clear(struct probes *probes)
{
    table_clear(&probes->by_label);
    for (size_t i = 0; i < probes->ranked.count; i++) {
        struct probe *probe = probes->ranked.items[i];
        histogram_clear(&probe->histogram);
        free(probe->label);
        free(probe);
    }
    list_clear(&probes->ranked);
}

double probe_mean(const struct probe *probe)
{
    return ratio((double)probe->value, probe->count);
}

double probe_quantile(const struct probe *probe, double share)
{
    double bound = (double)histogram_quantile(&probe->histogram, share);
    return bound > probe_max(probe) ? probe_max(probe) : bound;
}

double probe_max(const struct probe *probe)
{
    return probe->histogram.has_extremes ? (double)probe->histogram.max : NAN;
}

double probe_level(const struct probe *probe)
{
    return !probe ? NAN : isnan(probe->count) ? (double)probe->value : probe_mean(probe);
}

struct figure probe_figure(const struct probe *probe, double value)
{
    if (probe->is_time || !isfinite(value))
        return as_time(value);
    if (value >= 1000 && value < 1e15)
        return as_count(value);
    struct figure figure;
    snprintf(figure.text, sizeof(figure.text), fabs(value) < 1000 ? "%.4g" : "%.2e", value);
    return figure;
}
