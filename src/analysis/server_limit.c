#include "analysis/server_limit.h"

#include "analysis/coverage.h"
#include "analysis/engine_command.h"
#include "analysis/host.h"
#include "analysis/idleness.h"
#include "analysis/precision.h"
#include "analysis/server_lines.h"
#include "analysis/starvation.h"
#include "analysis/units.h"
#include "base/clock.h"
#include "engines/remedies.h"
#include "store/family.h"

#include <math.h>
#include <string.h>

#define FEWEST_READINGS 2
#define LEAST_SERVING_NS (1.0 * NS_PER_S)
/* A warm-up request or a health check is no load. */
#define STRAY_REQUESTS_NS (2.0 * NS_PER_S)
#define STRAY_REQUESTS_SHARE 0.25
#define ALWAYS_SHARE 0.9
#define GPU_BOUND_SHARE 0.7
/* Beside a thread that rests less than it does, the GPU must be this busy to be the limit. */
#define GPU_FULL_SHARE 0.85
#define GPU_SLACK_SHARE 0.5
#define RARE_WAITS_SHARE 0.05
#define COMMUNICATION_SHARE 0.35
/* Of the peak. One of the two must also be this many times the other. */
#define STRAINED_SHARE 0.4
#define STRAINED_LEAD 1.5
#define FULL_CACHE_PERCENT 80
#define TIGHT_CACHE_PERCENT 60
#define OFTEN_SHARE 0.25
#define PREEMPTIONS_PER_REQUEST 0.05
#define FEWEST_PREEMPTIONS 3

#define RECORD_UNDER_LOAD                                                                          \
    "Record it under a steady load: `graphsignal record -o load.json -- COMMAND`."
#define ADD_GPUS "More throughput needs more or faster GPUs."

struct inquiry {
    const struct summary *summary;
    const struct serving *serving;
    struct engine_command command;
    struct server_limit *verdict;
    size_t unsure_remedies;
};

#define TELL(inquiry, ...)                                                                         \
    text_printf(text_next_sentence(&(inquiry)->verdict->evidence), __VA_ARGS__)
#define ADVISE(inquiry, ...)                                                                       \
    text_printf(text_next_sentence(&(inquiry)->verdict->next_step), __VA_ARGS__)

static void advise_flags(struct inquiry *inquiry, enum trouble trouble)
{
    inquiry->unsure_remedies +=
        remedies_add(&inquiry->verdict->next_step, inquiry->summary->engine.kind, trouble,
                     inquiry->command.words);
}

static struct figure as_whole_percent(double share)
{
    return as_number(100 * share, 0, "%");
}

static double queued_readings(const struct engine *engine)
{
    return round((1 - engine->waiting.zero_share) * engine->waiting.readings);
}

static bool is_often(const struct inquiry *inquiry, double readings)
{
    return readings >= FEWEST_READINGS &&
           readings >= OFTEN_SHARE * inquiry->serving->readings_with_requests;
}

static bool has_reached_request_cap(const struct inquiry *inquiry)
{
    const struct engine *engine = &inquiry->summary->engine;
    return engine->running.peak_at_most >= engine_request_cap(engine->kind, inquiry->command.words);
}

/* Larger batches are the cure for a slow thread and for a lack of bandwidth alike. */
static void advise_larger_batches(struct inquiry *inquiry)
{
    const struct engine *engine = &inquiry->summary->engine;
    if (!is_often(inquiry, queued_readings(engine))) {
        ADVISE(inquiry, "More requests at once share the cost of each step.");
        return;
    }
    TELL(inquiry, "Requests waited in %s of %s readings.", as_count(queued_readings(engine)).text,
         as_count(engine->waiting.readings).text);
    if (has_reached_request_cap(inquiry))
        advise_flags(inquiry, TROUBLE_QUEUE);
    else
        ADVISE(inquiry, "Check its limits on the requests and the tokens of one step.");
}

static double gpu_share_at_most(const struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    double margin = fmax(0, summary_margin_share(inquiry->summary));
    return fmin(1, serving->gpu_share * serving->ns / serving->least_ns * (1 + margin));
}

static double gpu_bound_share(const struct serving *serving)
{
    double thread = serving->thread.share;
    return thread >= FLAT_OUT_SHARE && thread > serving->gpu_share ? GPU_FULL_SHARE
                                                                   : GPU_BOUND_SHARE;
}

