/* interval.h: waits for as long as a recording lasts. A signal ends it early, but not us. */
#ifndef CLI_RECORD_INTERVAL_H
#define CLI_RECORD_INTERVAL_H

#include "cli/endpoint.h"

/* Call it before the other two. */
void interval_hold_signals(void);
/* Also returns when the endpoint is gone. */
void interval_of_time(uint64_t ns, const struct endpoint *endpoint);
/* Returns the exit status as a shell gives it; negated if the command did not start. */
int interval_of_command(char **command);

#endif
