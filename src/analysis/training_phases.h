/* training_phases.h: splits the GPU time of a PyTorch training run by the stacks that launched it.
 */
#ifndef ANALYSIS_TRAINING_PHASES_H
#define ANALYSIS_TRAINING_PHASES_H

#include "store/store.h"

enum training_phase {
    TRAINING_FORWARD,
    TRAINING_BACKWARD,
    TRAINING_OPTIMIZER,
    TRAINING_OTHER,
    TRAINING_UNKNOWN, /* Work without a stack, and replays whose capture was not seen. */
    TRAINING_PHASE_COUNT,
};

struct training_phases {
    bool is_known; /* The run has a backward pass, and little of its time is of an unknown phase. */
    double ns[TRAINING_PHASE_COUNT];
    double all_ns;
};

struct training_phases training_phases_find(const struct store *store);
/* Of the GPU's idle time, the share at which the host was in one of the three. NaN if unknown. */
double training_phases_idle_share(const struct store *store);
const char *training_phase_name(enum training_phase phase);

#endif
