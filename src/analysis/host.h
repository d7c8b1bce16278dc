/* host.h: what a run's processes and threads did on the CPU. */
#ifndef ANALYSIS_HOST_H
#define ANALYSIS_HOST_H

#include "analysis/summary.h"

/* A thread that runs for this share of the time cannot do much more. */
#define FLAT_OUT_SHARE 0.8

struct busy_thread {
    const char *pid; /* NULL if none is known. */
    const char *name;
    double cpu_ns; /* Less its process's waits for the GPU, in which it may spin. */
};

/* The workers of a data loader. Their times are summed. */
struct loaders {
    size_t count;
    double alive_ns;
    double cpu_ns;
    double wait_ns; /* For a CPU. */
};

bool host_process_uses_gpu(const struct summary *summary, const char *pid);
/* Whether a frame of that name is one thread, and not the sum of a pool. */
bool thread_is_single(const char *name);
/* Of the processes that use a GPU. */
struct busy_thread host_busiest_thread(const struct summary *summary);
struct loaders host_loaders(const struct summary *summary);
/* How many compilers, such as ptxas, were seen running. */
size_t host_compilers(const struct store *store);
/* An attribute of a process, or NULL. */
const char *host_process_attribute(const struct store *store, const char *pid, const char *key);
/* Whether it works for one of an engine's data-parallel replicas. */
bool host_process_is_replica(const struct store *store, const char *pid);

#endif
