/* records.h: the kinds of activity that are enabled, and their records in each version. */
#ifndef FAKES_CUPTI_RECORDS_H
#define FAKES_CUPTI_RECORDS_H

#include "stand_in.h"

void records_write(const struct fake_work *work);
/* What a forced flush does: work that still runs at `now_ns` loses its end. */
void records_cut_unfinished(uint8_t *buffer, size_t valid_size, uint64_t now_ns);
/* Odd while graph trace is on. */
uint32_t records_graph_trace_switches(void);
/* Disables every kind. */
void records_reset(void);

#endif
