/* tracer.h: traces as the user's control says, and publishes how that goes. One thread. */
#ifndef INJECT_TRACER_H
#define INJECT_TRACER_H

#include "channel/settings.h"

/* During cuInit(), when no graph exists yet. */
void tracer_start(const struct control *control);
/* Returns false if the control is not new. */
bool tracer_obey(const struct control *control);
/* Many times a second. */
void tracer_check(void);
/* Once a second. It can block for long. */
void tracer_publish(void);
/* At exit. False if records may remain uncollected. */
bool tracer_finish(void);

#endif