static void tell_gpu_share(struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    struct text *evidence = text_next_sentence(&inquiry->verdict->evidence);
    bool is_rough = inquiry->summary->sampled || serving->least_ns < serving->ns;
    text_printf(evidence, "In the %s with requests", as_time(serving->ns).text);
    if (serving->ns < ALWAYS_SHARE * serving->up_ns)
        text_printf(evidence, " (of %s)", as_time(serving->up_ns).text);
    text_printf(evidence, ", the GPU was busy for %s%s.", is_rough ? "about " : "",
                as_whole_percent(serving->gpu_share).text);
}

static void tell_thread(struct inquiry *inquiry, const struct thread_share *thread, const char *how)
{
    TELL(inquiry, "Thread %s of pid %s ran for %s%s.", thread->name, thread->pid,
         as_whole_percent(fmin(1, thread->share)).text, how);
}

static bool has_enough_load(const struct serving *serving)
{
    double stray_ns = fmin(STRAY_REQUESTS_NS, STRAY_REQUESTS_SHARE * serving->up_ns);
    return serving->readings >= FEWEST_READINGS && serving->ns >= fmax(LEAST_SERVING_NS, stray_ns);
}

static enum bottleneck judge_lack_of_load(struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    double stray_ns = STRAY_REQUESTS_SHARE * serving->up_ns;
    if (!(serving->readings >= FEWEST_READINGS)) {
        TELL(inquiry, "The engine's load was read less than twice in this time.");
        ADVISE(inquiry, "Wait until it serves, and look at several seconds.");
        return BOTTLENECK_UNKNOWN;
    }
    if (serving->ns > 0)
        TELL(inquiry, "It ran requests for only %s of the %s that it was up.",
             as_time(serving->ns).text, as_time(serving->up_ns).text);
    else
        TELL(inquiry, "It ran no request in the %s that it was up.", as_time(serving->up_ns).text);
    /* An engine's gauges stand still during a step, and a step may be one very long prompt. */
    bool has_worked = serving->busy_ns >= stray_ns && !serving->includes_start;
    bool has_queued = queued_readings(&inquiry->summary->engine) >= FEWEST_READINGS;
    if (has_worked && serving->busy_ns > serving->ns)
        TELL(inquiry, "Yet its GPU was busy for %s.", as_time(serving->busy_ns).text);
    if (has_queued)
        TELL(inquiry, "Yet requests were waiting.");
    if (has_worked || has_queued || serving->ns >= stray_ns) {
        ADVISE(inquiry, RECORD_UNDER_LOAD);
        return BOTTLENECK_UNKNOWN;
    }
    ADVISE(inquiry, "Send it load. If it should have some, check its clients and any router.");
    return BOTTLENECK_NO_REQUESTS;
}

static bool strains(double share, double other_share)
{
    return share >= STRAINED_SHARE && share >= STRAINED_LEAD * other_share;
}

static double full_cache_readings(const struct store *store)
{
    const struct series *queued =
        series_find(&store->metrics, M_engine_queued_cache_usage_percent, NULL);
    double readings = 0;
    for (size_t i = 0; queued && i < queued->histogram.bin_count; i++)
        if (queued->histogram.bins[i].bound >= FULL_CACHE_PERCENT)
            readings += (double)queued->histogram.bins[i].count;
    return readings;
}

/* SGLang keeps room for the tokens to come, so its requests wait before the cache is full. */
static bool queues_for_cache(const struct inquiry *inquiry, double full_readings)
{
    struct family queued =
        family_of(&inquiry->summary->store->metrics, M_engine_queued_cache_usage_percent);
    return is_often(inquiry, full_readings) ||
           (is_often(inquiry, queued.count) && full_readings > 0 &&
            queued.mean >= TIGHT_CACHE_PERCENT && !has_reached_request_cap(inquiry));
}

