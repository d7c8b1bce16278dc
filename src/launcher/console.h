/* console.h: lets the sidecar read the workload's stdout and stderr, where that does no harm. */
#ifndef LAUNCHER_CONSOLE_H
#define LAUNCHER_CONSOLE_H

#include "channel/run.h"
#include "launcher/relay.h"

struct console {
    struct relay relays[CONSOLE_STREAMS];
    int replacements[CONSOLE_STREAMS]; /* For the workload's stdout and stderr; -1: none. */
};

/* Fills the run's `console`. A stream for which anything fails is left alone. */
void console_open(struct console *console, struct run *run);
void console_catch_up(struct console *console);

#endif
