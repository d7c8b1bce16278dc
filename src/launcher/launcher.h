/* launcher.h: runs a command beside a sidecar, and ends as the command does. */
#ifndef LAUNCHER_LAUNCHER_H
#define LAUNCHER_LAUNCHER_H

#include "channel/run.h"

/* Runs in a forked child of the launcher, and does not return. */
typedef void sidecar_function(const struct run *run);

/* Returns the exit status, unless it has died of the signal that killed the command. */
int launcher_run(const struct settings *settings, sidecar_function *run_sidecar);

#endif
