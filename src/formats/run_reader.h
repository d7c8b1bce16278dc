/* run_reader.h: loads a saved run, or a /signals document of ours or Graphsignal's. */
#ifndef FORMATS_RUN_READER_H
#define FORMATS_RUN_READER_H

#include "store/store.h"

/* Fills an empty store, or returns false after adding the cause to `problem`. Clear it either way.
 */
bool run_read(const struct text *bytes, struct store *store, struct text *problem);

#endif
