#include "formats/signals_json.h"

#include "base/clock.h"
#include "formats/json_writer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void put_tags(struct text *out, const char *key, const struct tags *tags)
{
    json_open(out, key, '{');
    for (size_t i = 0; i < tags->pairs.count; i++) {
        const struct tag *tag = tags_at(tags, i);
        uint64_t number;
        /* The one tag that scripts written for Graphsignal expect as a number. */
        if (strcmp(tag->key, "watcher.pid") == 0 &&
            string_to_u64(tag->value, UINT64_MAX, &number) == 0)
            json_put_u64(out, tag->key, number);
        else
            json_put_string(out, tag->key, tag->value);
    }
    json_close(out, '}');
}

static void put_frames(struct text *out, const struct profile *profile)
{
    struct list ranked = { 0 };
    out->failed |= profile_ranked(profile, &ranked) < 0;
    json_open(out, "frames", '[');
    for (size_t i = 0; i < ranked.count; i++) {
        const struct frame *frame = ranked.items[i];
        json_open(out, NULL, '{');
        json_put_string(out, "name", frame->name);
        json_put_u64(out, "value", frame->value);
        json_put_u64(out, "samples", frame->samples);
        json_close(out, '}');
    }
    json_close(out, ']');
    list_clear(&ranked);
}

static void put_series(struct text *out, const struct series *series)
{
    json_open(out, NULL, '{');
    json_put_string(out, "name", series->name);
    json_put_string(out, "type", metric_type_name(series->type));
    put_tags(out, "tags", &series->tags);
    json_put_u64(out, "updated_ns", series->updated_ns);
    json_open(out, "stats", '{');
    if (series->type == METRIC_PROFILE)
        put_frames(out, &series->profile);
    else
        json_put_number(out, series->type == METRIC_GAUGE ? "value" : "total", series->number);
    if (series_is(series, M_cuda_graph_kernels_nanoseconds))
        json_put_number(out, "replays", series->number);
    json_close(out, '}');
    json_close(out, '}');
}

static void put_metrics(struct text *out, const struct series_set *metrics)
{
    struct list sorted = { 0 };
    out->failed |= series_sorted(metrics, &sorted) < 0;
    json_open(out, "metrics", '[');
    for (size_t i = 0; i < sorted.count; i++)
        put_series(out, sorted.items[i]);
    json_close(out, ']');
    list_clear(&sorted);
}

static size_t first_served_error(const struct list *errors)
{
    return errors->count - MIN(errors->count, ERRORS_SERVED);
}

static void put_errors(struct text *out, const char *key, const struct list *errors, size_t first,
                       size_t end)
{
    json_open(out, key, '[');
    for (size_t i = first; i < end; i++) {
        const struct error *error = errors->items[i];
        json_open(out, NULL, '{');
        json_put_string(out, "level", error_level_name(error->level));
        json_put_string(out, "message", error->message);
        json_put_null(out, "exception");
        json_put_u64(out, "log_ns", error->log_ns);
        put_tags(out, "tags", &error->tags);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_resources(struct text *out, const struct list *resources)
{
    json_open(out, "resources", '[');
    for (size_t i = 0; i < resources->count; i++) {
        const struct resource *resource = resources->items[i];
        json_open(out, NULL, '{');
        json_put_string(out, "kind", resource->kind);
        put_tags(out, "tags", &resource->tags);
        put_tags(out, "attributes", &resource->attributes);
        json_put_u64(out, "first_seen_ts", resource->first_seen_ts);
        json_put_u64(out, "last_seen_ts", resource->last_seen_ts);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_signals(struct text *out, const struct store *store)
{
    json_open(out, "profiler", '{');
    json_put_string(out, "version", GRAPHSIGNAL_VERSION);
    json_close(out, '}');
    json_put_u64(out, "payload_ns", clock_unix_ns());
    json_put_u64(out, "start_ns", store->start_ns);
    put_tags(out, "context", &store->context);
    put_metrics(out, &store->metrics);
    put_errors(out, "errors", &store->errors, first_served_error(&store->errors),
               store->errors.count);
    put_resources(out, &store->resources);
}

static void put_outcome(struct text *out, const struct outcome *outcome)
{
    json_open(out, "run", '{');
    json_put_bool(out, "finished", outcome->kind != OUTCOME_UNFINISHED);
    json_put_number(out, "exit_status", outcome->kind == OUTCOME_EXITED ? outcome->code : NAN);
    json_put_number(out, "signal", outcome->kind == OUTCOME_SIGNALED ? outcome->code : NAN);
    json_close(out, '}');
}

void signals_json_write(const struct store *store, struct text *out)
{
    json_open(out, NULL, '{');
    put_signals(out, store);
    json_close(out, '}');
    text_add_char(out, '\n');
}

void saved_run_write(const struct store *store, struct text *out)
{
    json_open(out, NULL, '{');
    /* These two come first, for saved_run_succeeded(). */
    json_put_u64(out, "format", SAVED_RUN_FORMAT);
    put_outcome(out, &store->outcome);
    put_signals(out, store);
    put_errors(out, "earlier_errors", &store->errors, 0, first_served_error(&store->errors));
    json_close(out, '}');
    text_add_char(out, '\n');
}

bool saved_run_succeeded(const char *start)
{
    int matched = 0;
    sscanf(start, "{\"format\":%*[0-9],\"run\":{\"finished\":true,\"exit_status\":0,%n", &matched);
    return matched > 0;
}
