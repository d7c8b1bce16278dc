#include "sources/engine/source.h"

#include "sources/engine/health.h"
#include "sources/engine/scraper.h"

#include <errno.h>
#include <stdlib.h>

struct engine_source {
    struct scraper *scraper; /* Either may be NULL. */
    struct health *health;
};

int engine_source_open(struct engine_source **out, struct event_base *base, const struct run *run,
                       struct store *store)
{
    const struct engine_target *target = run->settings->engine;
    struct engine_source *source = calloc(1, sizeof(*source));
    if (!source)
        return -ENOMEM;
    bool failed = false;
    if (target->obstacle)
        errors_add_own(&store->errors, LEVEL_WARNING, NULL,
                       "%s is not asked for its metrics and health, because it has %s",
                       target->kind->title, target->obstacle);
    else if (target->kind || target->metrics_port)
        failed = !(source->scraper = scraper_open(base, run, store));
    if (source->scraper && target->kind)
        failed = !(source->health = health_open(base, run, store, source->scraper));
    if (failed) {
        engine_source_close(source);
        return -ENOMEM;
    }
    *out = source;
    return 0;
}

void engine_source_close(struct engine_source *source)
{
    if (!source)
        return;
    health_close(source->health);
    scraper_close(source->scraper);
    free(source);
}

bool engine_source_scrapes(const struct engine_source *source)
{
    return source->scraper != NULL;
}

enum freshness engine_source_refresh(struct engine_source *source, uint64_t since_ns)
{
    return source->scraper ? scraper_refresh(source->scraper, since_ns) : FRESHNESS_FRESH;
}

void engine_source_review(struct engine_source *source, bool run_has_ended)
{
    if (source->scraper)
        scraper_review(source->scraper, run_has_ended);
}
