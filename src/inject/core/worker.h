/* worker.h: our thread in the workload. It does what can take time. */
#ifndef INJECT_CORE_WORKER_H
#define INJECT_CORE_WORKER_H

#include <stdbool.h>
#include <stdint.h>

/* What it does for the folders that it cannot see. */
struct worker_duties {
    /* Readies the thread for the driver, and lists the GPUs. False while cuInit() is under way. */
    bool (*refresh_devices)(void);
    void (*look_for_contexts)(void);
    void (*search_probes)(bool last_chance);
    void (*publish_probes)(bool with_devices);
};

/* At exit it collects the last records, which may delay that by 2 s. Returns 0 or -errno. */
int worker_start(const struct worker_duties *duties);
/* After tracer_start(), from when on the tracer is the worker's alone. */
void worker_take_over_tracer(void);
/* Exit handlers run in reverse order: this puts ours before those of what is loaded by now. */
void worker_renew_exit_handler(void);
/* The worker's own. Returns false as soon as the process begins to exit. */
bool worker_rest_until(uint64_t deadline_ns);
bool worker_is_finishing(void);

#endif
