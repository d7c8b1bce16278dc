/* failure.h: why a run died, or hangs. */
#ifndef ANALYSIS_FAILURE_H
#define ANALYSIS_FAILURE_H

#include "store/store.h"

enum failure_kind {
    FAILURE_NONE,
    FAILURE_HOST_MEMORY,
    FAILURE_GPU_MEMORY,
    FAILURE_CUDA,
    FAILURE_NCCL,
    FAILURE_OTHER,
};

struct failure {
    enum failure_kind kind;
    const struct error *cause; /* What the workload printed, or NULL. */
};

struct failure failure_find(const struct store *store);
void failure_describe(const struct failure *failure, const struct store *store, struct text *out);
/* The line that says most: a traceback's last, else the message. */
const char *error_gist(const struct error *error);

#endif