static bool judge_cache(struct inquiry *inquiry)
{
    const struct engine *engine = &inquiry->summary->engine;
    const struct serving *serving = inquiry->serving;
    double full = full_cache_readings(inquiry->summary->store);
    bool preempts = engine->preemptions >= FEWEST_PREEMPTIONS &&
                    !(engine->preemptions < PREEMPTIONS_PER_REQUEST * engine->requests);
    /* With its arithmetic used up, the GPU would finish no more requests from a larger cache. */
    bool would_gain = !(serving->gpu_share >= GPU_BOUND_SHARE &&
                        strains(serving->tensor_share, serving->bandwidth_share));
    if (!preempts && !(queues_for_cache(inquiry, full) && would_gain))
        return false;
    if (full > 0)
        TELL(inquiry,
             "Requests waited in %s of %s readings, and in %s of those the cache was at least %d%% "
             "full.",
             as_count(queued_readings(engine)).text, as_count(serving->readings).text,
             as_count(full).text, FULL_CACHE_PERCENT);
    if (engine->preemptions > 0)
        TELL(inquiry, "For lack of room in the cache, running requests were preempted %s times.",
             as_count(engine->preemptions).text);
    advise_flags(inquiry, TROUBLE_CACHE);
    if (!inquiry->verdict->next_step.length)
        ADVISE(inquiry, "Give the cache more GPU memory, or serve shorter or fewer requests.");
    return true;
}

static enum bottleneck excuse_gpu_time(struct inquiry *inquiry)
{
    const struct summary *summary = inquiry->summary;
    if (summary->coverage < 1) {
        TELL(inquiry, "It had requests, but tracing was paused for some of the time.");
        ADVISE(inquiry, RECORD_UNDER_LOAD);
    } else if (!inquiry->serving->rank && !(summary->untimed_calls > 0)) {
        TELL(inquiry, "It had requests, but no GPU work was seen.");
        ADVISE(inquiry, "Check that it runs on a GPU under this launcher, and has not hung.");
    } else {
        TELL(inquiry, "It had requests, but too much of the GPU's work lacks a time.");
        ADVISE(inquiry, summary->sampled ? "Look at a longer time, or run it without --light."
                                         : "Look at a time in which no records were lost.");
    }
    return BOTTLENECK_UNKNOWN;
}

/* An older GPU keeps such weights in 8 bits, but still computes in 16. */
static void advise_less_arithmetic(struct inquiry *inquiry)
{
    advise_flags(inquiry, TROUBLE_ARITHMETIC);
    if (!lacks_fp8(inquiry->summary->store))
        advise_flags(inquiry, TROUBLE_UNUSED_FP8);
}

static enum bottleneck judge_hardware(struct inquiry *inquiry)
{
    double bandwidth = inquiry->serving->bandwidth_share, tensor = inquiry->serving->tensor_share;
    if (bandwidth >= 0 && tensor >= 0)
        TELL(inquiry, "While busy, it used %s of its memory bandwidth and %s of its tensor cores.",
             as_whole_percent(bandwidth).text, as_whole_percent(tensor).text);
    else if (inquiry->serving->shares_gpu)
        TELL(inquiry,
             "Other programs used it too, so its bandwidth cannot be told from its arithmetic.");
    else
        TELL(inquiry, "There are no readings that tell its bandwidth from its arithmetic.");
    if (strains(tensor, bandwidth)) {
        advise_less_arithmetic(inquiry);
        ADVISE(inquiry, "Larger batches gain little. " ADD_GPUS);
        return BOTTLENECK_ARITHMETIC;
    }
    if (strains(bandwidth, tensor)) {
        advise_larger_batches(inquiry);
        advise_flags(inquiry, TROUBLE_BANDWIDTH);
        return BOTTLENECK_BANDWIDTH;
    }
    ADVISE(inquiry, "Start with the kernels and graphs that take most of its time.");
    advise_less_arithmetic(inquiry);
    return BOTTLENECK_GPU;
}

