/* signals_json.h: a store as the /signals document, and as a saved run. */
#ifndef FORMATS_SIGNALS_JSON_H
#define FORMATS_SIGNALS_JSON_H

#include "store/store.h"

#define SAVED_RUN_FORMAT 1

/* Both fill an empty text; check its `failed`. */
void signals_json_write(const struct store *store, struct text *out);
void saved_run_write(const struct store *store, struct text *out);

/* Tells from a file's first 100 bytes whether it holds a run that ended with status 0. */
bool saved_run_succeeded(const char *start);

#endif
