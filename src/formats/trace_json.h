/* trace_json.h: a store's timeline in Chrome's trace format, which Perfetto opens. */
#ifndef FORMATS_TRACE_JSON_H
#define FORMATS_TRACE_JSON_H

#include "store/store.h"

/* A trace can be 40 times the size of its events, so it is written in pieces. */
struct trace;

/*
 * Of the events that the store has now and that end after `from_ns`. The store may change, but must
 * outlast the trace. NULL without memory.
 */
struct trace *trace_open(const struct store *store, uint64_t from_ns);
/* Adds the next piece, and returns false if that was the last. Check the text's `failed`. */
bool trace_write_piece(struct trace *trace, struct text *out);
/* Of its copy of the events. */
size_t trace_bytes(const struct trace *trace);
/* Accepts NULL. */
void trace_close(struct trace *trace);

#endif
