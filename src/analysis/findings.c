#include "analysis/findings.h"

#include "analysis/abrupt_end.h"
#include "analysis/advice.h"
#include "analysis/communication.h"
#include "analysis/coverage.h"
#include "analysis/data_loader.h"
#include "analysis/failure.h"
#include "analysis/host.h"
#include "analysis/host_limits.h"
#include "analysis/idleness.h"
#include "analysis/job_findings.h"
#include "analysis/line_findings.h"
#include "analysis/memory_findings.h"
#include "analysis/precision.h"
#include "analysis/server_limit.h"
#include "analysis/starvation.h"
#include "analysis/straggler.h"
#include "analysis/training_phases.h"
#include "analysis/units.h"
#include "analysis/whereabouts.h"
#include "base/clock.h"
#include "base/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HIDDEN_SHARE 0.30
#define MOST 0.5
#define HOST_BOUND "One thread of the host is the limit"
#define TITLE_SHOWN 60
#define STALLED_NS (30.0 * NS_PER_S)

static void find_hidden_time(const struct summary *summary, struct text *evidence)
{
    double share = summary_share(summary, summary->unopened_ns);
    bool is_light = summary->mode && strcmp(summary->mode, "light") == 0;
    if (!(share >= HIDDEN_SHARE) ||
        (summary->mode && !is_light && strcmp(summary->mode, "graph") != 0))
        return;
    if (is_light)
        text_printf(evidence,
                    "About %s of GPU time is in graphs that were timed whole. Light mode opens "
                    "only hot graphs, and only where that is safe and GPU memory allows it.",
                    as_percent(share).text);
    else
        text_printf(evidence,
                    "%s of GPU time is in graphs, whose kernels graph mode does not time.",
                    as_percent(share).text);
    if (summary->ranks.count > 1 && !straggler_is_known(summary))
        text_add(evidence, " They may hide collectives, so whether a rank is late is unknown.");
}

static double clock_share(const struct gpu *gpu)
{
    return ratio(gpu->readings[READING_CLOCK], gpu->readings[READING_MAX_CLOCK]);
}

static bool is_throttled(const struct gpu *gpu)
{
    unsigned reasons = gpu_throttle_reasons(gpu);
    /* Matrix products reach the power cap on a healthy GPU, but not at half its clock. */
    return reasons & THROTTLE_HARMFUL || (reasons & THROTTLE_POWER_CAP && clock_share(gpu) < 0.5);
}

/* The slowest GPU sets the pace of all. */
static double gain_by_full_clock(const struct summary *summary)
{
    double slowest = NAN;
    for (size_t i = 0; i < summary->gpus.count; i++)
        if (is_throttled(summary->gpus.items[i]))
            slowest = fmin(slowest, clock_share(summary->gpus.items[i]));
    return slowest <= 1 ? (1 - slowest) * working_share(summary) : NAN;
}

/* A server's wait for requests is nothing to win. */
static double gain_by_feeding(const struct summary *summary)
{
    return may_lack_requests(summary) ? NAN : gain_by_closing_gaps(summary);
}

static void find_other_gaps(const struct summary *summary, struct text *evidence)
{
    /* Light mode cannot tell short gaps from long ones, so both findings would claim them all. */
    struct text syncs = { 0 };
    if (summary->sampled &&
        (syncing_line_idles_most(summary) || training_phases_idle_share(summary->store) > MOST))
        find_host_syncs(summary, &syncs);
    if (!syncs.length && !loader_explains_idleness(summary))
        find_idle_gaps(summary, evidence);
    text_clear(&syncs);
}

