/* host.h: where the run takes place. */
#ifndef SOURCES_HOST_H
#define SOURCES_HOST_H

#include "store/store.h"

/* Once: the machine's name, the pod and container, and the user's GRAPHSIGNAL_TAG_ variables. */
void host_describe_context(struct store *store, const char *instance_id);
void host_sample(struct store *store);
/* In Unix seconds. */
uint64_t host_boot_time(void);

#endif
