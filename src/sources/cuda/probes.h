/* probes.h: turns the ledger's rows for the workload's probes into series under their own names. */
#ifndef SOURCES_CUDA_PROBES_H
#define SOURCES_CUDA_PROBES_H

#include "ledger/reader.h"
#include "store/store.h"

/* Leaves the row's note NULL: a probe's own tags can put its series where others remove it. */
void probes_add_change(const struct ledger_change *change, const struct tags *process_tags,
                       struct store *store);

#endif
