#include "analysis/pace.h"

#include "analysis/serving.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <math.h>

#define STANDARD_ERRORS 2.5
/* Two runs of one program differ by this much: in all, and in the time that the host decides. */
#define LEAST_NOISE 0.03
#define NOISE_OF_IDLE_TIME 0.08
#define NOISE_OF_LATENCY 0.08
/* A shared host's speed varies this much over a second, and less by the root of a longer time. */
#define NOISE_OF_HOST_SECOND 0.7
/* With more noise than this, no change does not mean the same. */
#define WIDEST_NOISE 0.1
/* A rise in the lower bound of wall time that keeps a check from passing. */
#define SUSPECT 1.25
/* Of a number of calls, and of a run's GPU time. */
#define SAME_CALLS 0.02
#define MUCH_OUTSIDE 0.05
/* Two light runs err alike, so only this much of their systematic error stays in a difference. */
#define UNCANCELLED 0.25
/* Of a server's GPU time: what its start may take without being noise. */
#define NEGLIGIBLE 0.02

static void set(struct measure *measure, double before_ns, double after_ns, double noise)
{
    *measure = (struct measure){ .ns = { before_ns, after_ns },
                                 .change = ratio(after_ns, before_ns) - 1,
                                 .noise = noise };
    if (isnan(measure->change))
        measure->noise = NAN;
}

/* Noise is a share of the shorter time, so that the verdict is the same either way round. */
static void give_verdict(struct measure *measure, double limit)
{
    double change = measure->change, larger = fmax(change, 1 / (1 + change) - 1);
    if (larger > measure->noise)
        measure->verdict = change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    else if (larger <= measure->noise && measure->noise <= fmax(WIDEST_NOISE, limit))
        measure->verdict = VERDICT_SAME;
    if (measure->verdict == VERDICT_FASTER) /* Or it could read as larger than the change. */
        measure->noise /= 1 + measure->noise;
    measure->is_in_doubt = measure->verdict == VERDICT_UNKNOWN && !isnan(change);
    measure->fails = measure->verdict == VERDICT_SLOWER && change > limit;
}

static double gpu_noise_of(const struct pace *pace, double least)
{
    double random = least, systematic[SIDES], untimed = 0;
    for (enum side side = 0; side < SIDES; side++) {
        const struct summary *part = pace->parts[side];
        struct margin margin = { .variance = part->margin.variance };
        random = hypot(random, margin_ns(margin) / part->gpu_ns);
        systematic[side] = part->margin.systematic / part->gpu_ns;
        untimed = fmax(untimed, part->untimed_calls / part->calls);
    }
    return random + fabs(systematic[BEFORE] - systematic[AFTER]) +
           UNCANCELLED * fmin(systematic[BEFORE], systematic[AFTER]) + untimed;
}

static double wall_noise_of(const struct summary runs[SIDES], double gpu_noise)
{
    double least = LEAST_NOISE, error = 0;
    for (enum side side = 0; side < SIDES; side++) {
        const struct step_summary *steps = &runs[side].steps;
        double busy = fmin(1, steps->gpu_ns / steps->mean_ns);
        least = fmax(least, fmax(NOISE_OF_IDLE_TIME * (1 - busy), gpu_noise * busy));
        error = hypot(error, steps->error_ns / steps->mean_ns);
    }
    return isnan(error) ? NAN : fmax(least, STANDARD_ERRORS * error);
}

/* Without wall times, bounds that do not meet still tell which run is slower. */
static void judge_by_bounds(struct measure *wall, const struct summary runs[SIDES], double limit)
{
    double least[SIDES], most[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const struct step_summary *steps = &runs[side].steps;
        least[side] = isnan(steps->mean_ns) ? steps->least_ns : steps->mean_ns;
        most[side] = isnan(steps->mean_ns) ? steps->most_ns : steps->mean_ns;
    }
    if (least[AFTER] > (1 + WIDEST_NOISE) * most[BEFORE])
        wall->verdict = VERDICT_SLOWER;
    if (least[BEFORE] > (1 + WIDEST_NOISE) * most[AFTER])
        wall->verdict = VERDICT_FASTER;
    wall->is_in_doubt = wall->verdict == VERDICT_UNKNOWN && least[AFTER] > SUSPECT * least[BEFORE];
    wall->fails = wall->verdict == VERDICT_SLOWER && least[AFTER] > (1 + limit) * most[BEFORE];
}

