/* ending.h: what the store knows of how a run ended. */
#ifndef STORE_ENDING_H
#define STORE_ENDING_H

#include "store/store.h"

/* A shell exits with this plus the signal that ended its command. */
#define SHELL_SIGNAL_BASE 128

/* The values of "stdout" and "stderr" in a store's `output`. */
#define OUTPUT_READ "read"
#define OUTPUT_OFF "off"
#define OUTPUT_UNREADABLE "unreadable"
/* Behind one of those two names, the key of a failed run's last lines. */
#define OUTPUT_LAST_LINES ".last_lines"

/* Our notice starts so, and saved runs are read by it. */
#define FIRST_DEATH "the first CUDA process to end abruptly, by a signal or _exit, was "

/* An attribute of the command's process: when the run was told to stop, in Unix nanoseconds. */
#define STOP_ASKED "process.stop_asked_ns"

/* A key of `output`: when the latest server logged its stop, in Unix nanoseconds. */
#define STOP_LOGGED "stop_logged_ns"

/* Being told to stop is no failure. */
bool outcome_is_failure(const struct outcome *outcome);

#endif
