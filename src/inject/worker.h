/* worker.h: our one thread in the workload. It does all that can take time. */
#ifndef INJECT_WORKER_H
#define INJECT_WORKER_H

/* At exit it collects the last records, which may delay that by 2 s. Returns 0 or -errno. */
int worker_start(void);
/* After tracer_start(), from when on the tracer is the worker's alone. */
void worker_take_over_tracer(void);

#endif
