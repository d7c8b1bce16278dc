#include "sources/cuda/batch_split.h"

#include "base/clock.h"

#include <math.h>

#define LONGEST_NS (3600.0 * NS_PER_S) /* Only a damaged ledger gives more. */

static void add_launches(struct batch_sum *sum, const struct batch_launch *launches, size_t count)
{
    sum->launches += count;
    for (size_t i = 0; i < count; i++)
        sum->nanoseconds += launches[i].nanoseconds;
}

void batch_split_add_launch(struct batch_split *split, struct batch_launch *launch)
{
    double mean = frame_mean(launch->variant ? launch->variant : launch->frame);
    launch->nanoseconds = isnan(mean) ? 0 : (uint64_t)fmin(mean, LONGEST_NS);
    add_launches(&split->all, launch, 1);
}

void batch_split_add_step(struct batch_split *split, const struct batch *batch)
{
    add_launches(&split->forward, batch->launches, batch->launch_count);
}

void batch_split_take(struct batch_split *split, const struct batch_walk *walk,
                      struct batch_sum *forward, struct batch_sum *rest)
{
    struct batch_sum open = { 0 };
    add_launches(&open, walk->launches, walk->step.count);
    add_launches(&open, &walk->prompts, walk->prompts.frame != NULL);
    *forward = split->forward;
    *rest = (struct batch_sum){
        split->all.launches - forward->launches - open.launches,
        split->all.nanoseconds - forward->nanoseconds - open.nanoseconds,
    };
    *split = (struct batch_split){ .all = open };
}
