/* graphs.h: follows executable graphs through the driver calls that make, launch and end them. */
#ifndef INJECT_GRAPHS_H
#define INJECT_GRAPHS_H

#include "channel/schedule.h"
#include "inject/cupti_api.h"

enum launch_policy {
    LAUNCH_WHOLE,
    LAUNCH_SAMPLED,  /* Whole, except in the windows of the schedule. */
    LAUNCH_BY_NODES, /* Also while paused, when nodes give no records either. */
};

/* Before any callback. */
void graphs_init(const struct schedule *auto_windows);
/* It takes effect in graphs_on_launch(), so launches must be followed unless it never changes. */
void graphs_set_policy(enum launch_policy policy);

void graphs_on_instantiate(const CUpti_CallbackData *call);
void graphs_on_update(const CUpti_CallbackData *call);
void graphs_on_launch(const CUpti_CallbackData *call);
void graphs_on_destroy(const CUpti_CallbackData *call);

#endif
