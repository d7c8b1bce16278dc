#include "analysis/serving.h"

#include "analysis/coverage.h"
#include "analysis/host.h"
#include "analysis/idleness.h"
#include "analysis/units.h"
#include "base/clock.h"
#include "store/family.h"

#include <math.h>
#include <string.h>

/* An engine prepares a step in less, so a longer gap is taken for a lack of requests. */
#define STEP_GAP_NS (50.0 * NS_PER_MS)
/* Latencies arrive in lumps, so their sum shortens an estimate only if it is clearly less. */
#define CLEARLY_LESS 0.8
#define OTHER_GPUS_SHARE 0.1
/* A GPU that worked so much longer than the engine had requests also worked for others. */
#define OTHER_PROGRAMS_FACTOR 1.15
/* A window may hold one more scrape, and one more of NVML's rounds, than its length. */
#define READINGS_LAG_NS (2.0 * NS_PER_S)
#define MISSED_SHARE 0.01

const char *work_name(enum work work)
{
    static const char *const names[WORK_COUNT] = { "busy", "step_gaps", "collectives", "waits" };
    return names[work];
}

/* Adds up all of the process's GPUs in `all_ns`. NULL if it has none. */
static const struct series *busiest_gpu(const struct store *store, const char *pid, double *all_ns)
{
    const struct series *busiest = NULL;
    *all_ns = 0;
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (!series_is(series, M_cuda_device_busy_nanoseconds) ||
            !tags_has(&series->tags, TAG_PID, pid))
            continue;
        *all_ns += (double)series->number;
        if (!busiest || series->number > busiest->number)
            busiest = series;
    }
    return busiest;
}

static double step_gaps_ns(const struct store *store, const struct series *busy)
{
    const struct series *gaps =
        series_find(&store->metrics, M_cuda_device_idle_gap_nanoseconds, &busy->tags);
    if (!gaps || !gaps->histogram.count)
        return NAN;
    double short_ns = 0;
    for (size_t i = 0; i < gaps->histogram.bin_count; i++)
        if (gaps->histogram.bins[i].bound < STEP_GAP_NS)
            short_ns +=
                gap_bin_middle(&gaps->histogram.bins[i]) * (double)gaps->histogram.bins[i].count;
    return fmin(short_ns, (double)gaps->histogram.sum);
}

double work_ns_of(const struct store *store, const struct rank *rank, enum work work)
{
    if (work == WORK_COLLECTIVES)
        return rank->collective_ns;
    if (work == WORK_WAITS)
        return rank->wait_ns;
    double all_ns;
    const struct series *busy = busiest_gpu(store, rank->pid, &all_ns);
    if (!busy || isnan(rank->gpu_ns))
        return NAN;
    if (work == WORK_STEP_GAPS)
        return rank->sampled ? NAN : step_gaps_ns(store, busy);
    return (double)busy->number;
}

static const struct series *series_of_process(const struct store *store, enum metric metric,
                                              const char *pid, const char *kind)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (series_is(series, metric) && tags_has(&series->tags, TAG_PID, pid) &&
            (!kind || tags_has(&series->tags, "kind", kind)))
            return series;
    }
    return NULL;
}

/* A window that begins during the start holds only a part of what was noted at its end. */
static bool includes_start(const struct summary *summary)
{
    const struct store *store = summary->store;
    double noted_ns = family_of(&store->metrics, M_engine_startup_work_nanoseconds).sum;
    if (starts_midway(store))
        return noted_ns > 0;
    /* Only the launcher of the node that takes the requests knows when the start ended. */
    if (store->nodes.count)
        return true;
    return isnan(noted_ns) && isnan(family_of(&store->metrics, M_engine_scraped_nanoseconds).sum);
}

static const struct series *start_of(const struct store *store, enum metric metric, const char *pid,
                                     const char *kind)
{
    return starts_midway(store) || store->nodes.count ? NULL
                                                      : series_of_process(store, metric, pid, kind);
}

