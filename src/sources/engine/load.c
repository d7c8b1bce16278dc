#include "sources/engine/load.h"

#include "base/clock.h"
#include "engines/table.h"
#include "store/family.h"

#include <math.h>

static struct family read_quantity(const struct series_set *scraped, const struct engine_kind *kind,
                                   enum quantity quantity)
{
    return family_read(scraped, kind->metrics[quantity], kind->breakdown_tag, kind->rank_tags);
}

static void add_reading(struct store *store, enum metric metric, double value)
{
    struct series *series =
        value >= 0 && value <= UINT32_MAX ? series_of(&store->metrics, metric, NULL) : NULL;
    if (series)
        histogram_record(&series->histogram, (uint64_t)llround(value));
}

/* Short requests come and go between two scrapes, and show only in the latencies. */
static double serving_ns_of(const struct load_reading *before, const struct load_reading *now)
{
    double interval_ns = (double)(now->scraped_ns - before->scraped_ns);
    double request_ns = (now->request_seconds - before->request_seconds) * NS_PER_S;
    double sure_ns = interval_ns * (before->had_requests + now->had_requests) / 2;
    if (!(request_ns >= 0))
        return sure_ns > 0 ? interval_ns : 0;
    return fmin(interval_ns, fmax(sure_ns, request_ns));
}

static void add_activity(struct load_record *record, enum metric of_gpu, enum metric of_engine,
                         bool counts, struct store *store)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *total = store->metrics.all.items[i];
        struct series *seen = series_is(total, of_gpu)
                                  ? series_of(&record->gpu_activity, of_gpu, &total->tags)
                                  : NULL;
        if (!seen)
            continue;
        store_add(store, of_engine, &total->tags, counts ? total->number - seen->number : 0);
        seen->number = total->number;
    }
}

static void add_interval(struct load_record *record, const struct load_reading *now, bool is_edge,
                         struct store *store)
{
    const struct load_reading *before = record->last.scraped_ns ? &record->last : now;
    store_add(store, M_engine_scraped_nanoseconds, NULL, now->scraped_ns - before->scraped_ns);
    double serving_ns = serving_ns_of(before, now);
    store_add(store, M_engine_serving_nanoseconds, NULL, round(serving_ns));
    /* What the GPU does while the engine has no requests is the work of other programs. NVML's
     * readings are up to a second late, except at an edge. */
    bool counts = serving_ns > 0 || record->was_serving;
    add_activity(record, M_gpu_active_nanoseconds, M_engine_gpu_active_nanoseconds, counts, store);
    add_activity(record, M_gpu_memory_bandwidth_nanoseconds, M_engine_gpu_bandwidth_nanoseconds,
                 counts, store);
    add_activity(record, M_gpu_tensor_activity_nanoseconds, M_engine_gpu_tensor_nanoseconds, counts,
                 store);
    record->was_serving = serving_ns > 0 && !is_edge;
    record->last = *now;
}

static void add_readings(const struct series_set *scraped, const struct engine_kind *kind,
                         double running, struct store *store)
{
    double waiting = read_quantity(scraped, kind, QUANTITY_WAITING).sum;
    double cache_percent = 100 * read_quantity(scraped, kind, QUANTITY_CACHE_SHARE).mean;
    add_reading(store, M_engine_running_requests, running);
    add_reading(store, M_engine_waiting_requests, waiting);
    add_reading(store, M_engine_cache_usage_percent, cache_percent);
    if (waiting > 0)
        add_reading(store, M_engine_queued_cache_usage_percent, cache_percent);
}

void load_record_scrape(struct load_record *record, const struct series_set *scraped, bool is_edge,
                        struct store *store)
{
    for (const struct engine_kind *kind = engine_kinds; kind->name; kind++) {
        double running = read_quantity(scraped, kind, QUANTITY_RUNNING).sum;
        /* A recording ends because its load has, so that reading is no fair sample of the load. */
        if (!(is_edge && running == 0 && record->last.had_requests))
            add_readings(scraped, kind, running, store);
        if (isnan(running))
            continue;
        double first_s = read_quantity(scraped, kind, QUANTITY_FIRST_TOKEN_SECONDS).sum;
        double later_s = read_quantity(scraped, kind, QUANTITY_PER_TOKEN_SECONDS).sum;
        double whole_s = read_quantity(scraped, kind, QUANTITY_REQUEST_SECONDS).sum;
        struct load_reading now = { clock_monotonic_ns(), running > 0,
                                    engine_request_seconds(first_s, later_s, whole_s) };
        add_interval(record, &now, is_edge, store);
    }
}

void load_record_clear(struct load_record *record)
{
    series_clear(&record->gpu_activity);
}
