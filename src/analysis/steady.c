#include "analysis/steady.h"

#include "analysis/counted_steps.h"
#include "analysis/steady_stacks.h"
#include "analysis/units.h"

#include <errno.h>
#include <math.h>

/* Events have no bytes, so those of a row are known only if nearly all of it is steady. */
#define NEARLY_ALL 0.9

/* Of one process. */
struct cut {
    const struct step_summary *summary;
    struct table *names;
    double steps;
    double tallied;
    bool failed;
};

/* Whether its figures for the steps are light mode's tallies, and not sums of single launches. */
static bool is_tallied(const struct frame *frame)
{
    return frame->counted && (!frame->step_value || frame->counted == frame->samples);
}

/* A tally begins and ends within a step, so it may hold a step's launches more or fewer. */
static double steady_calls(const struct cut *cut, const struct frame *frame)
{
    if (cut->summary->source == STEPS_COUNTED)
        return cut->steps * counted_calls_per_step(frame->samples, (uint64_t)cut->steps);
    if (!is_tallied(frame))
        return (double)frame->step_samples;
    double calls = (double)frame->step_samples, whole = round(calls / cut->tallied);
    bool is_regular =
        fabs(calls - whole * cut->tallied) <= whole * (1 + cut->summary->interruptions);
    return cut->steps * (is_regular ? whole : calls / cut->tallied);
}

static uint64_t part_of(uint64_t whole, double share)
{
    double part = round((double)whole * share);
    return part < (double)UINT64_MAX ? (uint64_t)part : UINT64_MAX;
}

static struct frame scaled(const struct frame *frame, double share)
{
    struct frame part = { .samples = part_of(frame->samples, share),
                          .value = part_of(frame->value, share),
                          .counted = part_of(frame->counted, share),
                          .estimated = part_of(frame->estimated, share),
                          .variance = frame->variance * share * share };
    part.timed = MIN(frame->timed, part.counted);
    return part;
}

static struct frame steady_part(const struct cut *cut, const struct frame *frame)
{
    double calls = steady_calls(cut, frame);
    double share = frame->samples ? calls / (double)frame->samples : 0;
    struct frame part = scaled(frame, share);
    if (frame->step_value && is_tallied(frame) && frame->step_samples && frame->value) {
        part.value = part_of(frame->step_value, calls / (double)frame->step_samples);
        part.variance = frame->variance * pow((double)part.value / (double)frame->value, 2);
    } else if (frame->step_value) {
        part.value = frame->step_value;
    }
    if (share >= NEARLY_ALL && (double)part.value >= NEARLY_ALL * (double)frame->value)
        part.bytes = roundl(frame->bytes * share);
    return part;
}

static void add_frame(struct cut *cut, struct profile **profile, const struct frame *source)
{
    /* Light mode estimates each variant by itself, and warm-up may have had other ones. */
    bool by_variants = cut->summary->source == STEPS_TIMED && source->counted &&
                       !source->step_value && source->variants;
    struct frame part = by_variants ? (struct frame){ 0 } : steady_part(cut, source);
    for (size_t i = 0; by_variants && i < source->variants->frames.count; i++) {
        struct frame variant = steady_part(cut, source->variants->frames.items[i]);
        frame_add(&part, &variant);
    }
    if (!part.samples)
        return;
    struct frame *frame = frame_part(profile, cut->names, source->name);
    if (!frame) {
        cut->failed = true;
        return;
    }
    part.durations = source->durations;
    part.shortest = source->shortest;
    part.longest = source->longest;
    part.extremes_bounded = true;
    frame_add(frame, &part);
    for (size_t i = 0; source->variants && i < source->variants->frames.count; i++)
        add_frame(cut, &frame->variants, source->variants->frames.items[i]);
    for (size_t i = 0; source->contents && i < source->contents->frames.count; i++) {
        const struct frame *node = source->contents->frames.items[i];
        struct frame *copy = frame_part(&frame->contents, cut->names, node->name);
        cut->failed |= !copy;
        if (copy)
            copy->samples = node->samples;
    }
}

static const struct series *busiest_device(const struct store *store, const char *pid)
{
    const struct series *busiest = NULL;
    for (size_t i = 0; pid && i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (series_is(series, M_cuda_device_busy_nanoseconds) &&
            tags_has(&series->tags, TAG_PID, pid) && (!busiest || series->number > busiest->number))
            busiest = series;
    }
    return busiest;
}

/* Steps follow one GPU, while the totals of their work are those of all. */
static bool is_only_device(const struct store *store, const struct series *busy)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (series != busy && series_is(series, M_cuda_device_busy_nanoseconds) &&
            tags_has(&series->tags, TAG_PID, tags_get(&busy->tags, TAG_PID)))
            return false;
    }
    return true;
}

