#include "analysis/idleness.h"

#include "analysis/coverage.h"
#include "analysis/host.h"
#include "analysis/stack_parts.h"
#include "analysis/training_phases.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <math.h>
#include <string.h>

#define IDLE_SHARE 0.15
#define FEWEST_REPEATS 8
#define FEWEST_LAUNCHES 1000
#define TINY_KERNEL_NS 10e3
#define PAGEABLE_SHARE 0.10
#define FAST_LAUNCHES_PER_S 20e3
/* Light mode's busy share includes loading, so it must be lower before it means something. */
#define SAMPLED_LAUNCH_BOUND_BUSY 0.7
#define SAMPLED_IDLE_BUSY 0.5
#define SAMPLED_IDLE_SPAN_NS (10.0 * NS_PER_S)
/* Steady steps have no loading, and a window has none that its user did not choose. */
#define SAMPLED_STEPS_BUSY 0.7
#define SAMPLED_PART_SPAN_NS (2.0 * NS_PER_S)
#define UNTIMED_SHARE 0.1
/* Of the idle time; and the most that an operator of PyTorch takes to launch a kernel. */
#define MOSTLY_LAUNCHING 0.75
#define SLOW_LAUNCH_NS 100e3

/* The GPUs' time once they are under way. All 0 if gaps are unknown. */
struct steady {
    double ns;
    struct gaps gaps;
};

struct copying {
    double ns;
    double calls;
    double bytes;
    double untimed_calls;
    struct margin margin;
};

/* The launches outside graphs, and the replays. */
struct launches {
    double calls;
    double tiny_calls;
    double tiny_ns;
    bool mostly_tiny;
    const struct row *commonest; /* Of the tiny ones. */
};

/* Over all GPUs. */
static double span_ns(const struct summary *summary)
{
    double ns = NAN;
    for (size_t i = 0; i < summary->gpus.count; i++)
        add_known(&ns, ((const struct gpu *)summary->gpus.items[i])->span_ns);
    return ns;
}

static bool has_long_open_wait(const struct summary *summary)
{
    for (size_t i = 0; i < summary->open_waits.count; i++)
        if (((const struct series *)summary->open_waits.items[i])->number > NS_PER_S)
            return true;
    return false;
}

double busy_share_at_most(const struct summary *summary)
{
    double busy = summary_busy_share(summary);
    if (!summary->sampled)
        return busy;
    /* Even one untimed kernel can fill the GPU. Then the host waits longer than the rest takes. */
    double unexplained_ns = summary->waits.ns - summary->gpu_ns - summary->copies.ns;
    if (summary->untimed_calls > UNTIMED_SHARE * summary->calls ||
        (summary->untimed_calls > 0 &&
         (unexplained_ns > UNTIMED_SHARE * span_ns(summary) || has_long_open_wait(summary))))
        return NAN;
    return busy * (1 + summary_margin_share(summary));
}

static struct steady steady_state(const struct summary *summary)
{
    struct steady steady = { 0 };
    for (size_t i = 0; i < summary->gpus.count; i++) {
        const struct gpu *gpu = summary->gpus.items[i];
        if (isnan(gpu->gaps.short_ns))
            continue;
        steady.ns += gpu->busy_ns + gpu->gaps.short_ns + gpu->gaps.long_ns;
        steady.gaps.short_ns += gpu->gaps.short_ns;
        steady.gaps.long_ns += gpu->gaps.long_ns;
        steady.gaps.long_count += gpu->gaps.long_count;
        steady.gaps.start_up_ns += gpu->gaps.start_up_ns;
    }
    return steady;
}

/* Uploads that would all fit into the memory in use may be weights, loaded once. */
static bool may_be_loading(const struct summary *summary, const struct row *copy, double bytes)
{
    double used = NAN;
    for (size_t i = 0; i < summary->gpus.count; i++)
        add_known(&used, ((struct gpu *)summary->gpus.items[i])->readings[READING_MEMORY_USED]);
    /* Loading runs no kernels between its copies, so it leaves few gaps. */
    struct steady steady = steady_state(summary);
    bool interleaved =
        steady.gaps.long_count >= 0.5 * copy->calls && steady.gaps.long_ns <= 2 * copy->ns;
    return strcmp(copy->name, "host_to_device") == 0 && bytes <= used && !interleaved;
}

/* Pinning speeds up only large copies that cross to or from the GPU. */
static bool is_worth_pinning(const struct row *copy, const struct row *part)
{
    return strcmp(copy->name, "host_to_host") != 0 && part->bytes >= SMALL_COPY_BYTES * part->calls;
}

