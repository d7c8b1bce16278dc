/* Any bytes give series within the limits, and the same scrape twice adds nothing to a total. */
#include "fuzz.h"
#include "sources/engine/importer.h"
#include "sources/engine/parser.h"

#include <math.h>
#include <string.h>

static void check(const struct series *series)
{
    REQUIRE(series->name[0] && strlen(series->name) <= SCRAPED_NAME_MAX);
    REQUIRE(isfinite(series->number) && (series->type == METRIC_GAUGE || series->number >= 0));
    const struct histogram *histogram = &series->histogram;
    uint64_t binned = 0;
    for (size_t i = 0; i < histogram->bin_count; i++) {
        REQUIRE(histogram->bins[i].count);
        REQUIRE(!i || histogram->bins[i - 1].bound < histogram->bins[i].bound);
        binned += histogram->bins[i].count;
    }
    REQUIRE(!histogram->bin_count || binned == histogram->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct series_set scraped = { 0 }, totals = { 0 };
    struct importer importer = { 0 };
    prometheus_parse((const char *)data, size, &scraped);
    importer_add(&importer, &scraped, &totals);
    importer_add(&importer, &scraped, &totals);
    for (size_t i = 0; i < totals.all.count; i++) {
        const struct series *total = totals.all.items[i];
        const struct series *once = table_get(&scraped.by_identity, total->identity);
        check(total);
        REQUIRE(total->number == once->number && total->histogram.count == once->histogram.count);
    }
    importer_clear(&importer);
    series_clear(&scraped);
    series_clear(&totals);
    return 0;
}
