/* poller.h: reads NVML once a second, on a thread of its own, since any call may block for good. */
#ifndef SOURCES_NVML_POLLER_H
#define SOURCES_NVML_POLLER_H

#include "sources/nvml/gpu.h"

/* What one round of reading found. */
struct round {
    struct store readings;             /* Its metrics, errors and `device` resources. */
    const struct gpu *gpus[GPU_LIMIT]; /* Their `uuid`, `card` and `tags` never change. */
    size_t gpu_count;
    uint64_t began_ns; /* Monotonic. */
    char problem[512]; /* Why there are no readings, or "". */
};

/* Once in a process; the thread never ends. Returns 0 or a negative errno. */
int poller_start(uint64_t run_start_ns, bool gpm);
/* Names the GPUs to read. With none, they are those that the workload can see. */
void poller_aim(const struct gpu_users *users);
/* Has the next round come as soon as it can be a whole one, unless one is under way. */
void poller_hurry(void);
/* Waits until a round has covered the GPUs last named, or until the monotonic deadline. */
void poller_await(uint64_t deadline_ns);
/* The latest round, if there is a new one; free it with round_free(). */
struct round *poller_take(void);
void round_free(struct round *round);
/* The GPUs of the round under way, or of the last one. Returns how many. */
size_t poller_chosen(const struct gpu *gpus[GPU_LIMIT]);
/* How long the round under way has taken; 0 between rounds. */
uint64_t poller_busy_ns(void);

#endif
