#include "analysis/training_phases.h"

#include "analysis/stack_parts.h"
#include "analysis/stack_times.h"
#include "analysis/units.h"

#include <string.h>

#define UNKNOWN_SHARE_MAX 0.2

struct splitting {
    enum stack_kind kind;
    struct training_phases phases;
    const struct stack *stack; /* Of the latest visit. */
    enum training_phase phase;
};

/* Also what autograd's threads run for a caller that is not known. */
static bool is_backward(const struct stack *frame)
{
    return strcmp(frame->function, "(backward)") == 0 ||
           ((frame_is_named(frame, "backward") || frame_is_named(frame, "grad") ||
             frame_is_named(frame, "_engine_run_backward")) &&
            (frame_is_in(frame, "torch/autograd/") || frame_is_in(frame, "torch/_tensor.py")));
}

static bool is_optimizer(const struct stack *frame)
{
    return frame_is_in(frame, "torch/optim/") ||
           frame_is_in(frame, "torch/nn/utils/clip_grad.py") ||
           frame_is_named(frame, "clip_grad_norm_") ||
           (frame_is_named(frame, "unscale_") && frame_is_in(frame, "torch/amp/")) ||
           (frame_is_named(frame, "step") &&
            (strstr(code_short_file(frame->file), "optim") || frame_is_in(frame, "deepspeed/") ||
             frame_is_in(frame, "torch/amp/")));
}

static bool is_replay(const struct stack *frame)
{
    return frame_is_named(frame, "replay") && frame_is_in(frame, "torch/cuda/graphs.py");
}

/*
 * An optimizer's closure holds the other two phases, and a backward pass may compute the forward
 * one again. A compiled optimizer calls a function named forward, but no module.
 */
static enum training_phase phase_of(const struct stack *stack)
{
    if (stack->is_native) /* Only the names of Python's frames tell the phases apart. */
        return TRAINING_UNKNOWN;
    bool calls_module = false, optimizes = false, computes = false;
    for (const struct stack *frame = stack; frame; frame = frame->caller) {
        if (is_backward(frame))
            return TRAINING_BACKWARD;
        calls_module |=
            frame_is_named(frame, "_call_impl") && frame_is_in(frame, "torch/nn/modules/module.py");
        optimizes |= is_optimizer(frame);
        computes |=
            frame_is_named(frame, "forward") || frame_is_in(frame, "torch/nn/functional.py");
    }
    if (calls_module || (computes && !optimizes))
        return TRAINING_FORWARD;
    if (optimizes)
        return TRAINING_OPTIMIZER;
    return stack == &no_stack || is_replay(stack) ? TRAINING_UNKNOWN : TRAINING_OTHER;
}

static void split(void *context, const struct stack_time *time)
{
    struct splitting *splitting = context;
    if (time->kind != splitting->kind)
        return;
    if (time->stack != splitting->stack)
        splitting->phase = phase_of(splitting->stack = time->stack);
    splitting->phases.ns[splitting->phase] += (double)time->ns;
    splitting->phases.all_ns += (double)time->ns;
}

struct training_phases training_phases_find(const struct store *store)
{
    struct splitting splitting = { .kind = STACK_GPU };
    struct training_phases *phases = &splitting.phases;
    stack_times_visit(store, split, &splitting);
    phases->is_known = phases->ns[TRAINING_BACKWARD] > 0 &&
                       phases->ns[TRAINING_UNKNOWN] <= UNKNOWN_SHARE_MAX * phases->all_ns;
    return *phases;
}

double training_phases_idle_share(const struct store *store)
{
    struct splitting splitting = { .kind = STACK_IDLE };
    const double *ns = splitting.phases.ns;
    stack_times_visit(store, split, &splitting);
    return ratio(ns[TRAINING_FORWARD] + ns[TRAINING_BACKWARD] + ns[TRAINING_OPTIMIZER],
                 splitting.phases.all_ns);
}

const char *training_phase_name(enum training_phase phase)
{
    static const char *const names[TRAINING_PHASE_COUNT] = { "forward", "backward", "optimizer",
                                                             "other", "unknown" };
    return names[phase];
}
