/* resumption.h: resumes a paused run, and sees that it is paused again even if we are killed. */
#ifndef CLI_RECORD_RESUMPTION_H
#define CLI_RECORD_RESUMPTION_H

#include "cli/live_run.h"

struct resumption {
    pid_t guard;
    int lifeline; /* The guard pauses the run when this closes. */
};

/* Says what is wrong and returns false, with the run paused. */
bool resumption_begin(struct resumption *resumption, struct live_run *run);
/* Returns when the run is paused, or has failed to answer. */
void resumption_end(struct resumption *resumption);

#endif
