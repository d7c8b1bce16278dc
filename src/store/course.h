/*
 * course.h: how a whole run went, as a few means for each stretch of it. When the stretches grow
 * too many, neighbours merge. Start from { 0 }.
 */
#ifndef STORE_COURSE_H
#define STORE_COURSE_H

#include "store/series.h"

#define COURSE_STRETCHES 256

enum trend {
    TREND_STEP,
    TREND_BUSY,
    TREND_MEMORY,
    TREND_POWER,
    TREND_CLOCK,
    TREND_COUNT,
};

struct stretch {
    uint64_t from_ns;
    uint64_t until_ns;
    double sums[TREND_COUNT];
    double weights[TREND_COUNT]; /* 0 where it is unknown. */
};

struct course {
    struct list stretches; /* Oldest first. */
    /* Of a live run: how often they have merged, and the totals at the latest sample. */
    unsigned merges;
    double steps;
    double steps_ns;
    double revisions;
    uint64_t unit_from_ns; /* Since then the steps have been of one kind. */
    double busy_ns;
};

/* The key of a trend in JSON. */
const char *trend_name(enum trend trend);
/* NaN if unknown. */
double stretch_mean(const struct stretch *stretch, enum trend trend);

/* Adds the time since the latest sample, or since `start_ns`. */
void course_sample(struct course *course, const struct series_set *metrics, uint64_t start_ns,
                   uint64_t now_ns);
/* Returns 0, -ENOMEM, or -E2BIG past the limit. */
int course_add(struct course *course, const struct stretch *stretch);
/* Adds the stretches of `source` whose middles lie after `from_ns`. Returns as course_add(). */
int course_add_since(struct course *course, const struct course *source, uint64_t from_ns);
void course_clear(struct course *course);

#endif
