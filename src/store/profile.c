#include "store/profile.h"

#include "store/metrics.h"
#include "store/names.h"

#include <stdlib.h>
#include <string.h>

static void free_frame(struct profile *profile, struct frame *frame)
{
    names_release(profile->names, frame->name);
    free(frame);
}

struct frame *profile_frame(struct profile *profile, const char *name)
{
    struct frame *frame = table_get(&profile->by_name, name);
    if (frame)
        return frame;
    if (profile->frames.count >= PROFILE_FRAME_LIMIT && strcmp(name, FRAME_OTHER) != 0)
        return profile_frame(profile, FRAME_OTHER);

    if (!(frame = calloc(1, sizeof(*frame))))
        return NULL;
    frame->name = names_take(profile->names, name);
    if (frame->name && list_add(&profile->frames, frame) == 0) {
        if (table_add(&profile->by_name, frame->name, frame) == 0)
            return frame;
        profile->frames.count--;
    }
    free_frame(profile, frame);
    return NULL;
}

void profile_add_all(struct profile *profile, const struct profile *more)
{
    for (size_t i = 0; i < more->frames.count; i++) {
        const struct frame *source = more->frames.items[i];
        struct frame *target = profile_frame(profile, source->name);
        if (target) {
            target->value += source->value;
            target->samples += source->samples;
        }
    }
}

static int compare_frames(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return strcmp(a->name, b->name);
}

int profile_ranked(const struct profile *profile, struct list *out)
{
    int err = list_add_all(out, &profile->frames);
    list_sort(out, compare_frames);
    return err;
}

void profile_clear(struct profile *profile)
{
    for (size_t i = 0; i < profile->frames.count; i++)
        free_frame(profile, profile->frames.items[i]);
    list_clear(&profile->frames);
    table_clear(&profile->by_name);
}
