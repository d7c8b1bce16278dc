/*
 * host_samples.h: where a process's leading thread stood, kept until it is known whether the GPU
 * idled at that moment. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_HOST_SAMPLES_H
#define SOURCES_CUDA_HOST_SAMPLES_H

#include "store/stacks.h"

/* More than two minutes' worth. */
#define HOST_SAMPLES_LIMIT 16384

struct host_sample {
    uint64_t at_ns;
    uint64_t nanoseconds; /* The time that it stands for. */
    uint64_t covered_ns;  /* With that of the samples before it that could not be read. */
    const struct stack *stack;
    uint64_t worked_until_ns; /* The end of work that began since the sample before; or 0. */
    double idle_share;        /* NaN if it is not known, or has been charged. */
    bool waits;
};

struct host_samples {
    struct host_sample *items; /* In the order of time. */
    size_t count;
    size_t capacity;
    size_t judged;            /* The first so many have their idle share. */
    uint64_t last_work_ns;    /* The end of all work that is known. */
    uint64_t worked_until_ns; /* Of work that began after the last one. */
};

/* False if it is out of order, or finds no room. */
bool host_samples_add(struct host_samples *samples, struct host_sample sample);
/* Notes a period of work on the first sample that does not precede it. */
void host_samples_note_work(struct host_samples *samples, uint64_t start_ns, uint64_t end_ns);
/* How many precede that moment. */
size_t host_samples_before(const struct host_samples *samples, uint64_t ns);
/* Forgets the first ones, which must have been judged. */
void host_samples_drop(struct host_samples *samples, size_t count);
void host_samples_clear(struct host_samples *samples);

#endif
