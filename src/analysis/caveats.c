#include "analysis/caveats.h"

#include "analysis/change_lists.h"
#include "analysis/units.h"

#include <math.h>
#include <string.h>

#define SAME_CLOCK 0.02
#define LOAD_DIFFERENCE 0.2
#define EQUAL_LOAD 0.005
/* Of the GPU time in steps. */
#define MUCH_BESIDE_STEPS 0.1

static double mean_clock(const struct summary *run)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < run->gpus.count; i++) {
        const struct gpu *gpu = run->gpus.items[i];
        bool used = gpu->busy_ns > 0 || isnan(summary_busy_share(run));
        if (used && gpu->readings[READING_CLOCK] > 0) {
            sum += gpu->readings[READING_CLOCK];
            count++;
        }
    }
    return ratio(sum, count);
}

double clock_effect(const struct comparison *comparison)
{
    double effect =
        mean_clock(&comparison->runs[BEFORE]) / mean_clock(&comparison->runs[AFTER]) - 1;
    return fabs(effect) > SAME_CLOCK ? effect : 0;
}

bool modes_differ(const struct comparison *comparison)
{
    const char *before = comparison->runs[BEFORE].mode, *after = comparison->runs[AFTER].mode;
    return before && after && strcmp(before, after) != 0;
}

static struct text *add_caveat(struct comparison *comparison, const char *id)
{
    struct caveat *caveat = &comparison->caveats[comparison->caveat_count++];
    caveat->id = id;
    return &caveat->message;
}

static const char *gpu_name(const struct summary *run)
{
    const struct gpu *gpu = run->gpus.count ? run->gpus.items[0] : NULL;
    return gpu && gpu->name ? gpu->name : "unknown GPU";
}

static size_t count_changed_mixes(const struct list *changes)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = changes->items[i];
        count += change->mix_differs && larger_share(change) >= SIGNIFICANT_SHARE;
    }
    return count;
}

static void add_sampling_caveat(struct comparison *comparison)
{
    size_t rare = 0, hidden = 0;
    for (size_t i = 0; i < work_change_count(comparison); i++) {
        const struct change *change = work_change_at(comparison, i);
        rare += change_lacks_samples(change);
        hidden += change->hidden;
    }
    if (!rare && !hidden)
        return;
    struct text *message = add_caveat(comparison, "sampling");
    if (rare)
        text_printf(
            message,
            "Light mode timed %zu of the rows too rarely to compare them; longer runs help.%s",
            rare, hidden ? " " : "");
    if (hidden)
        text_printf(message,
                    "One run timed graphs whole that the other looked into, which leaves %zu of "
                    "the kernels unknown.",
                    hidden);
}

static double prompt_per_generated(const struct summary *run)
{
    return ratio(run->engine.prompt_tokens, run->engine.generated_tokens);
}

bool loads_are_equal(const struct comparison *comparison)
{
    double before = prompt_per_generated(&comparison->runs[BEFORE]);
    return !(fabs(prompt_per_generated(&comparison->runs[AFTER]) - before) > EQUAL_LOAD * before);
}

