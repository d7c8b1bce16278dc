/* nics.h: the RDMA ports of the machine. */
#ifndef SOURCES_SYSTEM_NICS_H
#define SOURCES_SYSTEM_NICS_H

#include "store/store.h"

/* Fills an empty list. `root` comes before /sys, and is empty but in tests. */
void nics_find(struct list *ports, const char *root);
/* Totals count from the first call. Without `everything`, only the bytes are read. */
void nics_sample(struct list *ports, bool everything, struct store *store);
void nics_clear(struct list *ports);

#endif
