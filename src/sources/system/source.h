/* source.h: what /proc and /sys say of the run's processes, its cgroup and its machine. */
#ifndef SOURCES_SYSTEM_SOURCE_H
#define SOURCES_SYSTEM_SOURCE_H

#include "sources/gpu_users.h"
#include "store/store.h"

struct system_source;

/* Returns 0 or -ENOMEM. */
int system_source_open(struct system_source **out, pid_t workload, struct store *store);
/* Accepts NULL. */
void system_source_close(struct system_source *source);

/* Once a second. */
void system_source_sample(struct system_source *source, const struct gpu_users *gpus);
/* When the command has ended, perhaps for lack of memory. */
void system_source_sample_last(struct system_source *source);
/* Ahead of their turn, at the edge of a recording. */
void system_source_sample_threads(struct system_source *source);

#endif
