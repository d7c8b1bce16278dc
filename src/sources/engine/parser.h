/* parser.h: reads Prometheus's text format. */
#ifndef SOURCES_ENGINE_PARSER_H
#define SOURCES_ENGINE_PARSER_H

#include "store/series.h"

#define SCRAPED_SERIES_MAX 5000
#define SCRAPED_LINE_MAX 4096
#define SCRAPED_NAME_MAX 200
#define SCRAPED_LABELS_MAX 64
#define SCRAPED_BUCKETS_MAX 256

/*
 * Fills an empty set. Returns how many lines were left out for being malformed or past a limit.
 *
 * Counters lose their `_total`, and summaries become histograms without bins. Untyped samples and
 * values that are not finite are ignored. Series that differ only in a `pid` label become one.
 */
size_t prometheus_parse(const char *text, size_t size, struct series_set *out);

#endif
