/*
 * late_subscription.h: subscribes to CUPTI in a process that is already at work.
 *
 * For a moment inside cuptiSubscribe(), CUPTI 13.0 crashes any other thread that makes or destroys
 * a graph. So the moment is kept short, and in light mode it falls on the program's own thread.
 */
#ifndef INJECT_CUPTI_LATE_SUBSCRIPTION_H
#define INJECT_CUPTI_LATE_SUBSCRIPTION_H

#include "inject/cupti/callbacks.h"

/* The worker's own. */
CUptiResult late_subscribe(const struct call_table *table);

#endif
