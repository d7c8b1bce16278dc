/*
 * batch_estimates.h: what an engine's steps take in light mode, which times few of their launches.
 *
 * A kernel often has one shape for batches of any size. So a timing counts for the kind of batch in
 * which it was taken. A kind that lacks some borrows them, from the nearest size if it can, and its
 * steps wait for their time while that leaves too much doubt. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_BATCH_ESTIMATES_H
#define SOURCES_CUDA_BATCH_ESTIMATES_H

#include "sources/cuda/batch_walk.h"

struct batch_estimates {
    struct table groups_by_name;
    struct list groups; /* By phase, and then by size. */
    size_t cell_count;
    struct placed_step *steps; /* A ring of the latest, in which timings find theirs. */
    uint64_t step_count;
    struct list timings; /* Those whose step is not known yet. */
    uint64_t load_place; /* The caller sets it to where on the tape the latest load began. */
};

/* Of all the steps of one kind that have waited for it. */
struct batch_estimate {
    const char *name;
    uint64_t steps;
    double nanoseconds;
    double margin_ns;
};

void batch_estimates_add_step(struct batch_estimates *estimates, const struct batch *batch);
/* The launch has its place on the tape, and the time that it took. */
void batch_estimates_add_timing(struct batch_estimates *estimates,
                                const struct batch_launch *launch);
/*
 * All steps with a launch before place `added_until` have been added. Once the engine rests, none
 * waits any longer for a timing from its own load.
 */
void batch_estimates_take(struct batch_estimates *estimates, uint64_t added_until, bool rests,
                          void (*take)(void *context, const struct batch_estimate *estimate),
                          void *context);
void batch_estimates_clear(struct batch_estimates *estimates);

#endif