/* Time that was set apart from the steps may hide a loss, or be only another evaluation. */
static void doubt_if_more_is_set_apart(struct measure *wall, const struct summary runs[SIDES])
{
    double whole_ns[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const struct step_summary *steps = &runs[side].steps;
        whole_ns[side] = steps->mean_ns + steps->interrupted_ns / steps->count;
    }
    if (runs[AFTER].steps.interruptions > runs[BEFORE].steps.interruptions + 1 &&
        wall->verdict != VERDICT_SLOWER &&
        whole_ns[AFTER] > (1 + fmax(wall->noise, WIDEST_NOISE)) * whole_ns[BEFORE]) {
        wall->verdict = VERDICT_UNKNOWN;
        wall->is_in_doubt = true;
    }
}

/* Of the rows that no step has, and that both runs have equally often. */
static double lost_outside_ns(const struct pace *pace, const struct summary runs[SIDES],
                              bool graphs)
{
    const struct rows *before = graphs ? &runs[BEFORE].graphs : &runs[BEFORE].kernels;
    const struct rows *after = graphs ? &runs[AFTER].graphs : &runs[AFTER].kernels;
    const struct rows *steady =
        graphs ? &pace->parts[BEFORE]->graphs : &pace->parts[BEFORE]->kernels;
    double ns = 0;
    for (size_t i = 0; i < before->ranked.count; i++) {
        const struct row *old = rows_at(before, i), *new = rows_find(after, old->name);
        if (new && !rows_find(steady, old->name) && old->calls >= FEWEST_CALLS &&
            fabs(new->calls / old->calls - 1) <= SAME_CALLS && old->in_graphs_calls == 0)
            ns += new->ns - old->ns - margin_ns(new->margin) - margin_ns(old->margin);
    }
    return ns;
}

/* The program may have a second loop, which matters as much to its user. */
static void doubt_if_other_work_is_slower(struct pace *pace, const struct summary runs[SIDES])
{
    double ns = lost_outside_ns(pace, runs, false) + lost_outside_ns(pace, runs, true);
    if (ns > MUCH_OUTSIDE * runs[BEFORE].gpu_ns)
        pace->lost_outside_ns = ns;
}

static void judge_steps(struct pace *pace, const struct summary runs[SIDES], double gpu_noise,
                        double limit)
{
    const struct step_summary *before = &runs[BEFORE].steps, *after = &runs[AFTER].steps;
    double doubt = fabs(before->doubtful_ns - after->doubtful_ns) / before->gpu_ns;
    set(&pace->gpu, before->gpu_ns, after->gpu_ns, gpu_noise_of(pace, gpu_noise) + doubt);
    set(&pace->wall, before->mean_ns, after->mean_ns, wall_noise_of(runs, gpu_noise));
    give_verdict(&pace->gpu, limit);
    give_verdict(&pace->wall, limit);
    if (isnan(pace->wall.change))
        judge_by_bounds(&pace->wall, runs, limit);
    else
        doubt_if_more_is_set_apart(&pace->wall, runs);
    doubt_if_other_work_is_slower(pace, runs);
}

static double difference(double first, double second)
{
    return first == second || isnan(first + second) ? 0
                                                    : fabs(first - second) / fmin(first, second);
}

/* The GPU time of a whole run includes the server's start, which is no longer than it took. */
static double share_of_start(const struct summary *run)
{
    double share = fmin(run->engine.startup_ns / run->gpu_ns, 1);
    return run->engine.startup_ns > 0 && share > NEGLIGIBLE ? share : 0;
}

