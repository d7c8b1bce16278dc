/* ranges.h: times NVTX ranges on the host, and charges them the GPU work launched inside. */
#ifndef INJECT_NVTX_RANGES_H
#define INJECT_NVTX_RANGES_H

#include "inject/cupti_api.h"

/* Each domain has its own order of pushes and pops. Both return the depth, as NVTX asks. */
int ranges_push(const void *domain, const char *name);
int ranges_pop(const void *domain);
/* These may end on another thread, so they have no parent and no GPU time. */
uint64_t ranges_start(const char *name);
void ranges_end(uint64_t id);

/* For every driver call that launches, copies or sets. */
void ranges_on_work(const CUpti_CallbackData *call);
/* Under the ledger's lock: adds to each range that was open at the call of this number. */
void ranges_add_gpu_time(uint32_t correlation, uint64_t nanoseconds);
/* In a forked child. */
void ranges_forget(void);

#endif
