/* importer.h: moves scraped series into the store, where totals go on when the engine restarts. */
#ifndef SOURCES_ENGINE_IMPORTER_H
#define SOURCES_ENGINE_IMPORTER_H

#include "store/series.h"

/* Start from { 0 }. */
struct importer {
    struct series_set last; /* Each series as the engine last gave it. */
};

/* Returns how many series found no room, or have the name of one of ours. */
size_t importer_add(struct importer *importer, const struct series_set *scraped,
                    struct series_set *metrics);
/* Removes the gauges that were last scraped before this Unix time. */
void importer_expire(struct importer *importer, struct series_set *metrics, uint64_t before_ns);
void importer_clear(struct importer *importer);

#endif
