/* tracer.h: decides when and how to trace, from the user's control and the clock. One thread. */
#ifndef INJECT_TRACER_H
#define INJECT_TRACER_H

#include "channel/settings.h"

/* During cuInit(), when no graph exists yet. `seed` is the same in all processes of the run. */
void tracer_start(const struct control *control, uint64_t seed);
void tracer_obey(const struct control *control);
/* Opens and closes windows. Returns the monotonic time by which to call it again. */
uint64_t tracer_step(void);
/* Once a second. It can block for long. */
void tracer_publish(void);
/* At exit. False if records may remain uncollected. */
bool tracer_finish(void);

#endif
