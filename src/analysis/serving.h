/*
 * serving.h: what a server's GPU and threads did while it had requests, apart from its start and
 * its idle time. docs/engines.md explains the method. NaN stands for unknown.
 */
#ifndef ANALYSIS_SERVING_H
#define ANALYSIS_SERVING_H

#include "analysis/summary.h"

/* The kinds of engine_startup_work_nanoseconds. */
enum work {
    WORK_BUSY,      /* Of the process's busiest GPU. */
    WORK_STEP_GAPS, /* That GPU's idle gaps that are too short for a lack of requests. */
    WORK_COLLECTIVES,
    WORK_WAITS, /* Of the host for the GPU. */
    WORK_COUNT,
};

struct thread_share {
    const char *pid; /* NULL if none is known. */
    const char *name;
    double share; /* On a CPU, apart from waits for the GPU. */
};

struct serving {
    double readings; /* Of the engine's load. */
    double readings_with_requests;
    double up_ns; /* Since the engine has served its metrics. */
    /* For how long it had requests. These differ where the GPU's gaps are unknown. */
    double ns;
    double least_ns;

    /* The rest is of the process that computes most, which sets the pace. NULL if none is known. */
    const struct rank *rank;
    bool includes_start; /* Its start could not be taken out, so the figures are rough. */
    bool has_more_gpus;
    bool shares_gpu; /* With other programs, whose activity NVML does not keep apart. */
    double busy_ns;  /* Of its GPU. */
    double wait_ns;  /* For the GPU; 0 if unknown. */
    /* Shares of `ns`. */
    double gpu_share;
    double collective_share;
    struct thread_share thread;
    struct thread_share front_end; /* The busiest of the processes that use no GPU. */
    /* Shares of the peak while the GPU is busy. */
    double bandwidth_share;
    double tensor_share;
};

struct serving serving_of(const struct summary *summary);

const char *work_name(enum work work);
/* A process's total in the store, with its start. */
double work_ns_of(const struct store *store, const struct rank *rank, enum work work);

#endif