static enum bottleneck judge_busy_gpu(struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    bool has_peers = inquiry->summary->ranks.count > 1 || serving->rank->titled.name[0] ||
                     serving->rank->collective_calls > 0;
    /* Collectives that are known to have run beside other kernels held nothing up. */
    double exposed = fmin(1, ratio(serving->rank->exposed.most_ns, serving->rank->collective_ns));
    if (serving->collective_share * exposed >= COMMUNICATION_SHARE) {
        TELL(inquiry, "Collectives took %s of that time in pid %s, the rank that computes most.",
             as_whole_percent(fmin(1, serving->collective_share)).text, serving->rank->pid);
        if (engine_works_in_stages(inquiry->command.words)) {
            TELL(inquiry, "It works in stages, so they may only wait for another stage.");
            ADVISE(inquiry, "Compare the GPU time of its processes, apart from collectives.");
            return BOTTLENECK_UNKNOWN;
        }
        advise_flags(inquiry, TROUBLE_COMMUNICATION);
        ADVISE(inquiry, "`nvidia-smi topo -m` shows whether NVLink joins the GPUs.");
        return BOTTLENECK_COMMUNICATION;
    }
    /* A collective that waits keeps the GPU busy, but strains neither of these. */
    if (has_peers && isnan(serving->collective_share) &&
        !(fmax(serving->bandwidth_share, serving->tensor_share) >= STRAINED_SHARE)) {
        TELL(inquiry, "How much of that is communication is hidden in graphs.");
        ADVISE(inquiry,
               "Run it with --cuda-graph-trace auto, which times the collectives in them.");
        return BOTTLENECK_UNKNOWN;
    }
    if (serving->gpu_share < GPU_FULL_SHARE && serving->thread.share >= GPU_SLACK_SHARE)
        tell_thread(inquiry, &serving->thread, ", so the CPU is close to being the limit too");
    return judge_hardware(inquiry);
}

static enum bottleneck blame_step_thread(struct inquiry *inquiry)
{
    const struct summary *summary = inquiry->summary;
    inquiry->verdict->thread = inquiry->serving->thread;
    tell_thread(inquiry, &inquiry->serving->thread, ", apart from waits for the GPU");
    name_step_lines(summary, inquiry->serving, &inquiry->verdict->evidence);
    admit_overhead(summary, &inquiry->verdict->evidence);
    advise_flags(inquiry, TROUBLE_STEP_THREAD);
    advise_larger_batches(inquiry);
    ADVISE(inquiry,
           "A CPU with faster cores lowers that thread's time; faster kernels gain little.");
    return BOTTLENECK_CPU;
}

static enum bottleneck blame_front_end(struct inquiry *inquiry)
{
    inquiry->verdict->thread = inquiry->serving->front_end;
    tell_thread(inquiry, &inquiry->serving->front_end, ", in a process that uses no GPU");
    advise_flags(inquiry, TROUBLE_FRONT_END);
    ADVISE(inquiry, "A CPU with faster cores helps; faster kernels gain little.");
    return BOTTLENECK_CPU;
}

static bool judge_starvation(struct inquiry *inquiry)
{
    struct text evidence = { 0 };
    /* A whole run's waits for a CPU may be those of its start. */
    if (starts_midway(inquiry->summary->store))
        starvation_describe(inquiry->summary, &evidence);
    bool is_starved = evidence.length > 0;
    text_clear(&evidence);
    if (is_starved) {
        TELL(inquiry, "Its threads often had to wait for a CPU.");
        ADVISE(inquiry, "Give it more CPUs, or fewer neighbours.");
    }
    return is_starved;
}

static bool may_wait_for_others(const struct inquiry *inquiry)
{
    return inquiry->serving->has_more_gpus || engine_works_in_stages(inquiry->command.words);
}

/* Waits are exact in every mode, and a GPU that is the limit is waited for. Of several ranks, only
 * the one that returns the tokens need wait. */
static bool hardly_waits(const struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    return inquiry->summary->ranks.count == 1 && !serving->rank->collective_calls &&
           serving->thread.share >= FLAT_OUT_SHARE && serving->wait_ns > 0 &&
           serving->wait_ns < RARE_WAITS_SHARE * serving->busy_ns;
}

static enum bottleneck judge_idle_gpu(struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    double thread = serving->thread.share;
    if (may_wait_for_others(inquiry)) {
        TELL(inquiry, "It may have waited for another GPU or stage.");
        ADVISE(inquiry, "Compare the busy times of its GPUs.");
        return BOTTLENECK_UNKNOWN;
    } else if (gpu_share_at_most(inquiry) >= gpu_bound_share(serving) && !hardly_waits(inquiry)) {
        TELL(inquiry,
             "That is too rough, since the load came and went or few launches were timed.");
        if (serving->gpu_share >= GPU_BOUND_SHARE) {
            tell_thread(inquiry, &serving->thread, ", so both are close to being the limit");
            ADVISE(inquiry, "A longer recording may tell them apart.");
        }
    } else if (judge_starvation(inquiry)) {
        return BOTTLENECK_CPU;
    } else if (serving->front_end.share >= ALWAYS_SHARE && !(thread >= ALWAYS_SHARE)) {
        return blame_front_end(inquiry);
    } else if (thread >= FLAT_OUT_SHARE || (thread > serving->gpu_share &&
                                            thread >= FLAT_OUT_SHARE * (1 - serving->gpu_share))) {
        return blame_step_thread(inquiry);
    } else {
        if (serving->thread.pid)
            tell_thread(inquiry, &serving->thread, ", so neither is clearly the limit");
        advise_flags(inquiry, TROUBLE_STEP_THREAD);
        ADVISE(inquiry, "`graphsignal trace` shows where the gaps fall.");
        return BOTTLENECK_UNKNOWN;
    }
    ADVISE(inquiry, RECORD_UNDER_LOAD);
    return BOTTLENECK_UNKNOWN;
}

