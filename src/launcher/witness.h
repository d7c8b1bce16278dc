/*
 * witness.h: a tiny process that stays in the workload's process group, so that each signal is
 * delivered once.
 *
 * The workload shares our group, which keeps its terminal and job control as they would be without
 * us. A signal to the group (Ctrl-C, `kill %1`, systemd) reaches it directly, while one to the
 * launcher alone must be forwarded. Nothing in a signal tells the two apart, but only the first
 * kind reaches the witness too.
 */
#ifndef LAUNCHER_WITNESS_H
#define LAUNCHER_WITNESS_H

#include <signal.h>

struct witness {
    pid_t pid; /* 0: there is none. */
    int socket;
    unsigned questions;
};

enum audience {
    AUDIENCE_UNKNOWN, /* The witness did not answer, or cannot be sure. */
    AUDIENCE_LAUNCHER,
    AUDIENCE_GROUP,
};

/* All signals must be blocked. */
void witness_start(struct witness *witness, pid_t workload);
enum audience witness_tell_audience(struct witness *witness, const siginfo_t *info);
/* Before we stop: continues us if the workload is continued or killed without its group. */
void witness_wake_us_with(struct witness *witness, pid_t workload);
void witness_stop(struct witness *witness);

#endif