/* The copies to and from the host that go on while the GPU works. */
static struct copying host_copies(const struct summary *summary, const char *memory, bool to_pin)
{
    struct copying copying = { 0 };
    for (size_t i = 0; i < summary->copies.ranked.count; i++) {
        const struct row *copy = rows_at(&summary->copies, i);
        struct rows variants = { 0 };
        row_variants(copy, &variants);
        const struct row *part = rows_find(&variants, memory);
        if (part && part->calls - part->untimed_calls >= FEWEST_REPEATS &&
            !may_be_loading(summary, copy, part->bytes) &&
            (!to_pin || is_worth_pinning(copy, part))) {
            copying.ns += part->ns;
            copying.calls += part->calls;
            copying.bytes += part->bytes;
            copying.untimed_calls += part->untimed_calls;
            margin_add(&copying.margin, part->margin, 1);
        }
        rows_clear(&variants);
    }
    return copying;
}

/* Busy time leaves copies out, so a GPU that copies looks idle. */
static struct steady without_copies(const struct summary *summary)
{
    struct steady steady = steady_state(summary);
    const char *const memories[] = { VARIANT_PAGEABLE, VARIANT_PINNED };
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        struct copying copying = host_copies(summary, memories[i], false);
        double *gaps_ns = ratio(copying.ns, copying.calls) >= LONG_GAP_NS / 2 &&
                                  steady.gaps.long_ns > steady.gaps.short_ns
                              ? &steady.gaps.long_ns
                              : &steady.gaps.short_ns;
        *gaps_ns = fmax(0, *gaps_ns - copying.ns);
    }
    return steady;
}

/* The gaps may be of our own making. */
static void admit_node_tracing(const struct summary *summary, struct text *evidence)
{
    const char *mode = summary->mode ? summary->mode : "";
    if (evidence->length && !summary->sampled &&
        (strcmp(mode, "node") == 0 || (strcmp(mode, "auto") == 0 && summary->graphs.calls > 0)))
        text_printf(evidence,
                    " In %s mode each replay of a graph adds a gap, so check in graph mode.", mode);
}

void admit_overhead(const struct summary *summary, struct text *evidence)
{
    admit_node_tracing(summary, evidence);
    if (evidence->length && !summary->sampled)
        text_add(evidence, " Tracing slows every launch, so check with --light.");
}

static struct launches count_launches(const struct summary *summary)
{
    struct launches launches = { .calls = summary->graphs.calls };
    for (size_t i = 0; i < summary->kernels.ranked.count; i++) {
        const struct row *kernel = rows_at(&summary->kernels, i);
        double eager = kernel->sampled  ? 1 - kernel->in_graphs_calls / kernel->calls
                       : kernel->ns > 0 ? 1 - kernel->in_graphs_ns / kernel->ns
                                        : 0;
        launches.calls += kernel->calls * eager;
        if (eager < 0.5 || !(row_mean_ns(kernel) < TINY_KERNEL_NS))
            continue;
        launches.tiny_ns += kernel->ns * eager;
        launches.tiny_calls += (kernel->calls - kernel->untimed_calls) * eager;
        if (!launches.commonest || kernel->calls > launches.commonest->calls)
            launches.commonest = kernel;
    }
    /* In node mode the tiny kernels may be in graphs already. */
    launches.mostly_tiny = launches.tiny_calls >= launches.calls / 2 &&
                           !(summary->mode && !strcmp(summary->mode, "node"));
    return launches;
}

double idle_share(const struct summary *summary)
{
    struct steady steady = without_copies(summary);
    if (summary->sampled)
        return 1 - busy_share_at_most(summary) - summary->copies.ns / span_ns(summary);
    return ratio(steady.gaps.short_ns + steady.gaps.long_ns, steady.ns);
}

double working_share(const struct summary *summary)
{
    if (summary->steady && summary->steps.source == STEPS_TIMED)
        return summary_busy_share(summary->steady);
    struct steady steady = steady_state(summary);
    if (steady.ns > 0)
        return 1 - (steady.gaps.short_ns + steady.gaps.long_ns) / steady.ns;
    return summary_busy_share(summary);
}

double active_ns(const struct summary *summary)
{
    double gpus = 0;
    for (size_t i = 0; i < summary->gpus.count; i++)
        gpus += ((const struct gpu *)summary->gpus.items[i])->span_ns > 0;
    return ratio(summary->sampled ? span_ns(summary) : steady_state(summary).ns, gpus);
}

double mean_long_gap_ns(const struct summary *summary)
{
    struct gaps gaps = steady_state(summary).gaps;
    return ratio(gaps.long_ns, gaps.long_count);
}

double launches_of(const struct summary *summary)
{
    return count_launches(summary).calls;
}

double graphs_share(const struct summary *summary)
{
    return ratio(summary->graphs.ns, summary->gpu_ns);
}

