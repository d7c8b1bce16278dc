/* trace_json.h: a store's timeline in Chrome's trace format, which Perfetto opens. */
#ifndef FORMATS_TRACE_JSON_H
#define FORMATS_TRACE_JSON_H

#include "store/store.h"

/* Fills an empty text with the events that end after `from_ns`; check its `failed`. */
void trace_json_write(const struct store *store, uint64_t from_ns, struct text *out);

#endif
