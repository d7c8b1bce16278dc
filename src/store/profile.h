/* profile.h: totals by name. */
#ifndef STORE_PROFILE_H
#define STORE_PROFILE_H

#include "base/list.h"
#include "base/table.h"

#include <stdint.h>

/* More than a ledger can name, so that only merged processes ever reach it. */
#define PROFILE_FRAME_LIMIT 65536

struct frame {
    const char *name;
    uint64_t value;
    uint64_t samples;
};

struct profile {
    struct table *names; /* See names.h. */
    struct table by_name;
    struct list frames;
};

/*
 * Finds or adds a frame, which stays where it is for the profile's life. Past the limit it is the
 * frame "other". NULL without memory.
 */
struct frame *profile_frame(struct profile *profile, const char *name);
void profile_add_all(struct profile *profile, const struct profile *more);
/* Fills an empty list with the frames, largest value first. Returns 0 or -ENOMEM. */
int profile_ranked(const struct profile *profile, struct list *out);
void profile_clear(struct profile *profile);

#endif
