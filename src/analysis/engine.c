#include "analysis/engine.h"

#include "analysis/units.h"
#include "base/clock.h"
#include "engines/table.h"
#include "store/family.h"

#include <math.h>

#define OWN_BINS_BELOW 8

static const struct engine_kind *find_kind(const struct store *store)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        for (const struct engine_kind *kind = engine_kinds; kind->name; kind++)
            if (string_starts_with(series->name, kind->metric_prefix))
                return kind;
    }
    return NULL;
}

static struct load read_load(const struct store *store, double latest, enum metric metric,
                             double unit)
{
    struct family readings = family_of(&store->metrics, metric);
    /* Small numbers have a bin each, so their bound is reached. */
    double peak = readings.at_most < OWN_BINS_BELOW ? readings.at_most : readings.max;
    return (struct load){ latest,         readings.mean / unit,
                          peak / unit,    readings.at_most / unit,
                          readings.count, readings.zero_share };
}

static struct latency in_nanoseconds(const struct family *seconds)
{
    return (struct latency){ seconds->mean * NS_PER_S, seconds->p50 * NS_PER_S,
                             seconds->p95 * NS_PER_S };
}

void engine_read(struct engine *engine, const struct store *store)
{
    static const struct engine_kind none;
    const struct engine_kind *kind = find_kind(store);
    kind = kind ? kind : &none;
    struct family of[QUANTITY_COUNT];
    for (enum quantity i = 0; i < QUANTITY_COUNT; i++)
        of[i] =
            family_read(&store->metrics, kind->metrics[i], kind->breakdown_tag, kind->rank_tags);

    *engine = (struct engine){
        .name = kind->title,
        .kind = kind,
        .running = read_load(store, of[QUANTITY_RUNNING].sum, M_engine_running_requests, 1),
        .waiting = read_load(store, of[QUANTITY_WAITING].sum, M_engine_waiting_requests, 1),
        .cache_share =
            read_load(store, of[QUANTITY_CACHE_SHARE].mean, M_engine_cache_usage_percent, 100),
        .preemptions = of[QUANTITY_PREEMPTIONS].sum,
        .requests = of[QUANTITY_REQUEST_SECONDS].count,
        .request_ns = NS_PER_S * engine_request_seconds(of[QUANTITY_FIRST_TOKEN_SECONDS].sum,
                                                        of[QUANTITY_PER_TOKEN_SECONDS].sum,
                                                        of[QUANTITY_REQUEST_SECONDS].sum),
        .prefix_hit_share = ratio(of[QUANTITY_PREFIX_HITS].sum, of[QUANTITY_PREFIX_QUERIES].sum),
        .prompt_tokens = of[QUANTITY_PROMPT_TOKENS].sum,
        .generated_tokens = of[QUANTITY_GENERATED_TOKENS].sum,
        .iterations = round(ratio(of[QUANTITY_ITERATIONS].sum, of[QUANTITY_ITERATIONS].mean)),
        .latencies = { in_nanoseconds(&of[QUANTITY_FIRST_TOKEN_SECONDS]),
                       in_nanoseconds(&of[QUANTITY_PER_TOKEN_SECONDS]),
                       in_nanoseconds(&of[QUANTITY_REQUEST_SECONDS]) },
        .startup_ns = family_of(&store->metrics, M_engine_startup_nanoseconds).sum,
        .downtime_ns = family_of(&store->metrics, M_engine_downtime_nanoseconds).sum,
        .down_events = family_of(&store->metrics, M_engine_down_events).sum,
    };
    if (isnan(engine->prefix_hit_share))
        engine->prefix_hit_share = of[QUANTITY_PREFIX_HIT_SHARE].mean;
    double *per_token_ns = &engine->latencies[LATENCY_PER_TOKEN].mean_ns;
    if (isnan(*per_token_ns))
        *per_token_ns =
            ratio(of[QUANTITY_GENERATING_SECONDS].sum * NS_PER_S, engine->generated_tokens);
}

double engine_requests_at_once(const struct engine *engine)
{
    return engine->iterations > 0 ? engine->generated_tokens / engine->iterations
                                  : engine->running.mean;
}
