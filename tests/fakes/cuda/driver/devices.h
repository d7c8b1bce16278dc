/* devices.h: the driver's start, its devices, and what the environment says of them. */
#ifndef FAKES_DRIVER_DEVICES_H
#define FAKES_DRIVER_DEVICES_H

#include "stand_in.h"

#define DEVICE_LIMIT 16
#define TOTAL_MIB 81920

/* Read by cuInit(); README.md names the variables. */
extern struct settings {
    uint64_t gap_ns;
    uint64_t graph_gap_ns;
    uint64_t free_bytes;
    uint64_t node_bytes;
    uint64_t graph_launch_ms;
    bool launches_block;
} settings;

CUresult device_check(CUdevice device);

#endif
