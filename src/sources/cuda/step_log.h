/*
 * step_log.h: a process's latest work in the order in which it ended, kept until it is known which
 * step it belongs to. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_STEP_LOG_H
#define SOURCES_CUDA_STEP_LOG_H

#include "ledger/reader.h"
#include "sources/cuda/queue_model.h"
#include "store/profile.h"

#define STEP_LOG_LIMIT 262144

enum step_entry_kind {
    ENTRY_LAUNCH, /* A kernel or a replay, as the GPU ran it. */
    ENTRY_OTHER,  /* A copy, a memset or a wait. */
    ENTRY_MARK,   /* In light mode, the moment of a launch; or the end of a named range. */
    ENTRY_TALLY,  /* In light mode, a row's launches since the tally before. */
    ENTRY_LAG,    /* In light mode, how far the GPU was behind a launch. It has no row. */
};

struct step_entry {
    uint64_t end_ns;
    uint64_t nanoseconds : 52;
    uint64_t device : 8;
    uint64_t kind : 3;
    uint64_t follows_loss : 1;
    uint32_t row;
    uint32_t count;
};

/* A frame that the log has seen, or a variant of one. */
struct step_row {
    struct frame *frame;
    uint32_t whole; /* The row of its named frame, which may be itself. */
    enum ledger_family family;
    bool is_optimizer;
    bool is_named;
    bool is_beat; /* Its launches counted in the latest search. */
    /* Light mode's. */
    uint64_t tallied;
    uint64_t tallied_ns;        /* Of copies and memsets. */
    uint64_t last_mark;         /* The number of that launch. */
    uint64_t unmarked_until_ns; /* Until then it had launches without a mark. */
};

struct step_log {
    const char *pattern; /* The user's, or NULL. */
    struct step_entry *entries;
    size_t count;
    size_t capacity;
    size_t settled; /* No entry will come before these. */
    bool is_unsorted;
    bool has_lost;            /* The next entry follows a loss. */
    uint64_t latest_ns;       /* The end of the entry that was added last. */
    struct launched launched; /* What the tallies have found. The owner takes it away. */
    struct step_row *rows;
    size_t row_count;
    size_t row_capacity;
};

/* `frame` is the sighting's own, or a wait's. The event has its time on the run's clock. */
void step_log_add(struct step_log *log, const struct ledger_sighting *sighting,
                  const struct ledger_event *event, struct frame *frame);
void step_log_add_lag(struct step_log *log, uint64_t launched_ns, uint64_t lag_ns);
/* Adds what light mode has counted in a profile, since the last tally, up to `now_ns`. */
void step_log_tally(struct step_log *log, const struct profile *profile, enum ledger_family family,
                    uint64_t now_ns);
/* Some work is missing between `after_ns` and the latest entry, or just after that. */
void step_log_note_loss(struct step_log *log, uint64_t after_ns);
/* Settles the entries that ended before `until_ns`. */
void step_log_settle(struct step_log *log, uint64_t until_ns);
/* Forgets the first entries, which must be settled. */
void step_log_drop(struct step_log *log, size_t count);
void step_log_clear(struct step_log *log);

#endif