static void find_throttling(const struct summary *summary, struct text *evidence)
{
    for (size_t i = 0; i < summary->gpus.count; i++) {
        const struct gpu *gpu = summary->gpus.items[i];
        const double *readings = gpu->readings;
        if (!is_throttled(gpu))
            continue;
        text_printf(text_next_sentence(evidence), "GPU %zu runs at %s of %s and %s: ", i,
                    as_number(readings[READING_CLOCK], 0, "").text,
                    as_number(readings[READING_MAX_CLOCK], 0, " MHz").text,
                    as_number(readings[READING_TEMPERATURE], 0, " °C").text);
        throttle_describe(gpu_throttle_reasons(gpu), evidence);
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
    if (!pid)
        return;
    text_printf(evidence, "Pid %s has been in one wait for the GPU for %s.", pid,
                as_time((double)longest->number).text);
    struct whereabouts whereabouts;
    if (whereabouts_find(summary->store, &whereabouts) == 0)
        whereabouts_explain_wait(&whereabouts, evidence);
    whereabouts_clear(&whereabouts);
}

static void find_losses(const struct summary *summary, struct text *evidence)
{
    bool lacks_detail = false, lacks_totals = false, is_routine = abrupt_end_is_routine(summary);
    for (size_t i = 0; i < summary->losses.count; i++) {
        const struct series *loss = summary->losses.items[i];
        const char *reason = loss_reason(loss);
        if (is_routine && series_is(loss, M_graphsignal_unflushed_processes))
            continue;
        if (strcmp(reason, "detail") == 0)
            lacks_detail = true;
        else if (strcmp(reason, "probe_value") != 0 && strcmp(reason, "probe_name") != 0)
            lacks_totals = true;
        text_printf(evidence, "%s%s %s", evidence->length ? ", " : "By reason: ", reason,
                    as_count((double)loss->number).text);
    }
    if (lacks_totals)
        text_add(evidence, ". Totals may be too low.");
    else if (evidence->length && summary->sampled)
        text_printf(evidence, ". Counts are exact%s.",
                    lacks_detail ? "; percentiles lack these" : "");
    else if (evidence->length)
        text_printf(evidence, ". Totals are exact%s.",
                    lacks_detail ? "; busy time and percentiles lack these" : "");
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
                                     "tracebacks and last lines that were seen." },
};

_Static_assert(COUNT_OF(failures) <= FAILURE_KINDS + 1, "a job may have every kind of failure");

static const struct kind {
    const char *id;
    const char *title;
    void (*find)(const struct summary *summary, struct text *evidence);
    const char *next_step; /* Or NULL, and then the next gives it. */
    const char *(*advise)(const struct summary *summary);
    double (*gain)(const struct summary *summary); /* Only a cost has one. */
    void (*name_line)(const struct summary *summary, struct text *evidence); /* Or NULL. */
    bool is_note;
    bool of_steps; /* It judges the steady steps, if they stand for the run. */
} kinds[FINDING_KINDS - 1] = {
    { "engine_down", "The engine was down", find_downtime,
      .next_step =
          "Read its errors from that time; an overloaded one can also take over 2 s to answer." },
    { "long_wait", "A wait has not returned", find_long_wait,
      .next_step = "Look for a kernel that does not end, or a rank that never joined a collective. "
                   "`graphsignal stacks` shows every thread." },
    { "memory_growth", "GPU memory keeps growing", find_memory_growth,
      .next_step = ADVICE_ON_GROWTH },
    { "straggler", "One rank is late", find_straggler,
      .next_step = "Check that rank's GPU clock, its CPU and its share of the work.",
      .gain = gain_by_even_ranks },
    { "exposed_communication", "Communication is not hidden", find_exposed_communication,
      .advise = advise_on_communication, .gain = gain_by_hiding_communication, .of_steps = true },
    { "throttling", "A GPU is throttled", find_throttling,
      .next_step =
          "Check its cooling, power supply and power limit: nvidia-smi -q -d PERFORMANCE,POWER.",
      .gain = gain_by_full_clock },
    { "cpu_starved", "The host lacks CPU time", starvation_describe, .advise = advise_on_starvation,
      .gain = gain_by_more_cpus },
    { "data_loader", "The GPU waits for data", find_data_loader, .advise = advise_on_loader,
      .gain = gain_by_faster_loader, .of_steps = true },
    { "host_syncs", "The host keeps waiting for the GPU", find_host_syncs,
      .next_step =
          "Keep values on the GPU and read them together, once a step or less: look for .item(), "
          ".cpu(), tests of a tensor and synchronize() in inner loops.",
      .gain = gain_by_fewer_syncs, .name_line = name_syncing_line, .of_steps = true },
    { "host_bound", HOST_BOUND, find_host_thread, .advise = advise_on_host_thread,
      .gain = gain_by_faster_thread, .name_line = name_idle_line },
    { "launch_bound", "Launch-bound", find_launch_bound, .advise = advise_on_launches,
      .gain = gain_by_fewer_launches, .name_line = name_idle_line, .of_steps = true },
    { "idle_gaps", "The GPU waits for the host", find_other_gaps, .advise = advise_on_idleness,
      .gain = gain_by_feeding, .name_line = name_idle_line, .of_steps = true },
    { "pageable_copies", "Slow copies of pageable memory", find_pageable_copies,
      .next_step = "Pin the host buffers (pin_memory=True, cudaHostAlloc) and copy asynchronously.",
      .gain = gain_by_pinning, .of_steps = true },
    { "fp32_products", "The tensor cores idle", find_fp32_products, .advise = advise_on_precision,
      .gain = gain_by_tensor_cores, .of_steps = true },
    { "hidden_in_graphs", "Time is hidden in graphs", find_hidden_time,
      .advise = advise_on_hidden_time, .is_note = true },
    { "lost_records", "Records were lost", find_losses,
      .next_step = "Look up the reason under graphsignal_lost_records in docs/metrics.md.",
      .is_note = true },
};

