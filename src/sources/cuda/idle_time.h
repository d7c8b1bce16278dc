/*
 * idle_time.h: charges the time in which none of a process's GPUs ran its kernels to the stacks at
 * which its leading thread stood. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_IDLE_TIME_H
#define SOURCES_CUDA_IDLE_TIME_H

#include "sources/cuda/queue_model.h"
#include "sources/cuda/stack_steps.h"

struct idle_time {
    struct host_samples samples;
    uint32_t leader; /* The thread of the latest sample. */
    uint64_t sampled_at_ns;
    uint64_t skipped_until_ns;
    uint64_t released_until_ns; /* Earlier samples are not held back, since a recording waits. */
    uint64_t worked_until_ns;   /* As of the last sample that was judged. */
    uint64_t unjudged;          /* Samples that are yet to be counted as such. */
    struct queue_model queue;
    struct stack_steps steps;
};

/* `event` has its time on the run's clock. */
void idle_time_add_sample(struct idle_time *idle, const struct ledger_event *event,
                          const struct stack *stack);
/* Nothing is known of the GPU up to this moment: records were lost, or it was not traced. */
void idle_time_skip(struct idle_time *idle, uint64_t until_ns);

/* In the exact modes: all work before that moment has been noted on the samples. */
void idle_time_settle(struct idle_time *idle, uint64_t until_ns, const struct step_owner *owner);

/* In light mode. `work` is the frame of a mark's launch, and NULL for a wait. */
void idle_time_add_hint(struct idle_time *idle, const struct ledger_event *event,
                        const struct frame *work);
void idle_time_estimate(struct idle_time *idle, uint64_t until_ns, struct launched launched);

/* Brings the judged samples into the store. */
void idle_time_charge(struct idle_time *idle, const struct step_owner *owner);
void idle_time_clear(struct idle_time *idle);

#endif
