/*
 * xid.h: counts the XID errors of every GPU from the start, before we know which the workload uses.
 * It waits on a thread of its own, since an XID tends to come just when other calls hang.
 */
#ifndef SOURCES_NVML_XID_H
#define SOURCES_NVML_XID_H

#include "sources/nvml/gpu.h"

/* Once, when NVML has started. */
void xid_watch(const struct list *cards);
/* From any thread, without blocking: a GPU's counts, and an error for each new event. */
void xid_publish(const struct gpu *card, struct store *store);

#endif
