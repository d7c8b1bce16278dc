/*
 * waits.h: times the driver calls in which a thread waits for the GPU.
 *
 * CUPTI's synchronization activity would do the same at several times the cost, and it cannot tell
 * a wait from a poll.
 */
#ifndef INJECT_WAITS_H
#define INJECT_WAITS_H

#include "inject/cupti_api.h"

/* A wait that began while measuring is counted whole, whenever it ends. */
void waits_measure(bool on);

void waits_on_context(const CUpti_CallbackData *call);
void waits_on_stream(const CUpti_CallbackData *call);
void waits_on_event(const CUpti_CallbackData *call);
void waits_on_stream_event(const CUpti_CallbackData *call);

#endif