bool may_lack_requests(const struct summary *summary)
{
    return summary->engine.name &&
           (!starts_midway(summary->store) ||
            summary->engine.running.zero_share >= gain_by_closing_gaps(summary) / 2);
}

bool loaders_are_the_limit(const struct summary *summary)
{
    struct loaders loaders = host_loaders(summary);
    /* With stacks, the finding data_loader knows better. */
    return loaders.count && !summary->lines.of[STACK_IDLE].is_known &&
           loaders.cpu_ns >= FLAT_OUT_SHARE * loaders.alive_ns &&
           loaders.cpu_ns >= active_ns(summary) / 2;
}

static void add_loaders(const struct summary *summary, struct text *evidence)
{
    if (!evidence->length || !loaders_are_the_limit(summary))
        return;
    struct loaders loaders = host_loaders(summary);
    text_printf(evidence,
                " Meanwhile its worker processes (%zu), such as a data loader has, were on a CPU "
                "for %s of their time.",
                loaders.count, as_percent(fmin(1, loaders.cpu_ns / loaders.alive_ns)).text);
}

/* Such as a call of NumPy in a model's forward pass. */
static bool has_slow_line(const struct line_list *idle)
{
    const struct line *line = lines_first(idle);
    if (!line || line->ns <= (1 - MOSTLY_LAUNCHING) * idle->ns)
        return false;
    double launching_ns = 0;
    for (size_t i = 0; i < line->calls.count; i++) {
        const struct line *call = line->calls.items[i];
        if (frame_is_in(call->frame, "torch/") || frame_is_named(call->frame, "forward"))
            launching_ns += call->ns;
    }
    return launching_ns < line->ns / 2;
}

bool idles_while_launching(const struct summary *summary)
{
    return summary->store->is_steady_part && !has_slow_line(&summary->lines.of[STACK_IDLE]) &&
           summary->lines.of[STACK_IDLE].ns < SLOW_LAUNCH_NS * launches_of(summary) &&
           training_phases_idle_share(summary->store) >= MOSTLY_LAUNCHING;
}

/* Without gaps: a launch brings the GPU less work than it costs the host, and there are many. */
static bool is_sampled_launch_bound(const struct summary *summary)
{
    struct launches launches = count_launches(summary);
    bool is_tiny_and_fast = launches.mostly_tiny &&
                            summary->gpu_ns < TINY_KERNEL_NS * launches.calls &&
                            launches.calls * NS_PER_S / span_ns(summary) >= FAST_LAUNCHES_PER_S;
    return launches.calls >= FEWEST_LAUNCHES &&
           busy_share_at_most(summary) < SAMPLED_LAUNCH_BOUND_BUSY &&
           (is_tiny_and_fast || idles_while_launching(summary));
}

void find_launch_bound(const struct summary *summary, struct text *evidence)
{
    struct launches launches = count_launches(summary);
    struct steady steady = without_copies(summary);
    double idle = ratio(steady.gaps.short_ns, steady.ns), calls = launches.calls;
    if (calls < FEWEST_LAUNCHES)
        return;

    if (summary->sampled) {
        if (is_sampled_launch_bound(summary))
            text_printf(evidence, "%s launches keep the GPU busy for only about %s of the time.",
                        as_count(calls).text, as_percent(summary_busy_share(summary)).text);
    } else if (idle >= IDLE_SHARE || (launches.mostly_tiny && idle >= 0.05 &&
                                      idle + launches.tiny_ns / steady.ns >= 0.2)) {
        text_printf(evidence,
                    "The GPU idles about %s of the time in gaps under %s, between %s launches.",
                    as_percent(idle).text, as_time(LONG_GAP_NS).text, as_count(calls).text);
    } else if (isnan(idle) && launches.mostly_tiny &&
               calls * NS_PER_S / summary_traced_ns(summary) >= FAST_LAUNCHES_PER_S &&
               summary->gpu_ns < summary_traced_ns(summary) / 2) {
        text_printf(evidence, "%s launches in %s make only %s of GPU time.", as_count(calls).text,
                    as_time(summary_traced_ns(summary)).text, as_time(summary->gpu_ns).text);
    }
    if (evidence->length && launches.commonest)
        text_printf(evidence, " %s of the launches take under %s; the commonest is %s.",
                    as_percent(launches.tiny_calls / calls).text, as_time(TINY_KERNEL_NS).text,
                    row_label(launches.commonest));
    admit_overhead(summary, evidence);
}

