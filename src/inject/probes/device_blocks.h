/*
 * device_blocks.h: copies probes' blocks out of GPU memory without disturbing the workload: in the
 * context that owns them, on a stream that waits for no other, into pinned memory, and without
 * blocking in the driver. One thread at a time.
 */
#ifndef INJECT_PROBES_DEVICE_BLOCKS_H
#define INJECT_PROBES_DEVICE_BLOCKS_H

#include <graphsignal/probe_abi.h>
#include <stdbool.h>

struct device_block {
    const void *address;
    unsigned long long allocation; /* The driver's number for it; 0 until known. */
    bool gone;                     /* Its context has ended, and the address may be another's. */
};

typedef void device_block_callback(void *context, const graphsignal_instrument_data *copy);

/* The callback comes during a later call of either function, or not at all if the copy fails. */
void device_blocks_request(struct device_block *block, device_block_callback *receive,
                           void *context);
void device_blocks_deliver(void);

#endif
