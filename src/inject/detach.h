/*
 * detach.h: takes CUPTI out of the process, which alone gives it back its full speed.
 *
 * The one place that NVIDIA calls safe for cuptiFinalize() is the exit callback of a driver call.
 * So our thread only asks, and the workload's next launch or wait does it.
 */
#ifndef INJECT_DETACH_H
#define INJECT_DETACH_H

#include "inject/cupti_api.h"

enum detach_state {
    DETACH_IDLE,
    DETACH_ASKED,
    DETACH_UNDER_WAY,
    DETACH_DONE,
};

void detach_ask(void);
/* Returns the state. DETACH_DONE is returned once; with `withdraw`, an open request is dropped. */
enum detach_state detach_poll(bool withdraw);
/* At the end of every driver callback. */
void detach_if_asked(const CUpti_CallbackData *call);

#endif
