/* workload.h: starts the user's command as a shell would. */
#ifndef LAUNCHER_WORKLOAD_H
#define LAUNCHER_WORKLOAD_H

#include "launcher/witness.h"

#include <sys/types.h>

/*
 * Blocks all of our signals; the command gets the mask and the dispositions that we came with.
 * `outputs` replace its stdout and stderr, unless they are -1.
 * The witness starts first, so that it sees even the command's first signal.
 * Returns 0, or says why it did not start and returns the status to exit with: 126 or 127.
 */
int workload_start(char **command, const int outputs[2], struct witness *witness, pid_t *pid);

#endif
