/* engine.h: what an inference engine's own metrics say. NaN stands for unknown. */
#ifndef ANALYSIS_ENGINE_H
#define ANALYSIS_ENGINE_H

#include "store/store.h"

enum latency {
    LATENCY_FIRST_TOKEN,
    LATENCY_PER_TOKEN,
    LATENCY_REQUEST,
    LATENCY_COUNT,
};

struct engine {
    const char *name;
    double running;
    double waiting;
    double cache_share;
    double prefix_hit_share;
    double prompt_tokens;
    double generated_tokens;
    /* The upper bounds of the engine's buckets. */
    double p50_ns[LATENCY_COUNT];
    double p95_ns[LATENCY_COUNT];
};

/* Returns false if the store has no engine's metrics. */
bool engine_read(struct engine *engine, const struct store *store);

#endif
