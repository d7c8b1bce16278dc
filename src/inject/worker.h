/* worker.h: our one thread in the workload. It does all that can take time. */
#ifndef INJECT_WORKER_H
#define INJECT_WORKER_H

#include "channel/settings.h"

/* At exit it collects the last records, which may delay that by 2 s. Returns 0 or -errno. */
int worker_start(const struct control *initial);

#endif
