/* difference.h: what a run did between two of its states. */
#ifndef STORE_DIFFERENCE_H
#define STORE_DIFFERENCE_H

#include "store/store.h"

/*
 * Fills an empty store with `later` minus `earlier`. It starts where `earlier` ends. Gauges,
 * errors and resources are those of `later`, except that the trace coverage is the interval's.
 * Returns 0 or -ENOMEM; clear *out either way.
 */
int store_difference(const struct store *later, const struct store *earlier, struct store *out);

#endif
