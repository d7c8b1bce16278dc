#include "store/family.h"

#include <math.h>
#include <string.h>

struct family family_read(const struct series_set *set, const char *const *names,
                          const char *skipped)
{
    struct histogram all = { 0 };
    long double sum = 0, count = 0;
    for (; *names && count == 0; names++) {
        for (size_t i = 0; i < set->all.count; i++) {
            const struct series *series = set->all.items[i];
            if (strcmp(series->name, *names) != 0 ||
                (skipped && series->type == METRIC_GAUGE && tags_get(&series->tags, skipped)))
                continue;
            histogram_add_all(&all, &series->histogram);
            bool is_histogram = series->type == METRIC_HISTOGRAM;
            sum += is_histogram ? series->histogram.sum : series->number;
            count += is_histogram ? series->histogram.count : 1;
        }
    }
    struct family family = { count > 0 ? (double)sum : NAN, count > 0 ? (double)(sum / count) : NAN,
                             (double)histogram_quantile(&all, 0.5),
                             (double)histogram_quantile(&all, 0.95),
                             all.has_extremes && !all.extremes_bounded ? (double)all.max : NAN };
    histogram_clear(&all);
    return family;
}

struct family family_of(const struct series_set *set, enum metric metric)
{
    return family_read(set, WORDS(metric_infos[metric].name), NULL);
}
