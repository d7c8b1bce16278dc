/* devices.h: the driver's start, its devices, and their one context each. */
#ifndef FAKES_DRIVER_DEVICES_H
#define FAKES_DRIVER_DEVICES_H

#include "stand_in.h"

#include <stdatomic.h>

struct CUctx_st {
    uint32_t ordinal;
    uint8_t uuid_byte;
    uint8_t card_uuid_byte; /* Differs for a MIG slice. */
    atomic_flag created;
    _Atomic uint64_t ready_ns; /* When the last slow work on any of its streams ends. */
};

extern _Thread_local CUcontext current_context;

#endif
