#include "analysis/change.h"

#include "analysis/units.h"
#include "base/macros.h"

#include <math.h>

#define STANDARD_ERRORS 3
/* Of one call, as a share of the mean, for a document without durations. */
#define ASSUMED_DEVIATION 0.5
/* Timestamps and the launch itself vary by this much, whatever the kernel does. */
#define RESOLUTION_NS 300.0
#define SAME_MIX 0.1

/* The time that the calls of the first run take at each run's speed. */
struct estimate {
    double ns[SIDES];
    double variance;
};

static double mean_of(const struct frame *frame)
{
    return (double)frame->value / (double)frame->samples;
}

static double variance_of_mean(const struct frame *frame)
{
    double samples = (double)frame->samples;
    double deviation = distribution_deviation(&frame->durations);
    if (isnan(deviation))
        deviation = ASSUMED_DEVIATION * mean_of(frame);
    /* The longest call is known even when its detail was lost, and alone moves the mean so far. */
    double outlier = frame->longest ? ((double)frame->longest - mean_of(frame)) / samples : 0;
    return fmax(deviation * deviation / samples, outlier * outlier);
}

static void add_pair(struct estimate *estimate, const struct frame *before,
                     const struct frame *after)
{
    double calls = (double)before->samples;
    estimate->ns[BEFORE] += (double)before->value;
    estimate->ns[AFTER] += calls * mean_of(after);
    estimate->variance += calls * calls * (variance_of_mean(before) + variance_of_mean(after));
}

/* Shape by shape, so that a different mix of batch sizes is not taken for a change of speed. */
static bool estimate_by_variant(struct change *change, struct estimate *estimate)
{
    const struct frame *before = change->rows[BEFORE]->measured;
    const struct frame *after = change->rows[AFTER]->measured;
    if (!before->variants || !after->variants)
        return false;
    double common[SIDES] = { 0 }, overlap = 0;
    double calls[SIDES] = { (double)profile_samples(before->variants),
                            (double)profile_samples(after->variants) };
    for (size_t i = 0; i < before->variants->frames.count; i++) {
        const struct frame *old = before->variants->frames.items[i];
        const struct frame *new = table_get(&after->variants->by_name, old->name);
        if (!old->samples || !new || !new->samples)
            continue;
        add_pair(estimate, old, new);
        common[BEFORE] += (double)old->value;
        common[AFTER] += (double)new->value;
        overlap += fmin((double)old->samples / calls[BEFORE], (double)new->samples / calls[AFTER]);
    }
    change->mix_differs = overlap < 1 - SAME_MIX;
    return common[BEFORE] >= (double)before->value / 2 &&
           common[AFTER] >= (double)after->value / 2 && change->rows[BEFORE]->in_graphs_ns == 0 &&
           change->rows[AFTER]->in_graphs_ns == 0;
}

void change_measure(struct change *change)
{
    change->change = change->noise = NAN;
    if (!change->rows[BEFORE] || !change->rows[AFTER])
        return;
    const struct frame *before = change->rows[BEFORE]->measured;
    const struct frame *after = change->rows[AFTER]->measured;
    struct estimate estimate = { 0 };
    if (estimate_by_variant(change, &estimate)) {
        change->change = ratio(estimate.ns[AFTER], estimate.ns[BEFORE]) - 1;
    } else {
        estimate = (struct estimate){ 0 };
        add_pair(&estimate, before, after);
        change->change = ratio(change_mean_ns(change, AFTER), change_mean_ns(change, BEFORE)) - 1;
    }
    if (MIN(before->samples, after->samples) >= FEWEST_CALLS && !isnan(change->change))
        change->noise = fmax(STANDARD_ERRORS * sqrt(estimate.variance) / estimate.ns[BEFORE],
                             RESOLUTION_NS / mean_of(before));
}

const char *change_verdict(const struct change *change)
{
    if (change->ns[BEFORE] == 0 || change->ns[AFTER] == 0)
        return change->ns[AFTER] > 0 ? "appeared" : change->ns[BEFORE] > 0 ? "went" : "unknown";
    if (isnan(change->noise))
        return "unknown";
    return !change->beyond_noise ? "same" : change->change > 0 ? "slower" : "faster";
}

double change_mean_ns(const struct change *change, enum side side)
{
    const struct row *row = change->rows[side];
    return row ? ratio(row->ns, row->calls) : NAN;
}

double larger_share(const struct change *change)
{
    return fmax(change->shares[BEFORE], change->shares[AFTER]);
}
