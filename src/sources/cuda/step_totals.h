/*
 * step_totals.h: cuts a log into the steps of a rhythm, and adds each to the store: its time, and
 * its work to the frames that did it. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_STEP_TOTALS_H
#define SOURCES_CUDA_STEP_TOTALS_H

#include "sources/cuda/busy.h"
#include "sources/cuda/host_lead.h"
#include "sources/cuda/rhythm.h"
#include "sources/cuda/step_log.h"
#include "store/store.h"

#define STEADY_SPANS_KEPT 64

/* Whose steps they are. */
struct step_owner {
    struct store *store;
    const struct tags *tags;
    const struct pauses *pauses;
    pid_t pid;
};

struct step_totals {
    struct rhythm rhythm; /* Its stride is 0 while there is none. */
    unsigned device;      /* On which the marker runs. */
    size_t next;          /* The first entry that has not been looked at. */
    size_t first;         /* Of the open step. */
    uint64_t began_ns;    /* Of the open step; 0 if there is none. */
    uint32_t markers;
    uint32_t beats;
    bool is_spoiled;           /* The open step lacks entries. */
    uint64_t unbroken_from_ns; /* Every step since then has counted. */
    uint64_t covered_until_ns; /* The end of the last launch in those steps, or 0. */
    uint64_t tallies_ns[2];    /* The latest tally that was passed, and the one before. */
    struct host_lead lead;     /* Since the steps were last broken. */
    uint64_t work_ns;
    uint64_t traced_until_ns;
    uint64_t edge_ns; /* When a recording last began or ended. */
    uint32_t revision;
    struct busy_interval spans[STEADY_SPANS_KEPT]; /* The latest unbroken series of steady steps. */
    size_t span_count;
};

/* What an entry stands for in a search: a launch for its name, a mark for its very row. */
uint32_t step_entry_key(const struct step_log *log, const struct step_entry *entry);
/* With a few microseconds for each launch, whose own time may be unknown. */
uint64_t step_entry_work_ns(const struct step_entry *entry);

/* Takes back all earlier steps, and starts over with this rhythm, or with NULL without one. */
void step_totals_restart(struct step_totals *totals, struct step_log *log,
                         const struct rhythm *rhythm, const struct step_owner *owner);
/* Adds the steps that have settled. */
void step_totals_advance(struct step_totals *totals, const struct step_log *log,
                         const struct step_owner *owner);
/* Whether all of that time lies in steps that have counted. */
bool step_totals_are_steady(const struct step_totals *totals, uint64_t from_ns, uint64_t until_ns);
/* The log has dropped its first entries. */
void step_totals_shift(struct step_totals *totals, size_t count);

#endif
