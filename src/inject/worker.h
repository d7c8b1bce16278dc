/* worker.h: our one thread in the workload. It does all that can take time. */
#ifndef INJECT_WORKER_H
#define INJECT_WORKER_H

/* Returns 0 or a negative errno. */
int worker_start(void);
/* Has it collect the last records, and waits for that no longer than 2 s. */
void worker_finish(void);

#endif
