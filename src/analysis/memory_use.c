#include "analysis/memory_use.h"

#include "analysis/memory_trend.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEARDOWN_NS (10 * NS_PER_S)
#define UUID_SHOWN 12

double span_range_change(struct span_range range)
{
    if (!range.track)
        return NAN;
    double change = 0;
    for (size_t i = range.first; i < range.end; i++)
        change += track_span(range.track, i)->change;
    return change;
}

double span_range_ns(struct span_range range)
{
    return range.first < range.end ? (double)track_span(range.track, range.end - 1)->until_ns -
                                         (double)track_span(range.track, range.first)->from_ns
                                   : 0;
}

struct span_range span_range_since(struct span_range range, uint64_t ns)
{
    while (range.first < range.end && track_span(range.track, range.first)->from_ns < ns)
        range.first++;
    return range;
}

/* Many programs free all as they end, which says nothing of how they ran. */
static size_t end_before_teardown(const struct memory_track *track)
{
    size_t end = track->spans.count;
    uint64_t end_ns = track_span(track, end - 1)->until_ns;
    for (size_t i = end - 1; track->has_ended && i > 0; i--) {
        const struct memory_span *span = track_span(track, i);
        if (span->change > 0 || span->until_ns + TEARDOWN_NS < end_ns)
            break;
        if (span->change < 0)
            end = i;
    }
    return end;
}

static struct memory_use use_of(const struct memory_track *track)
{
    struct memory_use use = { .whole = { track, 0, end_before_teardown(track) } };
    for (size_t i = 0; i < track->spans.count; i++)
        use.peak_bytes = fmax(use.peak_bytes, track_span(track, i)->high);
    const struct memory_span *last = track_span(track, use.whole.end - 1);
    /* NVML is a moment behind, and has no reading at the end of a process. */
    const struct memory_span *before = track_span(track, use.whole.end - MIN(use.whole.end, 2));
    use.bytes = last->bytes;
    use.nvml_bytes =
        isnan(last->nvml_bytes) && last->change == 0 ? before->nvml_bytes : last->nvml_bytes;
    if (use.nvml_bytes < use.bytes && (last->change > 0 || before->change > 0))
        use.nvml_bytes = NAN;
    use.free_bytes = isnan(last->free_bytes) ? before->free_bytes : last->free_bytes;
    if (track->warm_ns)
        use.warm = span_range_since(use.whole, track->warm_ns);
    use.growth = memory_trend_find(use.whole);
    return use;
}

static bool share_a_gpu(const struct memory_track *left, const struct memory_track *right)
{
    const char *uuid = tags_get(&left->tags, TAG_DEVICE_UUID);
    return left == right || (uuid && tags_has(&right->tags, TAG_DEVICE_UUID, uuid) &&
                             left->has_ended == right->has_ended);
}

static bool overlap(struct span_range left, struct span_range right)
{
    return track_span(left.track, left.end - 1)->until_ns <=
           track_span(right.track, right.end - 1)->until_ns + TEARDOWN_NS;
}

/* All processes that still grow on a GPU fill it together. */
static void find_time_left(struct memory_use *use, const struct list *uses)
{
    double per_second = 0;
    for (size_t i = 0; i < uses->count; i++) {
        const struct memory_use *other = uses->items[i];
        if (other->growth.per_second > 0 && share_a_gpu(use->whole.track, other->whole.track) &&
            overlap(use->whole, other->whole) && overlap(other->whole, use->whole))
            per_second += other->growth.per_second;
    }
    use->growth.seconds_left = ratio(use->free_bytes, per_second);
}

static int compare_peaks(const void *left, const void *right)
{
    const struct memory_use *a = left, *b = right;
    return a->peak_bytes != b->peak_bytes
               ? (a->peak_bytes < b->peak_bytes) - (a->peak_bytes > b->peak_bytes)
               : tags_compare(&a->whole.track->tags, &b->whole.track->tags);
}

int memory_uses_find(const struct store *store, struct list *uses)
{
    for (size_t i = 0; i < store->memory.count; i++) {
        const struct memory_track *track = store->memory.items[i];
        if (!track->spans.count)
            continue;
        struct memory_use use = use_of(track);
        if (!list_add_copy(uses, &use, sizeof(use)))
            return -ENOMEM;
    }
    for (size_t i = 0; i < uses->count; i++)
        if (((const struct memory_use *)uses->items[i])->growth.per_second > 0)
            find_time_left(uses->items[i], uses);
    list_sort(uses, compare_peaks);
    return 0;
}

void memory_track_add_owner(const struct memory_track *track, const struct store *store,
                            struct text *out)
{
    const char *rank = tags_get(&track->tags, "process.rank");
    const char *pid = tags_get(&track->tags, TAG_PID);
    const char *uuid = tags_get(&track->tags, TAG_DEVICE_UUID);
    size_t gpus = 0;
    for (size_t i = 0; pid && i < store->memory.count; i++)
        gpus +=
            tags_has(&((const struct memory_track *)store->memory.items[i])->tags, TAG_PID, pid);
    text_printf(out, "%s %s", rank ? "rank" : "pid", rank ? rank : pid ? pid : "?");
    if (gpus > 1 && uuid)
        text_printf(out, " on %.*s", UUID_SHOWN, uuid);
}
