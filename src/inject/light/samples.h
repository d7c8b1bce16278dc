/*
 * samples.h: times one launch between two kernels of ours, and collects the readings later.
 *
 * The first is a gate, which holds the stream until all three are queued; otherwise the reading
 * would include the time that the host takes to launch.
 */
#ifndef INJECT_LIGHT_SAMPLES_H
#define INJECT_LIGHT_SAMPLES_H

#include "inject/context/paths.h"
#include "inject/light/contexts.h"
#include "inject/light/strata.h"

/* A context's first words of stamps are for these. */
#define SAMPLE_SLOTS 1024
#define SAMPLE_WORDS (4 * SAMPLE_SLOTS)

enum timing {
    TIMING_GATED,
    TIMING_GATED_IF_QUICK, /* The call itself may outlast the gate. */
    TIMING_UNGATED,        /* The call waits for the GPU. */
    TIMING_NONE,
};

/* A kernel, replay, copy or memset on its way to the driver. */
struct work {
    const struct call *call;
    const struct call *timed_call; /* Takes its place between stamps; or NULL. */
    CUstream stream;
    struct context *context; /* Or NULL. */
    struct stratum *stratum;
    const struct graph_origins *origins; /* For a replay; or NULL. */
    uint64_t bytes;
    uint64_t longest_ns; /* A reading above this is of a wait for other work. 0 if unknown. */
    uint32_t extent;     /* Of a kernel. */
    enum timing timing;
    bool is_busy_time;
};

/* Forwards the call, times it if that is due, and counts it if it succeeds. */
int samples_forward(const struct work *work);
/* Only counts. */
void samples_count(const struct work *work);

/* Another thread has taken a sample while this one launched work on that stream. */
void samples_note_overlap(void *stream);

/* The worker's: adds the readings that have come to their strata and to the ring. */
void samples_collect(void);
/* Fills in each GPU's part of the sampled time. */
void samples_describe(struct ledger_status *status);

#endif