/* Light mode sees no gaps, so all that it can say is that the GPU is idle for no known reason. */
static void find_sampled_idleness(const struct summary *summary, struct text *evidence)
{
    double span = span_ns(summary);
    double copies_ns = summary->copies.ns + margin_ns(summary->copies.margin);
    bool is_part = starts_midway(summary->store), of_steps = summary->store->is_steady_part;
    if (span >= (is_part ? SAMPLED_PART_SPAN_NS : SAMPLED_IDLE_SPAN_NS) &&
        summary->calls >= FEWEST_REPEATS &&
        busy_share_at_most(summary) + copies_ns / span <
            (of_steps ? SAMPLED_STEPS_BUSY : SAMPLED_IDLE_BUSY) &&
        !is_sampled_launch_bound(summary))
        text_printf(evidence, "It is busy for about %s of the time%s.%s",
                    as_percent(summary_busy_share(summary)).text,
                    of_steps  ? " in steady steps"
                    : is_part ? ""
                              : ", which includes any loading",
                    summary->lines.of[STACK_IDLE].is_known
                        ? ""
                        : " Light mode cannot tell where the gaps fall.");
}

void find_idle_gaps(const struct summary *summary, struct text *evidence)
{
    if (summary->sampled) {
        find_sampled_idleness(summary, evidence);
        add_loaders(summary, evidence);
        return;
    }
    struct steady steady = without_copies(summary);
    double idle = ratio(steady.gaps.long_ns, steady.ns);
    if (idle >= IDLE_SHARE && steady.gaps.long_count >= FEWEST_REPEATS)
        text_printf(evidence,
                    "The GPU idles about %s of the time in %s gaps that average %s, apart from "
                    "copies.",
                    as_percent(idle).text, as_count(steady.gaps.long_count).text,
                    as_time(steady.gaps.long_ns / steady.gaps.long_count).text);
    if (evidence->length && steady.gaps.start_up_ns > 0)
        text_printf(evidence, " That leaves out %s in the longest gaps, which may be start-up.",
                    as_time(steady.gaps.start_up_ns).text);
    add_loaders(summary, evidence);
    admit_node_tracing(summary, evidence);
}

static void find_sampled_copies(const struct summary *summary, const struct copying *copying,
                                struct text *evidence)
{
    double span = span_ns(summary), idle = 1 - busy_share_at_most(summary);
    if (!(idle >= PAGEABLE_SHARE) ||
        !((copying->ns - margin_ns(copying->margin)) / span >= PAGEABLE_SHARE))
        return;
    text_printf(evidence,
                "%s copies of pageable memory moved %s and took about %s, %s of the time.",
                as_count(copying->calls).text, as_bytes(copying->bytes).text,
                as_time(copying->ns).text, as_percent(copying->ns / span).text);
    if (copying->untimed_calls > 0)
        text_printf(evidence, " That time lacks %s of them.",
                    as_count(copying->untimed_calls).text);
}

/* A copy that overlaps kernels costs nothing. */
double gain_by_pinning(const struct summary *summary)
{
    double ns = host_copies(summary, VARIANT_PAGEABLE, true).ns;
    struct steady steady = steady_state(summary);
    if (summary->sampled)
        return fmin(ns / span_ns(summary), 1 - summary_busy_share(summary));
    return steady.ns > 0
               ? fmin(ns, steady.gaps.short_ns + steady.gaps.long_ns) / steady.ns
               : ratio(ns, summary_traced_ns(summary) * (double)MAX(1, summary->ranks.count));
}

void find_pageable_copies(const struct summary *summary, struct text *evidence)
{
    struct copying copying = host_copies(summary, VARIANT_PAGEABLE, true);
    if (summary->sampled) {
        find_sampled_copies(summary, &copying, evidence);
        return;
    }
    double share = gain_by_pinning(summary);
    if (share >= PAGEABLE_SHARE)
        text_printf(
            evidence,
            "%s copies of pageable memory moved %s at %s and took %s, about %s of the time.",
            as_count(copying.calls).text, as_bytes(copying.bytes).text,
            as_bandwidth(ratio(copying.bytes * NS_PER_S, copying.ns)).text,
            as_time(copying.ns).text, as_percent(share).text);
}

double gain_by_no_idleness(const struct summary *summary)
{
    return summary->sampled
               ? 1 - summary_busy_share(summary) - summary->copies.ns / span_ns(summary)
               : idle_share(summary);
}

/* Fusing tiny kernels saves their own time too. */
double gain_by_fewer_launches(const struct summary *summary)
{
    struct launches launches = count_launches(summary);
    struct steady steady = without_copies(summary);
    if (summary->sampled)
        return gain_by_no_idleness(summary);
    return ratio(steady.gaps.short_ns + (launches.mostly_tiny ? launches.tiny_ns : 0), steady.ns);
}

double gain_by_closing_gaps(const struct summary *summary)
{
    struct steady steady = without_copies(summary);
    return summary->sampled ? gain_by_no_idleness(summary) : ratio(steady.gaps.long_ns, steady.ns);
}
