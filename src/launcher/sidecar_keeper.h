/* sidecar_keeper.h: keeps one sidecar running. The workload goes on whatever happens to it. */
#ifndef LAUNCHER_SIDECAR_KEEPER_H
#define LAUNCHER_SIDECAR_KEEPER_H

#include "launcher/launcher.h"

struct sidecar_keeper {
    struct run *run;
    sidecar_function *run_sidecar;
    pid_t pid; /* 0: there is none. */
    int socket;
    uint64_t started_ns;
    unsigned quick_deaths;
};

void sidecar_keeper_start(struct sidecar_keeper *keeper, struct run *run,
                          sidecar_function *run_sidecar);
/* After the sidecar was reaped. */
void sidecar_keeper_restart(struct sidecar_keeper *keeper, int wait_status);
/* Tells it how the command ended, prints what it has to say, and waits until the run is saved. */
void sidecar_keeper_finish(struct sidecar_keeper *keeper, int wait_status);

#endif
