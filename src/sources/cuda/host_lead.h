/*
 * host_lead.h: light mode ends its steps on the host, which may gain on the GPU or fall back. This
 * follows that lead by the timed launches, and gives the steps what it has changed by. Start from
 * { 0 }.
 */
#ifndef SOURCES_CUDA_HOST_LEAD_H
#define SOURCES_CUDA_HOST_LEAD_H

#include <stddef.h>
#include <stdint.h>

/* The lead is the longest of so many lags, since a side stream may have nothing queued. */
#define HOST_LEAD_LAGS 3

struct host_lead {
    uint64_t lags_ns[HOST_LEAD_LAGS];
    size_t count;
    double settled_ns; /* The lead that the steps so far have made up for. */
};

/* `lag_ns` is the time from a launch until the GPU came to it. */
void host_lead_note(struct host_lead *lead, uint64_t lag_ns);
/* The host has waited for the GPU for longer than a step takes. */
void host_lead_wait(struct host_lead *lead, uint64_t wait_ns);
/* Returns the time of a step that took the host `step_ns`. Few steps take over `long_ns`. */
uint64_t host_lead_correct(struct host_lead *lead, uint64_t step_ns, uint64_t long_ns);

#endif