/* The start's work and gaps are among the totals, which leaves only bounds. */
static enum bottleneck judge_with_start(struct inquiry *inquiry)
{
    const struct serving *serving = inquiry->serving;
    double at_most = gpu_share_at_most(inquiry);
    double seen_ns = serving->up_ns * serving->readings_with_requests / serving->readings;
    TELL(inquiry,
         "It had requests in %s of %s readings, and its GPU was then busy for roughly %s to %s. "
         "These totals do not keep the server's start apart.",
         as_count(serving->readings_with_requests).text, as_count(serving->readings).text,
         as_whole_percent(serving->gpu_share).text, as_whole_percent(at_most).text);
    if (serving->gpu_share >= GPU_BOUND_SHARE && seen_ns >= serving->ns / 2)
        return judge_busy_gpu(inquiry);
    if (at_most >= GPU_SLACK_SHARE || may_wait_for_others(inquiry)) {
        ADVISE(inquiry, RECORD_UNDER_LOAD);
        return BOTTLENECK_UNKNOWN;
    }
    advise_flags(inquiry, TROUBLE_STEP_THREAD);
    ADVISE(inquiry, "A recording names the thread. " RECORD_UNDER_LOAD);
    return BOTTLENECK_CPU;
}

static enum bottleneck judge(struct inquiry *inquiry)
{
    if (!has_enough_load(inquiry->serving))
        return judge_lack_of_load(inquiry);
    if (judge_cache(inquiry))
        return BOTTLENECK_CACHE;
    if (isnan(inquiry->serving->gpu_share))
        return excuse_gpu_time(inquiry);
    if (inquiry->serving->includes_start)
        return judge_with_start(inquiry);
    tell_gpu_share(inquiry);
    bool is_busy = inquiry->serving->gpu_share >= gpu_bound_share(inquiry->serving);
    return is_busy ? judge_busy_gpu(inquiry) : judge_idle_gpu(inquiry);
}

void server_limit_find(struct server_limit *verdict, const struct summary *summary)
{
    static const char *const names[BOTTLENECK_COUNT][2] = {
        [BOTTLENECK_UNKNOWN] = { "unknown", "Cannot tell" },
        [BOTTLENECK_NO_REQUESTS] = { "no_requests", "No requests" },
        [BOTTLENECK_CPU] = { "cpu", "The CPU" },
        [BOTTLENECK_GPU] = { "gpu", "The GPU" },
        [BOTTLENECK_BANDWIDTH] = { "gpu_bandwidth", "The GPU's memory bandwidth" },
        [BOTTLENECK_ARITHMETIC] = { "gpu_arithmetic", "The GPU's arithmetic" },
        [BOTTLENECK_CACHE] = { "kv_cache", "The KV cache" },
        [BOTTLENECK_COMMUNICATION] = { "communication", "Communication between GPUs" },
    };
    *verdict = (struct server_limit){ .limit = BOTTLENECK_UNKNOWN };
    if (summary->engine.name) {
        verdict->serving = serving_of(summary);
        struct inquiry inquiry = { .summary = summary,
                                   .serving = &verdict->serving,
                                   .verdict = verdict };
        engine_command_read(&inquiry.command, summary);
        verdict->limit = judge(&inquiry);
        if (inquiry.unsure_remedies && !inquiry.command.is_whole)
            ADVISE(&inquiry, "Not all of its flags can be seen, so it may have these already.");
    }
    verdict->id = names[verdict->limit][0];
    verdict->title = names[verdict->limit][1];
}

void server_limit_clear(struct server_limit *verdict)
{
    text_clear(&verdict->evidence);
    text_clear(&verdict->next_step);
}