static double work_since_start(const struct store *store, const struct rank *rank, enum work work)
{
    const struct series *start =
        start_of(store, M_engine_startup_work_nanoseconds, rank->pid, work_name(work));
    double ns = work_ns_of(store, rank, work) - (start ? (double)start->number : 0);
    return ns < 0 ? 0 : ns;
}

/* The others wait for it in their collectives. */
static const struct rank *find_pace_setter(const struct summary *summary)
{
    const struct rank *setter = NULL;
    double most_ns = 0;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const struct rank *rank = summary->ranks.items[i];
        double ns = work_since_start(summary->store, rank, WORK_BUSY) -
                    fmax(0, work_since_start(summary->store, rank, WORK_COLLECTIVES));
        if (ns > most_ns) {
            most_ns = ns;
            setter = rank;
        }
    }
    return setter;
}

/* Keeps `busiest` if none of the process's threads ran for a larger share of `of_ns`. */
static void find_busier_thread(const struct store *store, const char *pid, double waits_ns,
                               double of_ns, struct thread_share *busiest)
{
    const struct series *all =
        series_of_process(store, M_process_threads_cpu_nanoseconds, pid, NULL);
    const struct series *start = start_of(store, M_engine_startup_cpu_nanoseconds, pid, NULL);
    for (size_t i = 0; all && i < all->profile.frames.count; i++) {
        const struct frame *thread = all->profile.frames.items[i];
        const struct frame *early = start ? table_get(&start->profile.by_name, thread->name) : NULL;
        double ns = (double)thread->value - (early ? (double)early->value : 0) - waits_ns;
        if (ns / of_ns > fmax(0, busiest->share) && thread_is_single(thread->name))
            *busiest = (struct thread_share){ pid, thread->name, ns / of_ns };
    }
}

static void measure_threads(struct serving *serving, const struct summary *summary)
{
    const struct store *store = summary->store;
    double waits_ns = serving->wait_ns =
        fmax(0, work_since_start(store, serving->rank, WORK_WAITS));
    find_busier_thread(store, serving->rank->pid, waits_ns, serving->ns, &serving->thread);
    /* SGLang's thread polls while it has no requests, which is not the work that we are after. */
    if (serving->thread.share > 1 - waits_ns / serving->ns)
        serving->thread.share = fmax(0, 1 - waits_ns / serving->ns);
    for (size_t i = 0; i < store->resources.count; i++) {
        const struct resource *process = store->resources.items[i];
        const char *pid = tags_get(&process->tags, TAG_PID);
        /* A process that polls would be as busy without requests, so all the time counts. */
        if (pid && !strcmp(process->kind, "process") && !host_process_uses_gpu(summary, pid))
            find_busier_thread(store, pid, 0, fmax(serving->up_ns, serving->ns),
                               &serving->front_end);
    }
}

static double largest_of(const struct store *store, enum metric metric)
{
    double largest = NAN;
    for (size_t i = 0; i < store->metrics.all.count; i++)
        if (series_is(store->metrics.all.items[i], metric))
            largest = fmax(largest, (double)((struct series *)store->metrics.all.items[i])->number);
    return largest;
}

/* Without totals, the latest reading stands for a window that was still under load at its end. */
static double activity_share(const struct serving *serving, const struct summary *summary,
                             double nvml_busy_ns, enum metric total, enum metric percent)
{
    const struct store *store = summary->store;
    double share = largest_of(store, total) / serving->ns;
    if (isnan(share) && starts_midway(store) && summary->engine.running.latest > 0)
        share = largest_of(store, percent) / 100;
    /* NVML's own busy time covers the same rounds, and is no estimate even in light mode. */
    share = ratio(share, nvml_busy_ns > 0 ? nvml_busy_ns / serving->ns : serving->gpu_share);
    return share > 1 ? 1 : share;
}

