/* last_run.h: keeps the latest run in the user's state folder, for `graphsignal report`. */
#ifndef SIDECAR_LAST_RUN_H
#define SIDECAR_LAST_RUN_H

#include "store/store.h"

#include <limits.h>

/* Returns 0 or a negative errno. */
int last_run_path(char path[PATH_MAX]);
/* Once in a process. It writes on a thread, since a home folder can stall, and never complains. */
void last_run_save(const struct store *store);
/* Returns when that is over, or after `longest_ns`. */
void last_run_wait(uint64_t longest_ns);

#endif
