/* summary.h: the arithmetic that all views of a store share. NaN stands for unknown. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/engine.h"
#include "analysis/gpus.h"
#include "analysis/probes.h"
#include "analysis/ranges.h"
#include "analysis/ranks.h"

/* Stands beside the categories, for the time of graphs that no known kernel accounts for. */
#define IN_GRAPHS "in graphs"

struct category_time {
    const char *name;
    double ns;
};

struct summary {
    const struct store *store;
    const char *command; /* Or NULL. */
    const char *mode;    /* "graph", "node" or "auto"; NULL without CUDA. */
    double duration_ns;
    double coverage; /* The mean over the processes. Below 1, times and counts are scaled up. */

    struct rows kernels; /* With the estimates for those inside graphs. */
    struct rows graphs;
    struct rows copies;
    struct rows memsets;
    struct rows waits;
    double gpu_ns;      /* Kernels and graphs, each counted once. */
    double unopened_ns; /* Of graphs in which no kernel was measured. */
    double shared_ns; /* What shares are of: kernels that overlap in a graph put it above gpu_ns. */
    struct category_time categories[CATEGORY_COUNT + 1]; /* Those with time, largest first. */
    size_t category_count;

    struct engine engine;
    struct ranges ranges;
    struct probes probes;
    struct list gpus;
    struct list ranks;      /* In the order of their numbers. */
    struct list open_waits; /* Series. */
    struct list losses;     /* Series that are above 0. */
};

/* The summary points into the store. Returns 0 or -ENOMEM; clear it either way. */
int summary_make(struct summary *summary, const struct store *store);
void summary_clear(struct summary *summary);

double summary_share(const struct summary *summary, double ns);
/* Over all GPUs that did work. */
double summary_busy_share(const struct summary *summary);
/* Per generated token, though it includes the prompts' time. */
double summary_gpu_ns_per_token(const struct summary *summary);
double summary_per_second(const struct summary *summary, double count);
const char *loss_reason(const struct series *loss);

#endif
