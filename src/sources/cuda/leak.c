#include "sources/cuda/leak.h"

#include "base/clock.h"
#include "sources/system/cgroup.h"

#define MIB (UINT64_C(1) << 20)
/* Judged at this size, and again each time that it has doubled. */
#define FIRST_JUDGED_BYTES (32 * MIB)
#define HARMLESS_HOURS (30 * 24)
#define WARNING "CUPTI leaks host memory"

void leak_publish(struct leak *leak, const struct ledger_status *status, const struct tags *tags,
                  size_t processes, struct store *store)
{
    if (status->leaked_bytes)
        store_set(store, M_cuda_cupti_leak_estimate_bytes, tags, status->leaked_bytes);
    if (status->leaked_bytes / 2 < MAX(FIRST_JUDGED_BYTES / 2, leak->judged_bytes) ||
        status->elapsed_ns <= leak->judged_elapsed_ns)
        return;
    double hours = (double)(status->elapsed_ns - leak->judged_elapsed_ns) / (3600.0 * NS_PER_S);
    double per_hour = (double)(status->leaked_bytes - leak->judged_bytes) / hours;
    *leak = (struct leak){ status->leaked_bytes, status->elapsed_ns };

    uint64_t headroom;
    if (!cgroup_memory_headroom(&headroom))
        return;
    double hours_left = (double)headroom / (per_hour * (double)MAX(processes, 1));
    if (hours_left > HARMLESS_HOURS)
        return;
    errors_retract_own(&store->errors, WARNING);
    errors_add_own(&store->errors, LEVEL_WARNING, tags,
                   WARNING
                   " for each eager launch, up to %.0f MiB an hour in this process. At that "
                   "rate the memory limit is %.1f hours away. Versions 13.0 to 13.3 do this, and "
                   "pausing does not stop it: set GRAPHSIGNAL_CUPTI_PATH to the libcupti.so.13 of "
                   "nvidia-cuda-cupti 13.4 or later, or start with --paused, or restart in time.",
                   per_hour / MIB, hours_left);
}
