/* callbacks.h: the one subscriber, and the callbacks that it has asked for. */
#ifndef FAKES_CUPTI_CALLBACKS_H
#define FAKES_CUPTI_CALLBACKS_H

#include "stand_in.h"

void callbacks_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
/* Frees the slot. */
void callbacks_reset(void);
void callbacks_at_exit(void);

#endif
