#include "analysis/steps.h"

#include "analysis/counted_steps.h"
#include "analysis/coverage.h"
#include "analysis/units.h"

#include <errno.h>
#include <math.h>

/* Processes step together if their steps' numbers and times are this close. */
#define IN_STEP 0.25

static const struct frame *steps_in(const struct series *series)
{
    bool has_one = series_is(series, M_cuda_steps_nanoseconds) && series->profile.frames.count == 1;
    const struct frame *frame = has_one ? series->profile.frames.items[0] : NULL;
    return frame && frame->samples && !tags_has(&series->tags, TAG_PID, PID_EXITED) ? frame : NULL;
}

static double gpu_ns_of(const struct store *store, const struct tags *tags)
{
    static const enum metric parts[] = { M_cuda_kernels_nanoseconds, M_cuda_graphs_nanoseconds };
    double ns = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        ns += series_frames_sum(series_find(&store->metrics, parts[i], tags));
    return ns;
}

/* That of the process with most GPU time, or NULL if that one has no steps. */
static const struct series *leading_steps(const struct store *store, const struct tags **busiest,
                                          double *all_ns)
{
    double most_ns = -1;
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (!series_is(series, M_cuda_kernels_nanoseconds))
            continue;
        double ns = gpu_ns_of(store, &series->tags);
        *all_ns += ns;
        if (ns > most_ns) {
            most_ns = ns;
            *busiest = &series->tags;
        }
    }
    const struct series *series =
        *busiest ? series_find(&store->metrics, M_cuda_steps_nanoseconds, *busiest) : NULL;
    return series && steps_in(series) ? series : NULL;
}

static double number_of(const struct store *store, enum metric metric, const struct tags *tags)
{
    const struct series *series = series_find(&store->metrics, metric, tags);
    return series ? (double)series->number : NAN;
}

static bool has_frame(const struct store *store, enum metric metric, const struct tags *tags,
                      const char *name)
{
    const struct series *series = series_find(&store->metrics, metric, tags);
    return series && table_get(&series->profile.by_name, name);
}

/* Within its bin, whose middle alone may be 1.6% off. */
static double median_of(const struct frame *frame)
{
    double left = (double)distribution_count(&frame->durations) / 2;
    for (size_t i = 0; frame->longest && i < frame->durations.bin_count; i++) {
        struct distribution_bin bin = distribution_bin_at(&frame->durations, i);
        double lowest = (double)MAX(bin.lowest, frame->shortest);
        double highest = (double)MIN(bin.highest, frame->longest);
        if (left <= (double)bin.count && lowest <= highest)
            return lowest + (highest - lowest) * left / (double)bin.count;
        left -= (double)bin.count;
    }
    return frame_quantile(frame, 0.5);
}

static void read_times(struct step_summary *steps, const struct frame *frame)
{
    steps->mean_ns = frame_mean(frame);
    steps->error_ns = distribution_deviation(&frame->durations) / sqrt((double)frame->samples);
    steps->median_ns = median_of(frame);
    steps->p99_ns = fmax(steps->median_ns, frame_quantile(frame, 0.99));
}

static void read_interruptions(struct step_summary *steps, const struct store *store,
                               const struct tags *tags)
{
    const struct series *interruptions =
        series_find(&store->metrics, M_cuda_step_interruption_nanoseconds, tags);
    steps->interruptions = interruptions ? (double)interruptions->histogram.count : 0;
    steps->interrupted_ns = interruptions ? (double)interruptions->histogram.sum : 0;
}

static bool is_close(double value, double other)
{
    return fabs(value - other) <= IN_STEP * fmax(value, other);
}

static int read_timed(struct step_summary *steps, const struct store *store,
                      const struct series *leader)
{
    const struct frame *frame = steps_in(leader);
    const struct tags *tags = &leader->tags;
    read_times(steps, frame);
    steps->source = STEPS_TIMED;
    steps->count = (double)frame->samples;
    steps->warmup_ns = number_of(store, M_cuda_warmup_nanoseconds, tags);
    read_interruptions(steps, store, tags);
    steps->marker = frame->name;
    steps->marker_kind = has_frame(store, M_cuda_kernels_nanoseconds, tags, frame->name)  ? "kernel"
                         : has_frame(store, M_cuda_graphs_nanoseconds, tags, frame->name) ? "graph"
                                                                                          : "range";
    steps->markers = number_of(store, M_cuda_step_markers, tags);
    steps->repeats = number_of(store, M_cuda_step_repeats, tags);
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        struct series *series = store->metrics.all.items[i];
        const struct frame *peer = steps_in(series);
        if (!peer || !is_close((double)peer->samples, steps->count) ||
            !is_close(frame_mean(peer), steps->mean_ns))
            continue;
        if (list_add(&steps->processes, &series->tags) < 0)
            return -ENOMEM;
        steps->all_steps += (double)peer->samples;
        steps->other_gpu_ns -= gpu_ns_of(store, &series->tags);
    }
    return 0;
}

/* A recording's first step began with the last one before it, however long ago that was. */
static void leave_out_overhang(struct step_summary *steps, const struct frame *frame,
                               double duration_ns)
{
    double excess_ns = (double)frame->value - duration_ns, longest_ns = frame_quantile(frame, 1);
    if (excess_ns > 0 && longest_ns > excess_ns && frame->samples > 1)
        steps->mean_ns = ((double)frame->value - longest_ns) / (double)(frame->samples - 1);
}

/* The times of steps that were found hold for the engine's, if there are about as many. */
static void read_engine(struct step_summary *steps, const struct engine *engine,
                        const struct series *leader, const struct store *store)
{
    steps->source = STEPS_ENGINE;
    steps->count = steps->all_steps = engine->iterations;
    steps->warmup_ns = engine->startup_ns;
    steps->other_gpu_ns = 0;
    if (!leader || !is_close((double)steps_in(leader)->samples, steps->count))
        return;
    read_times(steps, steps_in(leader));
    read_interruptions(steps, store, &leader->tags);
    leave_out_overhang(steps, steps_in(leader), run_duration_ns(store));
}

int steps_find(struct step_summary *steps, const struct store *store, const struct engine *engine)
{
    *steps = (struct step_summary){ 0 };
    steps->count = steps->mean_ns = steps->error_ns = steps->median_ns = steps->p99_ns = NAN;
    steps->gpu_ns = steps->launches = steps->warmup_ns = steps->markers = steps->repeats = NAN;
    steps->interruptions = steps->least_ns = steps->most_ns = NAN;
    const struct tags *busiest = NULL;
    const struct series *leader = leading_steps(store, &busiest, &steps->other_gpu_ns);
    bool is_older = busiest && !series_find(&store->metrics, M_cuda_step_revisions, busiest);
    if (engine->iterations > 0) {
        read_engine(steps, engine, leader, store);
        if (is_older)
            steps->uncounted_share = counted_steps_beyond(store, busiest, engine->iterations);
    } else if (leader) {
        return read_timed(steps, store, leader);
    } else if (is_older && !engine->name && counted_steps_find(steps, store, busiest)) {
        steps->other_gpu_ns -= gpu_ns_of(store, busiest);
        return list_add(&steps->processes, (void *)busiest);
    }
    return 0;
}

void steps_clear(struct step_summary *steps)
{
    list_clear(&steps->processes);
}

const char *steps_source_name(enum step_source source)
{
    return source == STEPS_TIMED ? "timed" : source == STEPS_ENGINE ? "engine" : "counted";
}
