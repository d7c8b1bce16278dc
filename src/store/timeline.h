/* timeline.h: the latest kernels, replays, copies and waits, one by one. Start from { 0 }. */
#ifndef STORE_TIMELINE_H
#define STORE_TIMELINE_H

#include "store/metrics.h"
#include "store/profile.h"

/* What an event is. Past a limit, new kinds of events are all named "other". */
struct timeline_label {
    enum metric metric;
    const char *name;
    const char *variant; /* Or NULL. */
    uint32_t number;
    char key[56];
};

struct timeline_track {
    uint32_t pid;
    uint32_t device; /* The CUDA ordinal plus 1; 0 for a host thread. */
    uint32_t lane;   /* The stream or the thread. */
};

struct timeline_event {
    struct timeline_track track;
    uint32_t label;
    uint64_t start_ns;
    uint64_t nanoseconds;
};

struct timeline {
    struct list chunks; /* Oldest first. */
    struct list labels; /* Label n is item n - 1. */
    struct table labels_by_key;
    struct timeline_event previous;
    uint64_t latest_ns;    /* The end of the last event. */
    uint64_t cut_until_ns; /* Events that ended up to then were dropped for the budget. */
    uint64_t missed_at_ns; /* When records were last found to be lost. */
};

/* The label for a frame, or for its variant if that is not NULL. 0 without memory. */
uint32_t timeline_label(struct timeline *timeline, struct table *names, enum metric metric,
                        struct frame *frame, struct frame *variant);
/* Drops the oldest events to stay within `budget` bytes. */
void timeline_add(struct timeline *timeline, const struct timeline_event *event, size_t budget);
/* Visits the events that end after `from_ns`, in the order in which they were added. */
void timeline_visit(const struct timeline *timeline, uint64_t from_ns,
                    void (*visit)(void *context, const struct timeline_event *event),
                    void *context);
void timeline_clear(struct timeline *timeline, struct table *names);

#endif