/* Light mode knows no gaps, and takes the sum of the work for the busy time. */
static void add_device(const struct store *store, const struct tags *process, double work_ns,
                       double span_ns, struct store *out)
{
    const struct series *device = busiest_device(store, tags_get(process, TAG_PID));
    const struct series *busy = series_find(&store->metrics, M_cuda_step_busy_nanoseconds, process);
    const struct series *gaps =
        series_find(&store->metrics, M_cuda_step_idle_gap_nanoseconds, process);
    store_set(out, M_cuda_traced_nanoseconds, process, span_ns);
    if (!device)
        return;
    store_set(out, M_cuda_device_kernel_nanoseconds, &device->tags, work_ns);
    store_set(out, M_cuda_device_busy_nanoseconds, &device->tags,
              busy ? busy->number : fmin(work_ns, span_ns));
    const struct series *exposed =
        series_find(&store->metrics, M_cuda_step_exposed_collective_nanoseconds, process);
    if (exposed && is_only_device(store, device))
        store_set(out, M_cuda_device_exposed_collective_nanoseconds, &device->tags,
                  exposed->number);
    struct series *copy =
        gaps ? series_of(&out->metrics, M_cuda_device_idle_gap_nanoseconds, &device->tags) : NULL;
    if (copy)
        series_add_all(copy, gaps);
}

static int add_process(const struct store *store, const struct step_summary *steps,
                       const struct tags *process, struct store *out)
{
    static const enum metric profiles[] = { M_cuda_kernels_nanoseconds, M_cuda_graphs_nanoseconds,
                                            M_cuda_memcpy_nanoseconds, M_cuda_memset_nanoseconds,
                                            M_cuda_sync_nanoseconds };
    struct cut cut = { steps, &out->metrics.names, steps->count, steps->count, false };
    const struct series *times = series_find(&store->metrics, M_cuda_steps_nanoseconds, process);
    const struct frame *own = steps->source == STEPS_TIMED ? times->profile.frames.items[0] : NULL;
    if (own) {
        const struct series *tallied = series_find(&store->metrics, M_cuda_steps_tallied, process);
        cut.steps = (double)own->samples;
        cut.tallied = tallied ? (double)tallied->number : 0;
    }
    if (!(cut.tallied >= fmin(cut.steps, 2)))
        return -ENODATA;

    double work_ns = 0;
    uint64_t calls = 0;
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        const struct series *source = series_find(&store->metrics, profiles[i], process);
        struct series *series = source ? series_of(&out->metrics, profiles[i], process) : NULL;
        cut.failed |= source && !series;
        for (size_t j = 0; series && j < source->profile.frames.count; j++)
            add_frame(&cut, &(struct profile *){ &series->profile },
                      source->profile.frames.items[j]);
        calls += series ? profile_samples(&series->profile) : 0;
        bool is_busy_time =
            profiles[i] == M_cuda_kernels_nanoseconds || profiles[i] == M_cuda_graphs_nanoseconds;
        for (size_t j = 0; series && is_busy_time && j < series->profile.frames.count; j++)
            work_ns += (double)((const struct frame *)series->profile.frames.items[j])->value;
    }
    /* /signals does not tell what its frames did in steps. */
    if (!calls && !cut.failed)
        return -ENODATA;
    if (own) {
        add_device(store, process, work_ns, (double)own->value, out);
        cut.failed |= steady_stacks_add(store, process, (double)own->value, out) < 0;
    }
    return cut.failed ? -ENOMEM : 0;
}

static bool is_kept_whole(const struct series *series)
{
    return series->type == METRIC_GAUGE
               ? !series_is(series, M_cuda_trace_coverage)
               : series_is(series, M_cuda_graph_kernels_nanoseconds) ||
                     series_is(series, M_cuda_graph_overlap_nanoseconds) ||
                     series_is(series, M_process_threads_cpu_nanoseconds) ||
                     series_is(series, M_process_threads_wait_nanoseconds);
}

int steady_store_make(const struct store *store, const struct step_summary *steps,
                      struct store *out)
{
    if (!steps->processes.count)
        return -ENODATA;
    int err = store_copy_description(out, store);
    out->end_ns = store_end_ns(store);
    out->is_steady_part = true;
    for (size_t i = 0; !err && i < steps->processes.count; i++)
        err = add_process(store, steps, steps->processes.items[i], out);
    for (size_t i = 0; !err && i < store->metrics.all.count; i++) {
        const struct series *source = store->metrics.all.items[i];
        if (!is_kept_whole(source))
            continue;
        struct series *copy =
            series_named(&out->metrics, source->name, source->type, &source->tags);
        if (!copy)
            return -ENOMEM;
        series_add_all(copy, source);
    }
    return err;
}
