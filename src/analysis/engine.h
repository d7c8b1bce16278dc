/* engine.h: what an inference engine's own metrics say. NaN stands for unknown. */
#ifndef ANALYSIS_ENGINE_H
#define ANALYSIS_ENGINE_H

#include "store/store.h"

enum latency_kind {
    LATENCY_FIRST_TOKEN,
    LATENCY_PER_TOKEN,
    LATENCY_REQUEST,
    LATENCY_COUNT,
};

struct latency {
    double mean_ns;
    double p50_ns; /* These two are the upper bounds of the engine's buckets. */
    double p95_ns;
};

struct load {
    double latest;
    double mean;
    double peak;
    double peak_at_most; /* A window may know only this. */
    double readings;
    double zero_share; /* Of the readings. */
};

struct engine_kind;

struct engine {
    const char *name; /* NULL if the store has no engine's metrics. */
    const struct engine_kind *kind;
    struct load running;
    struct load waiting;
    struct load cache_share;
    double preemptions;
    double requests;   /* Those that ended. */
    double request_ns; /* The time that all requests took, added up. */
    double prefix_hit_share;
    double prompt_tokens;
    double generated_tokens;
    double iterations;
    struct latency latencies[LATENCY_COUNT];
    double startup_ns;
    double downtime_ns;
    double down_events;
};

void engine_read(struct engine *engine, const struct store *store);
/* The tokens of an iteration, if it counts those: a short run has too few readings of its load. */
double engine_requests_at_once(const struct engine *engine);

#endif
