/* source.h: an inference engine's own metrics, health and settings. */
#ifndef SOURCES_ENGINE_SOURCE_H
#define SOURCES_ENGINE_SOURCE_H

#include "channel/run.h"
#include "store/store.h"

struct engine_source;
struct event_base;

enum freshness {
    FRESHNESS_AWAITED,
    FRESHNESS_FRESH, /* Also if the engine has never answered. */
    FRESHNESS_STALE, /* It has answered before, but not this time. */
};

/* Returns 0 or -ENOMEM. */
int engine_source_open(struct engine_source **out, struct event_base *base, const struct run *run,
                       struct store *store);
/* Accepts NULL. */
void engine_source_close(struct engine_source *source);

/* Whether the run has a server whose metrics are asked for. */
bool engine_source_scrapes(const struct engine_source *source);
/* Asks the engine now, unless it was asked since that Unix time. Call until it has a result. */
enum freshness engine_source_refresh(struct engine_source *source, uint64_t since_ns);
/* Each second, and at the end. */
void engine_source_review(struct engine_source *source, bool run_has_ended);

#endif
