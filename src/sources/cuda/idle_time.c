#include "sources/cuda/idle_time.h"

#include "base/clock.h"
#include "sources/cuda/stacks.h"

#include <math.h>

/* A sampler that was held up for longer says little about that time. */
#define LONGEST_SAMPLE_NS NS_PER_S
/* Time after the latest work is held back for so long, since it may be the program's way out. */
#define SHUTDOWN_NS (5 * NS_PER_S)

void idle_time_add_sample(struct idle_time *idle, const struct ledger_event *event,
                          const struct stack *stack)
{
    struct host_sample sample = { .at_ns = event->start_ns,
                                  .nanoseconds = MIN(event->nanoseconds, LONGEST_SAMPLE_NS),
                                  .stack = stack,
                                  .idle_share = NAN,
                                  .waits = event->device & LEDGER_SAMPLE_WAITS };
    /* Stacks tear while Python runs, so leaving that time out would favour the lines that block. */
    uint64_t since_ns = sample.at_ns - idle->sampled_at_ns;
    sample.covered_ns = since_ns < LONGEST_SAMPLE_NS ? since_ns : sample.nanoseconds;
    idle->sampled_at_ns = sample.at_ns;
    idle->leader = event->lane;
    idle->unjudged += !host_samples_add(&idle->samples, sample);
}

void idle_time_skip(struct idle_time *idle, uint64_t until_ns)
{
    idle->skipped_until_ns = until_ns;
    idle->worked_until_ns = idle->sampled_at_ns = 0;
    queue_model_clear(&idle->queue);
}

static void charge(struct idle_time *idle, const struct host_sample *sample,
                   const struct step_owner *owner)
{
    struct stack_gain gain = {
        .from_ns = sample->at_ns,
        .until_ns = sample->at_ns,
        .nanoseconds = (uint64_t)round((double)sample->nanoseconds * sample->idle_share),
        .count = 1,
        .sampled_ns = (uint32_t)sample->covered_ns,
    };
    if (gain.nanoseconds)
        gain.frame =
            stack_frame(owner->store, M_cuda_stack_idle_nanoseconds, owner->tags, sample->stack);
    if (gain.frame)
        frame_add(gain.frame, &(struct frame){ .value = gain.nanoseconds, .samples = 1 });
    stack_steps_add(&idle->steps, gain);
}

/* A stack at which the GPU has idled before, as in a server's wait for requests, is no way out. */
static bool is_familiar(const struct series *charged, const struct stack *stack)
{
    return charged && stack != &no_stack && table_get(&charged->profile.by_name, stack->id);
}

void idle_time_charge(struct idle_time *idle, const struct step_owner *owner)
{
    struct host_samples *samples = &idle->samples;
    uint64_t judged_ns = samples->judged ? samples->items[samples->judged - 1].at_ns : 0;
    uint64_t until_ns = MAX(samples->last_work_ns, judged_ns - MIN(judged_ns, SHUTDOWN_NS));
    until_ns = MAX(until_ns, idle->released_until_ns);
    size_t count = MIN(samples->judged, host_samples_before(samples, until_ns));
    const struct series *charged =
        series_find(&owner->store->metrics, M_cuda_stack_idle_nanoseconds, owner->tags);
    uint64_t sampled_ns = 0;
    for (size_t i = 0; i < samples->judged; i++) {
        struct host_sample *sample = &samples->items[i];
        if (isnan(sample->idle_share) || (i >= count && !is_familiar(charged, sample->stack)))
            continue;
        charge(idle, sample, owner);
        sampled_ns += sample->covered_ns;
        sample->idle_share = NAN;
    }
    host_samples_drop(samples, count);
    if (sampled_ns) {
        series_of(&owner->store->metrics, M_cuda_stack_idle_nanoseconds, owner->tags);
        store_add(owner->store, M_cuda_sampled_nanoseconds, owner->tags, sampled_ns);
    }
    if (idle->unjudged)
        store_add_tagged(owner->store, M_graphsignal_incomplete_stacks, NULL, "reason", "limit",
                         idle->unjudged);
    idle->unjudged = 0;
}

void idle_time_settle(struct idle_time *idle, uint64_t until_ns, const struct step_owner *owner)
{
    struct host_samples *samples = &idle->samples;
    for (size_t end = host_samples_before(samples, until_ns); samples->judged < end;) {
        struct host_sample *sample = &samples->items[samples->judged++];
        if (sample->worked_until_ns > idle->skipped_until_ns)
            idle->worked_until_ns = MAX(idle->worked_until_ns, sample->worked_until_ns);
        /* Work that was launched during a pause may run on after it, unseen. */
        if (idle->worked_until_ns && sample->at_ns >= idle->skipped_until_ns &&
            !has_pause_within(owner->pauses, idle->worked_until_ns, sample->at_ns))
            sample->idle_share = sample->at_ns >= idle->worked_until_ns;
    }
}

void idle_time_add_hint(struct idle_time *idle, const struct ledger_event *event,
                        const struct frame *work)
{
    struct queue_event hint = { QUEUE_WAIT, event->start_ns, event->nanoseconds, false };
    if (work) {
        hint.kind = QUEUE_LAUNCH;
        hint.nanoseconds = frame_known(work) ? (uint64_t)frame_mean(work) : 0;
    } else if (event->lane != idle->leader || event->device == LEDGER_WAIT_STREAM_EVENT) {
        return;
    } else if (event->device != LEDGER_WAIT_EVENT) {
        hint.kind = QUEUE_SYNC;
    }
    queue_model_add(&idle->queue, hint);
}

void idle_time_estimate(struct idle_time *idle, uint64_t until_ns, struct launched launched)
{
    struct host_samples *samples = &idle->samples;
    queue_model_run(&idle->queue, until_ns, launched, samples);
    samples->judged = MAX(samples->judged, host_samples_before(samples, until_ns));
    if (launched.count > 0)
        samples->last_work_ns = until_ns + (uint64_t)idle->queue.backlog_ns;
}

void idle_time_clear(struct idle_time *idle)
{
    host_samples_clear(&idle->samples);
    queue_model_clear(&idle->queue);
    stack_steps_clear(&idle->steps);
}
