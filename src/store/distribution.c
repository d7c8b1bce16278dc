#include "store/distribution.h"

#include "base/macros.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STEP_BITS 5
#define STEPS (1u << STEP_BITS)
#define COUNT_BITS 53
#define COUNT_MAX ((UINT64_C(1) << COUNT_BITS) - 1)

static uint64_t index_of(uint64_t value)
{
    if (value < STEPS)
        return value;
    unsigned shift = 63 - (unsigned)__builtin_clzll(value) - STEP_BITS;
    return shift * STEPS + (value >> shift);
}

/* Where the bin is, or belongs. */
static size_t find(const struct distribution *distribution, uint64_t index)
{
    size_t low = 0, high = distribution->bin_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (distribution->bins[middle] >> COUNT_BITS < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int insert(struct distribution *distribution, size_t place, uint64_t index)
{
    if (distribution->bin_count == distribution->capacity) {
        uint32_t capacity = distribution->capacity + distribution->capacity / 2 + 3;
        uint64_t *bins = realloc(distribution->bins, capacity * sizeof(*bins));
        if (!bins)
            return -ENOMEM;
        distribution->bins = bins;
        distribution->capacity = capacity;
    }
    uint64_t *bin = &distribution->bins[place];
    memmove(bin + 1, bin, (distribution->bin_count++ - place) * sizeof(*bin));
    *bin = index << COUNT_BITS;
    return 0;
}

int distribution_add(struct distribution *distribution, uint64_t value, uint64_t count)
{
    if (!count)
        return 0;
    uint64_t index = index_of(value);
    size_t place = find(distribution, index);
    if ((place == distribution->bin_count || distribution->bins[place] >> COUNT_BITS != index) &&
        insert(distribution, place, index) < 0)
        return -ENOMEM;
    distribution->bins[place] += MIN(count, COUNT_MAX - (distribution->bins[place] & COUNT_MAX));
    return 0;
}

int distribution_add_all(struct distribution *distribution, const struct distribution *more)
{
    int err = 0;
    for (size_t i = 0; !err && i < more->bin_count; i++) {
        struct distribution_bin bin = distribution_bin_at(more, i);
        err = distribution_add(distribution, bin.lowest, bin.count);
    }
    return err;
}

void distribution_subtract(struct distribution *distribution, const struct distribution *earlier)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < distribution->bin_count; i++) {
        uint64_t bin = distribution->bins[i], index = bin >> COUNT_BITS;
        size_t place = find(earlier, index);
        if (place < earlier->bin_count && earlier->bins[place] >> COUNT_BITS == index)
            bin -= MIN(bin & COUNT_MAX, earlier->bins[place] & COUNT_MAX);
        if (bin & COUNT_MAX)
            distribution->bins[kept++] = bin;
    }
    distribution->bin_count = kept;
}

void distribution_clear(struct distribution *distribution)
{
    free(distribution->bins);
    *distribution = (struct distribution){ 0 };
}

struct distribution_bin distribution_bin_at(const struct distribution *distribution, size_t index)
{
    uint64_t bin = distribution->bins[index], number = bin >> COUNT_BITS;
    uint64_t shift = number < STEPS ? 0 : number / STEPS - 1;
    uint64_t lowest = (number - shift * STEPS) << shift;
    return (struct distribution_bin){ lowest, lowest + ((UINT64_C(1) << shift) - 1),
                                      bin & COUNT_MAX };
}

uint64_t distribution_count(const struct distribution *distribution)
{
    uint64_t count = 0;
    for (size_t i = 0; i < distribution->bin_count; i++)
        count += distribution->bins[i] & COUNT_MAX;
    return count;
}

size_t distribution_bytes(const struct distribution *distribution)
{
    return distribution->capacity * sizeof(*distribution->bins);
}

static double middle_of(struct distribution_bin bin)
{
    return ((double)bin.lowest + (double)bin.highest) / 2;
}

double distribution_quantile(const struct distribution *distribution, double share)
{
    double wanted = share * (double)distribution_count(distribution);
    uint64_t seen = 0;
    for (size_t i = 0; i < distribution->bin_count; i++) {
        struct distribution_bin bin = distribution_bin_at(distribution, i);
        seen += bin.count;
        if ((double)seen >= wanted)
            return middle_of(bin);
    }
    return NAN;
}

double distribution_deviation(const struct distribution *distribution)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < distribution->bin_count; i++) {
        struct distribution_bin bin = distribution_bin_at(distribution, i);
        double weight = (double)bin.count, distance = middle_of(bin) - mean;
        count += weight;
        mean += distance * weight / count;
        squares += weight * distance * (middle_of(bin) - mean);
    }
    return count < 2 ? NAN : sqrt(squares / (count - 1));
}
