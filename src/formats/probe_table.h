/* probe_table.h: the text table of probes, which the report and the live view share. */
#ifndef FORMATS_PROBE_TABLE_H
#define FORMATS_PROBE_TABLE_H

#include "analysis/probes.h"

#define PROBE_TABLE_HEADING "    VALUE  COUNT     MEAN      P95       MAX PROBE"

void probe_table_add(struct text *out, size_t width, const struct probe *probe);

#endif