static void add_step_caveats(struct comparison *comparison)
{
    const struct summary *before = &comparison->runs[BEFORE], *after = &comparison->runs[AFTER];
    if (comparison->pace.unit == UNIT_TOKEN &&
        (before->engine.startup_ns > 0 || after->engine.startup_ns > 0))
        text_add(add_caveat(comparison, "startup"),
                 "GPU time includes the server's start. `graphsignal record` saves a load alone.");
    if (comparison->pace.unit != UNIT_STEP)
        return;
    if (comparison->pace.has_little_in_common)
        text_add(add_caveat(comparison, "programs"),
                 "The steps have hardly any kernels in common. The verdict holds only if both do "
                 "the same job.");
    if (comparison->pace.lost_outside_ns > 0)
        text_printf(add_caveat(comparison, "outside"),
                    "Outside the steps, the same calls take %s longer. If that is the work that "
                    "matters, name one of its kernels with `graphsignal-run --step`.",
                    as_time(comparison->pace.lost_outside_ns).text);
    if (isnan(comparison->per_token_change) &&
        (before->steps.interruptions > 0 || after->steps.interruptions > 0))
        text_printf(
            add_caveat(comparison, "interruptions"),
            "Steps with other work or a pause are left out: %s of them took %s, then %s "
            "took %s.",
            as_count(before->steps.interruptions).text, as_time(before->steps.interrupted_ns).text,
            as_count(after->steps.interruptions).text, as_time(after->steps.interrupted_ns).text);
    if (before->steps.other_gpu_ns > MUCH_BESIDE_STEPS * comparison->pace.parts[BEFORE]->gpu_ns ||
        after->steps.other_gpu_ns > MUCH_BESIDE_STEPS * comparison->pace.parts[AFTER]->gpu_ns)
        text_printf(add_caveat(comparison, "processes"),
                    "The GPU time of processes that do not take these steps is left out: %s, then "
                    "%s.",
                    as_time(before->steps.other_gpu_ns).text,
                    as_time(after->steps.other_gpu_ns).text);
}

static void add_load_caveat(struct comparison *comparison)
{
    const struct summary *before = &comparison->runs[BEFORE], *after = &comparison->runs[AFTER];
    double prompts[] = { prompt_per_generated(before), prompt_per_generated(after) };
    double batches[] = { engine_requests_at_once(&before->engine),
                         engine_requests_at_once(&after->engine) };
    if (!isnan(comparison->per_token_change) &&
        (fabs(prompts[0] - prompts[1]) > LOAD_DIFFERENCE * fmax(prompts[0], prompts[1]) ||
         fabs(batches[0] - batches[1]) > LOAD_DIFFERENCE * fmax(batches[0], batches[1])))
        text_printf(add_caveat(comparison, "load"),
                    "The load differs, which alone changes the time per token: %s, then %s prompt "
                    "tokens for each generated one; %s, then %s %s.",
                    as_number(prompts[0], 2, "").text, as_number(prompts[1], 2, "").text,
                    as_number(batches[0], 1, "").text, as_number(batches[1], 1, "").text,
                    before->engine.iterations > 0 ? "tokens for each iteration"
                                                  : "requests at once");
}

void caveats_add(struct comparison *comparison)
{
    const struct summary *before = &comparison->runs[BEFORE], *after = &comparison->runs[AFTER];
    add_load_caveat(comparison);
    add_step_caveats(comparison);
    if (before->gpus.count != after->gpus.count || strcmp(gpu_name(before), gpu_name(after)) != 0)
        text_printf(add_caveat(comparison, "gpu"), "The GPUs differ: %zu x %s, then %zu x %s.",
                    before->gpus.count, gpu_name(before), after->gpus.count, gpu_name(after));
    if (clock_effect(comparison) != 0)
        text_printf(add_caveat(comparison, "clocks"),
                    "The last readings of the SM clock differ: %.0f, then %.0f MHz.",
                    mean_clock(before), mean_clock(after));
    if (modes_differ(comparison))
        text_printf(
            add_caveat(comparison, "mode"),
            "The modes differ: %s, then %s. Kernels and graphs appear or go for that alone, "
            "and each mode slows the host by another amount.",
            before->mode, after->mode);
    add_sampling_caveat(comparison);
    size_t mixes =
        count_changed_mixes(&comparison->kernels) + count_changed_mixes(&comparison->graphs);
    if (mixes)
        text_printf(add_caveat(comparison, "shapes"),
                    "The mix of launch shapes differs in %zu of the kernels and graphs, which have "
                    "a * where they are listed. Where most shapes are "
                    "in both runs, the change is taken shape by shape.",
                    mixes);
    if (before->coverage < 1 || after->coverage < 1)
        text_printf(add_caveat(comparison, "coverage"),
                    "Only a part of the time was traced: %s, then %s.",
                    as_percent(before->coverage).text, as_percent(after->coverage).text);
    if (before->losses.count || after->losses.count)
        text_add(add_caveat(comparison, "lost_records"),
                 "Records were lost, so shares may be off.");
}
