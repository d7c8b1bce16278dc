/*
 * visible.h: the GPUs that the workload can see, for as long as none of its processes has told us.
 */
#ifndef SOURCES_NVML_VISIBLE_H
#define SOURCES_NVML_VISIBLE_H

#include "sources/nvml/gpu.h"

/* `cards` are in NVML's order. Where the environment leaves doubt, it adds none. */
void visible_gpus(const struct list *cards, struct gpu_users *out);

#endif