/* Longer prompts and smaller batches cost more for each token, at most in proportion. */
static double noise_of_load(const struct summary runs[SIDES])
{
    double prompts[SIDES], batches[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        const struct engine *engine = &runs[side].engine;
        prompts[side] = 1 + engine->prompt_tokens / engine->generated_tokens;
        batches[side] = engine_requests_at_once(engine);
        if (!(engine->iterations > 0)) /* A mean of readings includes its idle time. */
            batches[side] = fmax(1, batches[side]);
    }
    double most = fmax(difference(prompts[BEFORE], prompts[AFTER]),
                       difference(batches[BEFORE], batches[AFTER]));
    /* Under a load that is no longer alike, any change may be the load's. */
    return most > 2 * WIDEST_NOISE ? INFINITY : most;
}

/* The host decides the time in which a server has requests and its GPU idles. */
static double noise_of_host(const struct summary runs[SIDES])
{
    double most = 0;
    for (enum side side = 0; side < SIDES; side++) {
        struct serving serving = serving_of(&runs[side]);
        most = fmax(most,
                    NOISE_OF_HOST_SECOND * (1 - serving.gpu_share) / sqrt(serving.ns / NS_PER_S));
    }
    return most;
}

static void judge_tokens(struct pace *pace, const struct summary runs[SIDES], double gpu_noise,
                         double limit)
{
    double load = noise_of_load(runs);
    double uncounted = fabs(runs[BEFORE].steps.uncounted_share - runs[AFTER].steps.uncounted_share);
    double start = fmax(share_of_start(&runs[BEFORE]), share_of_start(&runs[AFTER]));
    set(&pace->gpu, summary_gpu_ns_per_token(&runs[BEFORE]), summary_gpu_ns_per_token(&runs[AFTER]),
        hypot(gpu_noise_of(pace, gpu_noise), load) + start / (1 - start) + uncounted);
    double usual = fmax(NOISE_OF_LATENCY, load);
    set(&pace->wall, runs[BEFORE].engine.latencies[LATENCY_PER_TOKEN].mean_ns,
        runs[AFTER].engine.latencies[LATENCY_PER_TOKEN].mean_ns, fmax(usual, noise_of_host(runs)));
    give_verdict(&pace->gpu, limit);
    give_verdict(&pace->wall, limit);
    /* The host's noise alone keeps a check from passing only if the time did change. */
    if (usual <= fmax(WIDEST_NOISE, limit) && fabs(pace->wall.change) <= fmax(usual, limit))
        pace->wall.is_in_doubt = false;
}

void pace_judge(struct pace *pace, const struct summary runs[SIDES], double gpu_noise, double limit)
{
    if (pace->unit == UNIT_STEP)
        judge_steps(pace, runs, gpu_noise, limit);
    if (pace->unit == UNIT_TOKEN)
        judge_tokens(pace, runs, gpu_noise, limit);
}

/* Wall time is what counts in the end, and light mode has that more exactly. */
bool pace_wall_suffices(const struct pace *pace)
{
    if (pace->wall.verdict == VERDICT_UNKNOWN)
        return false;
    return pace->unit == UNIT_STEP || pace->parts[BEFORE]->sampled || pace->parts[AFTER]->sampled;
}

bool pace_is_open(const struct pace *pace)
{
    if (pace->unit != UNIT_STEP && pace->unit != UNIT_TOKEN)
        return pace->unit == UNIT_NONE;
    if (pace->lost_outside_ns > 0)
        return true;
    if (pace_wall_suffices(pace))
        return false;
    return pace->gpu.verdict == VERDICT_UNKNOWN || pace->wall.is_in_doubt;
}

const char *pace_unit_name(enum pace_unit unit)
{
    static const char *const names[] = {
        [UNIT_STEP] = "step", [UNIT_TOKEN] = "token", [UNIT_CALLS] = "calls"
    };
    return names[unit];
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = { [VERDICT_UNKNOWN] = "unknown",
                                         [VERDICT_SAME] = "same",
                                         [VERDICT_FASTER] = "faster",
                                         [VERDICT_SLOWER] = "slower" };
    return names[verdict];
}
