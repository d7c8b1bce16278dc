/* memory.h: device and pinned memory, both of which lie on the host. */
#ifndef FAKES_DRIVER_MEMORY_H
#define FAKES_DRIVER_MEMORY_H

#include "stand_in.h"

/* Later allocations get the same addresses, as on hardware. */
void memory_end_with(CUcontext context);

#endif
