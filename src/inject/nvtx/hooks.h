/* hooks.h: the functions that NVTX calls, in place of its own that do nothing. */
#ifndef INJECT_NVTX_HOOKS_H
#define INJECT_NVTX_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

/* For each library that has NVTX compiled in. False if its tables are not as expected. */
bool nvtx_hooks_install(const void *(*get_export_table)(uint32_t id));

#endif