/* The engine's readings give the time with requests only roughly, as a least and a most. */
static void bound_by_engine(struct serving *serving, const struct summary *summary)
{
    const struct engine *engine = &summary->engine;
    const struct series_set *metrics = &summary->store->metrics;
    double scraped_ns = family_of(metrics, M_engine_scraped_nanoseconds).sum;
    serving->readings = engine->running.readings;
    serving->readings_with_requests = round((1 - engine->running.zero_share) * serving->readings);
    serving->up_ns = summary->duration_ns - fmax(0, engine->startup_ns);
    if (scraped_ns > 0 && !starts_midway(summary->store))
        serving->up_ns = scraped_ns;

    double most_share = ratio(family_of(metrics, M_engine_serving_nanoseconds).sum, scraped_ns);
    if (isnan(most_share))
        most_share = serving->readings_with_requests > 0 || engine->generated_tokens > 0;
    serving->ns = most_share * serving->up_ns;
    double seen_ns = serving->up_ns * serving->readings_with_requests / serving->readings;
    double at_once = engine->running.peak_at_most + fmax(0, engine->waiting.peak_at_most);
    serving->least_ns = fmin(serving->ns, fmax(seen_ns, ratio(engine->request_ns, at_once)));
}

static void narrow_by_gpu(struct serving *serving, const struct summary *summary)
{
    double busy_ns = serving->busy_ns;
    double paced_ns = busy_ns + work_since_start(summary->store, serving->rank, WORK_STEP_GAPS);
    if (!isnan(paced_ns)) {
        /* The readings may know of longer stalls. They are a sample, so their error comes off. */
        double seen = serving->readings_with_requests, all = serving->readings;
        double sure_ns = serving->up_ns * (seen - 1 - sqrt(seen * (1 - seen / all))) / all;
        serving->ns = fmax(paced_ns, sure_ns);
        serving->least_ns = serving->includes_start ? serving->least_ns : serving->ns;
    }
    /* It cannot have had requests for longer than they all took together. */
    double request_ns = summary->engine.request_ns;
    if (request_ns > busy_ns && request_ns < CLEARLY_LESS * serving->ns)
        serving->ns = request_ns;
    serving->ns = fmax(serving->ns, busy_ns);
    serving->least_ns = fmax(fmin(serving->least_ns, serving->ns), busy_ns);
}

static bool gpu_time_is_whole(const struct summary *summary, const struct series *busy)
{
    return !(summary->coverage < 1) && !((double)busy->missed > MISSED_SHARE * summary->calls) &&
           !isnan(busy_share_at_most(summary));
}

struct serving serving_of(const struct summary *summary)
{
    const struct store *store = summary->store;
    struct serving serving = { .rank = find_pace_setter(summary),
                               .includes_start = includes_start(summary),
                               .gpu_share = NAN,
                               .collective_share = NAN,
                               .thread.share = NAN,
                               .front_end.share = NAN,
                               .bandwidth_share = NAN,
                               .tensor_share = NAN };
    bound_by_engine(&serving, summary);
    serving.busy_ns = serving.rank ? work_since_start(store, serving.rank, WORK_BUSY) : NAN;
    if (!serving.rank || !(serving.ns > 0))
        return serving;
    double all_ns;
    const struct series *busy = busiest_gpu(store, serving.rank->pid, &all_ns);
    if (!gpu_time_is_whole(summary, busy))
        return serving;
    narrow_by_gpu(&serving, summary);
    serving.has_more_gpus = all_ns > (1 + OTHER_GPUS_SHARE) * (double)busy->number;
    serving.gpu_share = serving.busy_ns / serving.ns;
    serving.collective_share = work_since_start(store, serving.rank, WORK_COLLECTIVES) / serving.ns;
    if (serving.includes_start)
        return serving;
    measure_threads(&serving, summary);
    double nvml_busy_ns = largest_of(store, M_engine_gpu_active_nanoseconds);
    serving.shares_gpu = nvml_busy_ns > OTHER_PROGRAMS_FACTOR * serving.ns + READINGS_LAG_NS;
    if (serving.shares_gpu)
        return serving;
    serving.bandwidth_share =
        activity_share(&serving, summary, nvml_busy_ns, M_engine_gpu_bandwidth_nanoseconds,
                       M_gpu_memory_bandwidth_percent);
    serving.tensor_share =
        activity_share(&serving, summary, nvml_busy_ns, M_engine_gpu_tensor_nanoseconds,
                       M_gpu_tensor_activity_percent);
    return serving;
}
