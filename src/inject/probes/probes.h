/* probes.h: copies the values of the workload's probes into the ledger. */
#ifndef INJECT_PROBES_PROBES_H
#define INJECT_PROBES_PROBES_H

#include "inject/cupti_api.h"

/* Our thread. Blocks on a GPU are read only `with_devices`. */
void probes_publish(bool with_devices);
/* For the driver calls that can end a context: reads its blocks a last time, then keeps off it. */
void probes_on_teardown(const CUpti_CallbackData *call);
/* In a forked child. */
void probes_forget(void);

#endif
