/* leak.h: publishes what a faulty CUPTI leaks, and warns while there is still time to act. */
#ifndef SOURCES_CUDA_LEAK_H
#define SOURCES_CUDA_LEAK_H

#include "ledger/ledger.h"
#include "store/store.h"

/* One for each process. Start from { 0 }. */
struct leak {
    uint64_t judged_bytes;
    uint64_t judged_elapsed_ns;
};

/* `processes` is how many share the memory, and are taken to leak alike. */
void leak_publish(struct leak *leak, const struct ledger_status *status, const struct tags *tags,
                  size_t processes, struct store *store);

#endif
