#include "sources/nvml/source.h"

#include "base/clock.h"
#include "sources/nvml/poller.h"
#include "sources/nvml/xid.h"

#include <errno.h>
#include <stdlib.h>

/* Long enough for a quick workload to say which GPUs it uses, so that no others show first. */
#define AIM_DELAY_NS (900 * NS_PER_MS)
#define STUCK_NS (5 * NS_PER_S)
#define LAST_ROUND_NS (250 * NS_PER_MS)
#define NO_METRICS "there are no GPU metrics: "

struct nvml_source {
    struct store *store;
    uint64_t opened_ns;
    struct round *round; /* The one that the store shows, or NULL. */
};

int nvml_source_open(struct nvml_source **out, const struct run *run, struct store *store)
{
    struct nvml_source *source = calloc(1, sizeof(*source));
    if (!source)
        return -ENOMEM;
    source->store = store;
    source->opened_ns = clock_monotonic_ns();
    int err = poller_start(run->start_ns, run->settings->gpm);
    if (err)
        free(source);
    else
        *out = source;
    return err;
}

void nvml_source_close(struct nvml_source *source)
{
    if (source)
        round_free(source->round);
    free(source);
}

/* An old gauge would pass for the present. A counter stays true, as of its `updated_ns`. */
static bool is_gauge_missing_from(const struct series *series, const void *readings)
{
    return series->type == METRIC_GAUGE && string_starts_with(series->name, "gpu_") &&
           metric_is_built_in(series->name) &&
           !table_get(&((const struct series_set *)readings)->by_identity, series->identity);
}

static bool round_has(const struct round *round, const struct gpu *gpu)
{
    for (size_t i = 0; i < round->gpu_count; i++)
        if (round->gpus[i] == gpu)
            return true;
    return false;
}

static void copy_readings(struct store *store, const struct store *readings)
{
    series_remove_if(&store->metrics, is_gauge_missing_from, &readings->metrics);
    for (size_t i = 0; i < readings->metrics.all.count; i++) {
        const struct series *read = readings->metrics.all.items[i];
        struct series *series = series_named(&store->metrics, read->name, read->type, &read->tags);
        if (series) {
            series->number = read->number;
            series->updated_ns = read->updated_ns;
        }
    }
    for (size_t i = 0; i < readings->resources.count; i++) {
        const struct resource *read = readings->resources.items[i];
        struct resource *device =
            resources_see(&store->resources, read->kind, &read->tags, read->first_seen_ts);
        if (device)
            tags_set_all(&device->attributes, &read->attributes);
    }
}

static void show_round(struct nvml_source *source, struct round *round)
{
    struct store *store = source->store;
    /* These were shown as visible, and the workload has turned out to use others. */
    for (size_t i = 0; source->round && i < source->round->gpu_count; i++)
        if (!round_has(round, source->round->gpus[i]))
            store_remove_tagged(store, TAG_DEVICE_UUID, source->round->gpus[i]->uuid);
    round_free(source->round);
    source->round = round;

    copy_readings(store, &round->readings);
    if (round->problem[0])
        errors_add_own(&store->errors, LEVEL_WARNING, NULL, NO_METRICS "%s", round->problem);
    else
        errors_retract_own(&store->errors, NO_METRICS);
    for (size_t i = 0; i < round->readings.errors.count; i++) {
        const struct error *error = round->readings.errors.items[i];
        errors_add_own(&store->errors, error->level, &error->tags, "%s", error->message);
    }
}

static void show_xids(const struct gpu *const *gpus, size_t count, struct store *store)
{
    for (size_t i = 0; i < count; i++)
        xid_publish(gpus[i]->card ? gpus[i]->card : gpus[i], store);
}

static void show_stuck(struct store *store)
{
    series_remove_if(&store->metrics, is_gauge_missing_from, &(struct series_set){ 0 });
    errors_add_own(
        &store->errors, LEVEL_WARNING, NULL,
        "an NVML call has not returned for 5 s; the GPU gauges are withheld until it does");
    /* No round may ever name these GPUs, and an XID is the likely reason. */
    const struct gpu *chosen[GPU_LIMIT];
    size_t count = poller_chosen(chosen);
    show_xids(chosen, count, store);
}

static void take_results(struct nvml_source *source)
{
    struct round *round = poller_take();
    if (round)
        show_round(source, round);
    if (poller_busy_ns() > STUCK_NS)
        show_stuck(source->store);
    if (source->round)
        show_xids(source->round->gpus, source->round->gpu_count, source->store);
}

void nvml_source_read(struct nvml_source *source, const struct gpu_users *users)
{
    if (users->gpu_count || clock_monotonic_ns() - source->opened_ns > AIM_DELAY_NS)
        poller_aim(users);
    take_results(source);
}

bool nvml_source_refresh(struct nvml_source *source, const struct gpu_users *users,
                         uint64_t since_ns)
{
    nvml_source_read(source, users);
    if (!source->round || !source->round->gpu_count || source->round->began_ns >= since_ns)
        return true;
    poller_hurry();
    return false;
}

void nvml_source_read_last(struct nvml_source *source, const struct gpu_users *users)
{
    poller_aim(users);
    poller_await(clock_monotonic_ns() + LAST_ROUND_NS);
    take_results(source);
}
