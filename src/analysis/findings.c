#include "analysis/findings.h"

#include "analysis/failure.h"
#include "analysis/starvation.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_SHARE 0.15
#define FEWEST_REPEATS 8
#define FEWEST_LAUNCHES 1000
#define TINY_KERNEL_NS 10e3
#define PAGEABLE_SHARE 0.10
#define HIDDEN_SHARE 0.30
#define STRAGGLER_SHARE 0.10
#define STALLED_NS (30.0 * NS_PER_S)

/* The GPUs' time once they are under way, scaled as the rows are. All 0 if gaps are unknown. */
struct steady {
    double ns;
    struct gaps gaps;
};

struct copying {
    double ns;
    double calls;
    double bytes;
};

static struct steady steady_state(const struct summary *summary)
{
    struct steady steady = { 0 };
    double scale = summary->coverage > 0 ? 1 / summary->coverage : 1;
    for (size_t i = 0; i < summary->gpus.count; i++) {
        const struct gpu *gpu = summary->gpus.items[i];
        if (isnan(gpu->gaps.short_ns))
            continue;
        steady.ns += (gpu->busy_ns + gpu->gaps.short_ns + gpu->gaps.long_ns) * scale;
        steady.gaps.short_ns += gpu->gaps.short_ns * scale;
        steady.gaps.long_ns += gpu->gaps.long_ns * scale;
        steady.gaps.long_count += gpu->gaps.long_count * scale;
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

/* The copies to and from the host that go on while the GPU works. */
static struct copying host_copies(const struct summary *summary, const char *memory)
{
    struct copying copying = { 0 };
    for (size_t i = 0; i < summary->copies.ranked.count; i++) {
        const struct row *copy = rows_at(&summary->copies, i);
        struct rows variants = { 0 };
        row_variants(copy, &variants);
        const struct row *part = rows_find(&variants, memory);
        if (part && part->calls >= FEWEST_REPEATS && !may_be_loading(summary, copy, part->bytes)) {
            copying.ns += part->ns;
            copying.calls += part->calls;
            copying.bytes += part->bytes;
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
        struct copying copying = host_copies(summary, memories[i]);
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
    if (evidence->length &&
        (strcmp(mode, "node") == 0 || (strcmp(mode, "auto") == 0 && summary->graphs.calls > 0)))
        text_printf(evidence,
                    " In %s mode each replay of a graph adds a gap, so check in graph mode.", mode);
}

static void find_launch_bound(const struct summary *summary, struct text *evidence)
{
    double tiny_ns = 0, tiny_calls = 0, calls = summary->graphs.calls;
    const struct row *commonest = NULL;
    for (size_t i = 0; i < summary->kernels.ranked.count; i++) {
        const struct row *kernel = rows_at(&summary->kernels, i);
        double eager = kernel->ns > 0 ? 1 - kernel->in_graphs_ns / kernel->ns : 0;
        calls += kernel->calls * eager;
        if (eager < 0.5 || kernel->ns >= TINY_KERNEL_NS * kernel->calls)
            continue;
        tiny_ns += kernel->ns * eager;
        tiny_calls += kernel->calls * eager;
        if (!commonest || kernel->calls > commonest->calls)
            commonest = kernel;
    }
    struct steady steady = without_copies(summary);
    double idle = ratio(steady.gaps.short_ns, steady.ns);
    /* In node mode the tiny kernels may be in graphs already. */
    bool mostly_tiny =
        tiny_calls >= calls / 2 && !(summary->mode && !strcmp(summary->mode, "node"));
    if (calls < FEWEST_LAUNCHES)
        return;

    if (idle >= IDLE_SHARE || (mostly_tiny && idle >= 0.05 && idle + tiny_ns / steady.ns >= 0.2))
        text_printf(evidence,
                    "The GPU idles about %s of the time in gaps under %s, between %s launches.",
                    as_percent(idle).text, as_time(LONG_GAP_NS).text, as_count(calls).text);
    else if (isnan(idle) && mostly_tiny && ratio(calls * NS_PER_S, summary->duration_ns) >= 20e3 &&
             summary->gpu_ns < summary->duration_ns / 2)
        text_printf(evidence, "%s launches in %s make only %s of GPU time.", as_count(calls).text,
                    as_time(summary->duration_ns).text, as_time(summary->gpu_ns).text);
    if (evidence->length && commonest)
        text_printf(evidence, " %s of them take under %s; the commonest is %.80s.",
                    as_percent(tiny_calls / calls).text, as_time(TINY_KERNEL_NS).text,
                    row_label(commonest));
    admit_node_tracing(summary, evidence);
}

static void find_idle_gaps(const struct summary *summary, struct text *evidence)
{
    struct steady steady = without_copies(summary);
    double idle = ratio(steady.gaps.long_ns, steady.ns);
    if (idle >= IDLE_SHARE && steady.gaps.long_count >= FEWEST_REPEATS)
        text_printf(evidence,
                    "The GPU idles about %s of the time in %s gaps that average %s, apart from "
                    "copies and start-up.",
                    as_percent(idle).text, as_count(steady.gaps.long_count).text,
                    as_time(steady.gaps.long_ns / steady.gaps.long_count).text);
    admit_node_tracing(summary, evidence);
}

static void find_pageable_copies(const struct summary *summary, struct text *evidence)
{
    struct copying copying = host_copies(summary, VARIANT_PAGEABLE);
    struct steady steady = steady_state(summary);
    /* A copy that overlaps kernels costs nothing. */
    double share =
        steady.ns > 0
            ? fmin(copying.ns, steady.gaps.short_ns + steady.gaps.long_ns) / steady.ns
            : ratio(copying.ns, summary->duration_ns * (double)MAX(1, summary->ranks.count));
    if (share >= PAGEABLE_SHARE)
        text_printf(
            evidence,
            "%s copies of pageable memory moved %s at %s and took %s, about %s of the time.",
            as_count(copying.calls).text, as_bytes(copying.bytes).text,
            as_bandwidth(ratio(copying.bytes * NS_PER_S, copying.ns)).text,
            as_time(copying.ns).text, as_percent(share).text);
}

static bool collectives_are_hidden(const struct summary *summary)
{
    for (size_t i = 0; i < summary->ranks.count; i++)
        if (isnan(((const struct rank *)summary->ranks.items[i])->collective_ns))
            return true;
    return false;
}

static void find_hidden_time(const struct summary *summary, struct text *evidence)
{
    double share = summary_share(summary, summary->unopened_ns);
    if (!(share >= HIDDEN_SHARE) || (summary->mode && strcmp(summary->mode, "graph") != 0))
        return;
    text_printf(evidence, "%s of GPU time is in graphs, whose kernels graph mode does not time.",
                as_percent(share).text);
    if (summary->ranks.count > 1 && collectives_are_hidden(summary))
        text_add(evidence, " They may hide collectives, so whether a rank is late is unknown.");
}

static void find_straggler(const struct summary *summary, struct text *evidence)
{
    const struct rank *least = NULL;
    double collective_ns = 0, gpu_ns = 0, peers = -1;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const struct rank *rank = summary->ranks.items[i];
        if (rank->collective_ns == 0 || strcmp(rank->pid, PID_EXITED) == 0)
            continue;
        collective_ns += rank->collective_ns;
        gpu_ns += rank->gpu_ns;
        peers++;
        if (!least || rank->collective_ns < least->collective_ns)
            least = rank;
    }
    if (!least || peers < 1 || collectives_are_hidden(summary))
        return;
    double peers_ns = (collective_ns - least->collective_ns) / peers;
    double waiting = ratio(peers_ns - least->collective_ns, (gpu_ns - least->gpu_ns) / peers);
    if (!(waiting >= STRAGGLER_SHARE) || least->collective_ns > 0.7 * peers_ns)
        return;
    if (least->rank)
        text_printf(evidence, "Rank %s (pid %s)", least->rank, least->pid);
    else
        text_printf(evidence, "Pid %s", least->pid);
    text_printf(evidence,
                " spends %s in collectives and the others %s on average: they wait for it for %s "
                "of their GPU time.",
                as_time(least->collective_ns).text, as_time(peers_ns).text,
                as_percent(waiting).text);
}

static void find_throttling(const struct summary *summary, struct text *evidence)
{
    for (size_t i = 0; i < summary->gpus.count; i++) {
        const struct gpu *gpu = summary->gpus.items[i];
        const double *readings = gpu->readings;
        unsigned reasons = gpu_throttle_reasons(gpu);
        /* Matrix products reach the power cap on a healthy GPU, but not at half its clock. */
        bool starved = reasons & THROTTLE_POWER_CAP &&
                       readings[READING_CLOCK] < readings[READING_MAX_CLOCK] / 2;
        if (!starved && !(reasons & THROTTLE_HARMFUL))
            continue;
        text_printf(evidence, "%sGPU %zu runs at %s of %s and %s: ", evidence->length ? " " : "", i,
                    as_number(readings[READING_CLOCK], 0, "").text,
                    as_number(readings[READING_MAX_CLOCK], 0, " MHz").text,
                    as_number(readings[READING_TEMPERATURE], 0, " °C").text);
        throttle_describe(reasons, evidence);
        text_add_char(evidence, '.');
    }
}

static void find_long_wait(const struct summary *summary, struct text *evidence)
{
    const struct series *longest = NULL;
    for (size_t i = 0; i < summary->open_waits.count; i++) {
        const struct series *wait = summary->open_waits.items[i];
        if (wait->number >= STALLED_NS && (!longest || wait->number > longest->number))
            longest = wait;
    }
    const char *pid = longest ? tags_get(&longest->tags, TAG_PID) : NULL;
    if (pid)
        text_printf(evidence, "Pid %s has been in one wait for the GPU for %s.", pid,
                    as_time((double)longest->number).text);
}

static void find_losses(const struct summary *summary, struct text *evidence)
{
    bool lacks_detail = false, lacks_totals = false;
    for (size_t i = 0; i < summary->losses.count; i++) {
        const struct series *loss = summary->losses.items[i];
        const char *reason = loss_reason(loss);
        if (strcmp(reason, "detail") == 0)
            lacks_detail = true;
        else if (strcmp(reason, "probe_value") != 0 && strcmp(reason, "probe_name") != 0)
            lacks_totals = true;
        text_printf(evidence, "%s%s %s", i ? ", " : "By reason: ", reason,
                    as_count((double)loss->number).text);
    }
    if (summary->losses.count)
        text_add(evidence, lacks_totals ? ". Totals may be too low."
                           : lacks_detail
                               ? ". Totals are exact; busy time and percentiles lack these."
                               : ". Totals are exact.");
}

static void find_downtime(const struct summary *summary, struct text *evidence)
{
    if (summary->engine.downtime_ns > 0)
        text_printf(evidence, "It failed its health checks for %s; outages that began: %s.",
                    as_time(summary->engine.downtime_ns).text,
                    as_count(summary->engine.down_events).text);
}

static const struct finding failures[] = {
    [FAILURE_HOST_MEMORY] = { .id = "host_oom",
                              .title = "The host's memory ran out",
                              .next_step = "Raise the memory limit, or use fewer workers." },
    [FAILURE_GPU_MEMORY] = { .id = "gpu_oom",
                             .title = "The GPU's memory ran out",
                             .next_step = "Use smaller batches or a smaller cache, and check what "
                                          "else is on the GPU." },
    [FAILURE_CUDA] = { .id = "cuda_error",
                       .title = "A CUDA call failed",
                       .next_step = "Look for XID errors, and run it with CUDA_LAUNCH_BLOCKING=1 "
                                    "to find the kernel." },
    [FAILURE_NCCL] = { .id = "nccl_error",
                       .title = "A collective failed",
                       .next_step = "Look for a rank that died or hung first, on any node; "
                                    "NCCL_DEBUG=INFO says more." },
    [FAILURE_OTHER] = { .id = "failed",
                        .title = "The run failed",
                        .next_step = "Read its output; `graphsignal report --json` has the "
                                     "tracebacks that were seen." },
};

static const struct {
    void (*find)(const struct summary *summary, struct text *evidence);
    const char *id;
    const char *title;
    const char *next_step;
} kinds[FINDING_KINDS - 1] = {
    { find_downtime, "engine_down", "The engine was down",
      "Read its errors from that time; an overloaded one can also take over 2 s to answer." },
    { find_long_wait, "long_wait", "A wait has not returned",
      "Look for a kernel that does not end, or a rank that never joined a collective." },
    { find_straggler, "straggler", "One rank is late",
      "Check that rank's GPU clock, its CPU and its share of the work." },
    { find_throttling, "throttling", "A GPU is throttled",
      "Check its cooling, power supply and power limit: nvidia-smi -q -d PERFORMANCE,POWER." },
    { starvation_describe, "cpu_starved", "The host lacks CPU time",
      "Give the run more CPUs, or fewer threads and neighbours (OMP_NUM_THREADS, loader "
      "workers)." },
    { find_launch_bound, "launch_bound", "Launch-bound",
      "Capture the step in a CUDA graph, fuse small kernels (torch.compile), or use larger "
      "batches." },
    { find_idle_gaps, "idle_gaps", "The GPU waits for the host",
      "Find what the host does between steps (loading data, sleeping, waiting for requests); "
      "`graphsignal trace` shows where the gaps fall." },
    { find_pageable_copies, "pageable_copies", "Slow copies of pageable memory",
      "Pin the host buffers (pin_memory=True, cudaHostAlloc) and copy asynchronously." },
    { find_hidden_time, "hidden_in_graphs", "Time is hidden in graphs",
      "Start the run again with --cuda-graph-trace auto, which slows each replay." },
    { find_losses, "lost_records", "Records were lost",
      "Look up the reason under graphsignal_lost_records in docs/metrics.md." },
};

void findings_make(struct findings *findings, const struct summary *summary)
{
    findings->count = 0;
    struct failure failure = failure_find(summary->store);
    if (failure.kind != FAILURE_NONE) {
        findings->items[findings->count++] = failures[failure.kind];
        failure_describe(&failure, summary->store, &findings->items[0].evidence);
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct finding finding = { kinds[i].id, kinds[i].title, kinds[i].next_step, { 0 } };
        kinds[i].find(summary, &finding.evidence);
        if (finding.evidence.length)
            findings->items[findings->count++] = finding;
    }
}

void findings_clear(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        text_clear(&findings->items[i].evidence);
    findings->count = 0;
}
