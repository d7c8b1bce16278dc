/* own_work.h: keeps the copies and waits that serve the probes out of the workload's totals. */
#ifndef INJECT_OWN_WORK_H
#define INJECT_OWN_WORK_H

#include "inject/activity.h"
#include "inject/driver.h"

/* Once CUPTI is attached. */
void own_work_start(void);
void own_work_add_stream(CUstream stream);
bool own_work_includes(const struct activity *activity);

/* Whether the calling thread's waits are ours. */
void own_work_set_thread(bool ours);
bool own_work_has_thread(void);

#endif
