/*
 * load.h: a gauge's last reading says little about a run, so this keeps how an engine's load was
 * spread over the scrapes, and for how long it had requests. Start from { 0 }.
 */
#ifndef SOURCES_ENGINE_LOAD_H
#define SOURCES_ENGINE_LOAD_H

#include "store/store.h"

struct load_reading {
    uint64_t scraped_ns;
    bool had_requests;
    double request_seconds;
};

/* What held at the scrape before. */
struct load_record {
    struct load_reading last;
    bool was_serving; /* At some time since the scrape before that. */
    struct series_set gpu_activity;
};

/* A scrape is an edge if a recording asked for it. */
void load_record_scrape(struct load_record *record, const struct series_set *scraped, bool is_edge,
                        struct store *store);
void load_record_clear(struct load_record *record);

#endif
