/* prometheus.h: a store in Prometheus's text format. */
#ifndef FORMATS_PROMETHEUS_H
#define FORMATS_PROMETHEUS_H

#include "formats/symbol_cache.h"
#include "store/store.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Profiles are written as exposure_update() has left them. */
void prometheus_write(const struct store *store, struct symbol_cache *symbols, struct text *out);

#endif
