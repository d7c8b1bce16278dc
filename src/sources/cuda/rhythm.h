/*
 * rhythm.h: finds the unit that repeats in a sequence of launches. docs/steps.md gives the rules.
 *
 * Distances are counted in launches and not in time, so that a slow or uneven host does not hide
 * the unit. Time only tells where warm-up ends.
 */
#ifndef SOURCES_CUDA_RHYTHM_H
#define SOURCES_CUDA_RHYTHM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RHYTHM_NO_KEY UINT32_MAX

struct beat {
    uint64_t at_ns;
    uint64_t work_ns; /* Of all launches up to this one. */
    uint32_t key;     /* What was launched. */
};

struct rhythm_key {
    bool is_optimizer;
    bool is_named; /* By the user, as what marks a step. */
};

struct rhythm_question {
    const struct beat *beats; /* In the order of their times. */
    size_t count;
    const struct rhythm_key *keys;
    size_t key_count;
    bool only_named;
    bool has_host_times;    /* The host can then run ahead of the GPU, until the queue is full. */
    uint64_t timed_from_ns; /* Before that, some of the work lacks its time. */
    uint32_t favourite;     /* It stays the marker if it is one of the right unit. */
};

struct rhythm {
    uint32_t key;     /* Its launches end the steps. */
    uint32_t stride;  /* How many of them a step has. */
    uint32_t length;  /* The beats of an ordinary step. */
    uint32_t repeats; /* Of the next shorter unit in a step; 1 if there is none. */
    uint64_t from_ns; /* The marker that ends warm-up. */
    uint64_t median_ns;
    uint64_t long_ns; /* Nine steps in ten are no longer. */
    uint64_t work_ns; /* In ordinary steps. */
};

/* False if nothing repeats, or memory ran out. */
bool rhythm_find(const struct rhythm_question *question, struct rhythm *out);

#endif
