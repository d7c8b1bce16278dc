/*
 * exposure.h: which frames of a profile get a Prometheus series of their own.
 *
 * The largest frames change over time, but a counter may neither go down nor jump. So a frame keeps
 * its series for good, and one that gets it late leaves its past in the sum of the rest.
 */
#ifndef STORE_EXPOSURE_H
#define STORE_EXPOSURE_H

#include "store/series.h"

/* Before each scrape. At most `limit` frames of each profile ever get a series. */
void exposure_update(struct series_set *metrics, size_t limit);

#endif
