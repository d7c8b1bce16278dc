/*
 * batch_split.h: divides light mode's launches into those of an engine's forward passes and the
 * rest, each at the mean time of its shape. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_BATCH_SPLIT_H
#define SOURCES_CUDA_BATCH_SPLIT_H

#include "sources/cuda/batch_walk.h"

struct batch_sum {
    uint64_t launches;
    uint64_t nanoseconds;
};

/* Of the launches that have not been taken yet. */
struct batch_split {
    struct batch_sum all;
    struct batch_sum forward;
};

/* Before the walk gets it. This sets its time. */
void batch_split_add_launch(struct batch_split *split, struct batch_launch *launch);
void batch_split_add_step(struct batch_split *split, const struct batch *batch);
/* Leaves the launches of the walk's open step for the next time. */
void batch_split_take(struct batch_split *split, const struct batch_walk *walk,
                      struct batch_sum *forward, struct batch_sum *rest);

#endif
