/* health.h: follows whether the engine is up, and asks once what it is. */
#ifndef SOURCES_ENGINE_HEALTH_H
#define SOURCES_ENGINE_HEALTH_H

#include "channel/run.h"
#include "sources/engine/scraper.h"

struct health;

/* NULL without memory. */
struct health *health_open(struct event_base *base, const struct run *run, struct store *store,
                           struct scraper *scraper);
/* Accepts NULL. */
void health_close(struct health *health);

#endif
