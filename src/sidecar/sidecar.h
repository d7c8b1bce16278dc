/* sidecar.h: the process that owns the store, fills it from the sources and serves it. */
#ifndef SIDECAR_SIDECAR_H
#define SIDECAR_SIDECAR_H

#include "channel/run.h"

/* Runs until the launcher reports the command's end, or is gone; then ends the process. */
_Noreturn void sidecar_run(const struct run *run);

#endif
