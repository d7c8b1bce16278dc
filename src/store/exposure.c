#include "store/exposure.h"

#include <string.h>

/* Half of the room is kept from start-up's many small kernels, for those that get this hot. */
#define HOT_SHARE 0.005

static uint64_t since_last_scrape(const struct frame *frame)
{
    return frame->value - frame->exposure.seen_value;
}

static int compare_recent(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    if (since_last_scrape(a) != since_last_scrape(b))
        return since_last_scrape(a) > since_last_scrape(b) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void admit(struct profile *profile, size_t limit)
{
    struct list waiting = { 0 };
    size_t taken = 0;
    double recent = 0;
    for (size_t i = 0; i < profile->frames.count; i++) {
        struct frame *frame = profile->frames.items[i];
        taken += frame->exposure.has_series;
        recent += (double)since_last_scrape(frame);
        if (!frame->exposure.has_series && frame->samples > frame->exposure.pooled_samples &&
            strcmp(frame->name, FRAME_OTHER) != 0)
            list_add(&waiting, frame);
    }
    if (taken < limit)
        list_sort(&waiting, compare_recent);
    for (size_t i = 0; i < waiting.count && taken < limit; i++, taken++) {
        struct frame *frame = waiting.items[i];
        if (taken >= limit / 2 && (double)since_last_scrape(frame) <= recent * HOT_SHARE)
            break;
        frame->exposure.has_series = true;
    }
    list_clear(&waiting);
}

void exposure_update(struct series_set *metrics, size_t limit)
{
    for (size_t i = 0; i < metrics->all.count; i++) {
        struct profile *profile = &((struct series *)metrics->all.items[i])->profile;
        admit(profile, limit);
        for (size_t j = 0; j < profile->frames.count; j++) {
            struct frame *frame = profile->frames.items[j];
            frame->exposure.seen_value = frame->value;
            if (!frame->exposure.has_series) {
                frame->exposure.pooled_value = frame->value;
                frame->exposure.pooled_samples = frame->samples;
            }
        }
    }
}
