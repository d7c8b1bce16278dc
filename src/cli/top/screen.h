/* screen.h: the live view on a terminal. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include "cli/top/watch.h"

/* Returns true when the user quits; false at once if the terminal has no description. */
bool screen_run(struct watch *watch, uint64_t interval_ns, bool color);

#endif
