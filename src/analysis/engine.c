#include "analysis/engine.h"

#include "analysis/units.h"
#include "base/clock.h"

#include <math.h>
#include <string.h>

/* What follows the prefix, in any engine or version. The first that a store has is used. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct {
    const char *prefix;
    const char *name;
} engines[] = { { "vllm:", "vLLM" }, { "sglang:", "SGLang" }, { "trtllm_", "TensorRT-LLM" } };

static const char *const *const latency_names[LATENCY_COUNT] = {
    [LATENCY_FIRST_TOKEN] = NAMES("time_to_first_token_seconds"),
    [LATENCY_PER_TOKEN] = NAMES("inter_token_latency_seconds", "time_per_output_token_seconds"),
    [LATENCY_REQUEST] = NAMES("e2e_request_latency_seconds"),
};

/* The series of one name, over all their labels. */
struct family {
    double sum;
    double mean;
    double p50;
    double p95;
};

static struct family read_family(const struct store *store, const char *prefix,
                                 const char *const *names)
{
    struct histogram histogram = { 0 };
    double sum = NAN, count = 0;
    for (; *names && count == 0; names++) {
        for (size_t i = 0; i < store->metrics.all.count; i++) {
            const struct series *series = store->metrics.all.items[i];
            if (!string_starts_with(series->name, prefix) ||
                strcmp(series->name + strlen(prefix), *names) != 0)
                continue;
            add_known(&sum, (double)series->number);
            histogram_add_all(&histogram, &series->histogram);
            count++;
        }
    }
    struct family family = { sum, ratio(sum, count), (double)histogram_quantile(&histogram, 0.5),
                             (double)histogram_quantile(&histogram, 0.95) };
    histogram_clear(&histogram);
    return family;
}

static void read_numbers(struct engine *engine, const struct store *store, const char *prefix)
{
    engine->running =
        read_family(store, prefix, NAMES("num_requests_running", "num_running_reqs")).sum;
    engine->waiting =
        read_family(store, prefix, NAMES("num_requests_waiting", "num_queue_reqs")).sum;
    engine->cache_share = read_family(store, prefix,
                                      NAMES("kv_cache_usage_perc", "gpu_cache_usage_perc",
                                            "token_usage", "kv_cache_utilization"))
                              .mean;
    engine->prefix_hit_share = ratio(read_family(store, prefix, NAMES("prefix_cache_hits")).sum,
                                     read_family(store, prefix, NAMES("prefix_cache_queries")).sum);
    if (isnan(engine->prefix_hit_share))
        engine->prefix_hit_share =
            read_family(store, prefix, NAMES("cache_hit_rate", "kv_cache_hit_rate")).mean;
    engine->prompt_tokens = read_family(store, prefix, NAMES("prompt_tokens")).sum;
    engine->generated_tokens = read_family(store, prefix, NAMES("generation_tokens")).sum;
    for (int i = 0; i < LATENCY_COUNT; i++) {
        struct family latency = read_family(store, prefix, latency_names[i]);
        engine->p50_ns[i] = latency.p50 * NS_PER_S;
        engine->p95_ns[i] = latency.p95 * NS_PER_S;
    }
}

bool engine_read(struct engine *engine, const struct store *store)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        for (size_t j = 0; j < COUNT_OF(engines); j++) {
            if (string_starts_with(series->name, engines[j].prefix)) {
                engine->name = engines[j].name;
                read_numbers(engine, store, engines[j].prefix);
                return true;
            }
        }
    }
    return false;
}