/* A finding that names the cause of some gaps stands in for those that only describe them. */
static bool is_explained(const struct findings *findings, const char *id)
{
    static const struct {
        const char *symptom;
        const char *cause;
    } pairs[] = { { "launch_bound", "host_syncs" },
                  { "launch_bound", "host_bound" },
                  { "idle_gaps", "host_bound" },
                  { "host_bound", "host_syncs" } };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        for (size_t j = 0; strcmp(pairs[i].symptom, id) == 0 && j < findings->count; j++)
            if (strcmp(findings->items[j].id, pairs[i].cause) == 0)
                return true;
    return false;
}

/* The server can only say that its engine is gone. We saw which process that was. */
static void name_dead_engine(const struct store *store, struct finding *finding)
{
    const struct error *notice = abrupt_end_notice(store);
    const char *pid = notice ? tags_get(&notice->tags, TAG_PID) : NULL;
    if (!pid)
        return;
    const char *title = host_process_attribute(store, pid, "process.title");
    text_printf(&finding->evidence, " Its CUDA process %s", pid);
    if (title)
        text_printf(&finding->evidence, " (%.*s)", (int)utf8_prefix_size(title, TITLE_SHOWN),
                    title);
    text_add(&finding->evidence, " ended by a signal or _exit, and no error of its own was seen.");
    finding->next_step = "Find what ended that process: `dmesg` shows a kill for lack of memory "
                         "and a crash, and a scheduler's log a kill of its own.";
}

/* Returns whether it has told of growth that used up the GPU's memory. */
static bool add_failure(struct findings *findings, const struct store *store)
{
    struct failure failure = failure_find(store);
    if (failure.kind == FAILURE_NONE)
        return false;
    struct finding *finding = &findings->items[findings->count++];
    *finding = failures[failure.kind];
    finding->gain_share = finding->gain_per_step_ns = NAN;
    failure_describe(&failure, store, &finding->evidence);
    const struct error *cause = failure.cause;
    if (cause && cause->meaning.role == ROLE_ECHO &&
        (strstr(cause->gist, "EngineDeadError") || strstr(cause->gist, "with exit code -")))
        name_dead_engine(store, finding);
    bool is_by_growth = describe_memory_at_failure(store, &failure, &finding->evidence);
    if (is_by_growth)
        finding->next_step = ADVICE_ON_GROWTH;
    return is_by_growth;
}

/* The step that a share of the time is also a share of. NaN if there is none. */
static double step_ns_of(const struct summary *run)
{
    if (summary_judged(run) != run)
        return run->steps.mean_ns;
    return run->steps.source == STEPS_ENGINE && starts_midway(run->store)
               ? active_ns(run) / run->steps.count
               : NAN;
}

