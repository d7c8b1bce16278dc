/* memory_limit.h: how much more memory the run can take before the kernel kills part of it. */
#ifndef SOURCES_MEMORY_LIMIT_H
#define SOURCES_MEMORY_LIMIT_H

#include <stdbool.h>
#include <stdint.h>

/* By the machine's free memory and our cgroups' limits. False if it cannot be told. */
bool memory_limit_headroom(uint64_t *bytes);

#endif
