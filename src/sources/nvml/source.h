/* source.h: keeps the store's gpu_* metrics and `device` resources in step with NVML. */
#ifndef SOURCES_NVML_SOURCE_H
#define SOURCES_NVML_SOURCE_H

#include "channel/run.h"
#include "sources/gpu_users.h"
#include "store/store.h"

struct nvml_source;

/* Once in a process. Returns 0 or a negative errno. */
int nvml_source_open(struct nvml_source **out, const struct run *run, struct store *store);
/* Accepts NULL. */
void nvml_source_close(struct nvml_source *source);

/* Takes the readings that have come, and names the GPUs to read next. Never blocks. */
void nvml_source_read(struct nvml_source *source, const struct gpu_users *users);
/* The same, and tells whether the store has readings from after that monotonic time. If not, it
 * asks for some. A run without GPUs needs none. */
bool nvml_source_refresh(struct nvml_source *source, const struct gpu_users *users,
                         uint64_t since_ns);
/* Like nvml_source_read(), but if these GPUs were never read, waits a moment for that. */
void nvml_source_read_last(struct nvml_source *source, const struct gpu_users *users);

#endif