static void add_with_stake(struct findings *findings, struct finding finding,
                           const struct summary *run)
{
    finding.gain_per_step_ns = finding.gain_share * step_ns_of(run);
    if (finding.gain_per_step_ns > 0)
        text_printf(&finding.evidence, " At stake is up to %s%s a step.", summary_mark(run),
                    as_time(finding.gain_per_step_ns).text);
    findings->items[findings->count++] = finding;
}

static void add_if_found(struct findings *findings, const struct kind *kind,
                         const struct summary *run)
{
    const struct summary *summary = kind->of_steps ? summary_judged(run) : run;
    struct finding finding = { .id = kind->id, .title = kind->title };
    kind->find(summary, &finding.evidence);
    if (!finding.evidence.length)
        return;
    if (kind->name_line)
        kind->name_line(summary, &finding.evidence);
    finding.next_step = kind->advise ? kind->advise(summary) : kind->next_step;
    if (summary->sampled && kind->find == find_other_gaps) /* It sees no gaps. */
        finding.title =
            summary_busy_share(summary) < 0.5 ? "The GPU is mostly idle" : "The GPU is often idle";
    finding.standing = kind->gain ? STANDING_COST : kind->is_note ? STANDING_NOTE : STANDING_FAULT;
    finding.gain_share = kind->gain ? kind->gain(summary) : NAN;
    add_with_stake(findings, finding, run);
}

static bool is_of_idle_gpu(const char *id, enum bottleneck limit)
{
    return !strcmp(id, "host_bound") || !strcmp(id, "launch_bound") || !strcmp(id, "idle_gaps") ||
           (!strcmp(id, "host_syncs") && limit != BOTTLENECK_CPU);
}

/* These findings take a server's start and idle time for gaps, so its verdict knows better. */
static void defer_to_verdict(struct findings *findings, const struct summary *run)
{
    struct server_limit verdict;
    server_limit_find(&verdict, run);
    bool has_judged = verdict.limit != BOTTLENECK_UNKNOWN ||
                      (verdict.serving.includes_start && !isnan(verdict.serving.gpu_share));
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        if (has_judged && is_of_idle_gpu(findings->items[i].id, verdict.limit))
            text_clear(&findings->items[i].evidence);
        else
            findings->items[kept++] = findings->items[i];
    }
    findings->count = kept;
    if (verdict.thread.pid) {
        struct finding finding = { .id = "host_bound",
                                   .title = HOST_BOUND,
                                   .next_step = advise_on_host_thread(run),
                                   .standing = STANDING_COST,
                                   .is_verdict = true,
                                   .gain_share = 1 - verdict.serving.gpu_share };
        text_add(&finding.evidence, text_string(&verdict.evidence));
        add_with_stake(findings, finding, run);
    }
    server_limit_clear(&verdict);
}

static bool outranks(const struct finding *finding, const struct finding *other)
{
    if (finding->standing != other->standing)
        return finding->standing < other->standing;
    return fmax(finding->gain_share, 0) > fmax(other->gain_share, 0);
}

/* Equals keep their order, which qsort() does not promise. */
static void rank_findings(struct findings *findings)
{
    for (size_t i = 1; i < findings->count; i++) {
        struct finding finding = findings->items[i];
        size_t place = i;
        for (; place > 0 && outranks(&finding, &findings->items[place - 1]); place--)
            findings->items[place] = findings->items[place - 1];
        findings->items[place] = finding;
    }
}

void findings_make(struct findings *findings, const struct summary *run)
{
    findings->count = 0;
    bool is_job = run->store->nodes.count > 0;
    bool has_told_growth = !is_job && add_failure(findings, run->store);
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (has_told_growth && kind->find == find_memory_growth)
            continue;
        if (is_job ? finding_spans_nodes(kind->id) : !is_explained(findings, kind->id))
            add_if_found(findings, kind, run);
    }
    if (is_job)
        job_findings_add(findings, run->store);
    defer_to_verdict(findings, run);
    rank_findings(findings);
}

void findings_clear(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        text_clear(&findings->items[i].evidence);
    findings->count = 0;
}
