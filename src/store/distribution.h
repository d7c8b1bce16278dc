/*
 * distribution.h: how durations are spread, in 32 bins for each power of two, so that a bin's
 * middle is within 1.6% of all that it holds. Only bins in use take memory. Start from { 0 }.
 */
#ifndef STORE_DISTRIBUTION_H
#define STORE_DISTRIBUTION_H

#include <stddef.h>
#include <stdint.h>

struct distribution {
    uint64_t *bins; /* Ascending; each packs its index above its count. */
    uint32_t bin_count;
    uint32_t capacity;
};

struct distribution_bin {
    uint64_t lowest;
    uint64_t highest;
    uint64_t count;
};

/* Both return 0 or -ENOMEM. */
int distribution_add(struct distribution *distribution, uint64_t value, uint64_t count);
int distribution_add_all(struct distribution *distribution, const struct distribution *more);
void distribution_subtract(struct distribution *distribution, const struct distribution *earlier);
void distribution_clear(struct distribution *distribution);

struct distribution_bin distribution_bin_at(const struct distribution *distribution, size_t index);
uint64_t distribution_count(const struct distribution *distribution);
size_t distribution_bytes(const struct distribution *distribution);
/* The middle of the bin that holds this share, from 0 to 1. NAN if it is empty. */
double distribution_quantile(const struct distribution *distribution, double share);
/* The standard deviation of one value. NAN with fewer than two. */
double distribution_deviation(const struct distribution *distribution);

#endif
