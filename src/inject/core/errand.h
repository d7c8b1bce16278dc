/* errand.h: has a thread of the program's run a short function, between two of its driver calls. */
#ifndef INJECT_CORE_ERRAND_H
#define INJECT_CORE_ERRAND_H

#include <stdint.h>

/* The worker's own. It runs the function itself if no thread has come in that time. */
void errand_run(void (*function)(void), uint64_t patience_ns);
/* From a hook, before it calls the driver. */
void errand_offer(void);

#endif
