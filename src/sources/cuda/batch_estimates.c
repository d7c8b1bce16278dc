#include "sources/cuda/batch_estimates.h"

#include "base/clock.h"
#include "base/macros.h"
#include "store/margin.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#define CELL_LIMIT 65536
#define GROUP_LIMIT 4096
#define STEPS_KEPT 4096
#define TIMING_LIMIT 8192
/* A cell's mean and spread follow about this many timings. */
#define MEMORY 16
#define FEWEST_FOR_SPREAD 3
/* How many kinds of batch on either side of its own a cell may borrow from. */
#define NEIGHBOURS 8
/* A pass over few tokens takes as long as reading the weights, and so about as long as this many.
 */
#define TOKENS_OF_WEIGHTS 256
/* A kernel that a pass launches more often belongs to the model's layers. */
#define MOST_OUTSIDE_LAYERS 2
/* Outside the layers, a mean of so many times the median is of a wait for another stream. */
#define WAIT_FACTOR 4
#define LONGEST_PREPARATION_NS 5000.0
/* Of a launch's time, as a share of the mean, until timings tell. */
#define ASSUMED_DEVIATION 0.5
/* Shorter timings vary too much to compare. */
#define SHORTEST_TOLD_NS 10000.0
/* Steps wait while timings that were taken elsewhere leave more doubt than this share. */
#define MOST_BORROWED_DOUBT 0.5
/* Or than this, for kernels of the layers whose timings are from work of unknown size. */
#define MOST_BLIND_DOUBT 0.1
/* Or while more than this share of their kernels' launches has never been timed. */
#define MOST_UNTIMED 0.01
/* Or for so long, while a graph's timings are all from an earlier load. */
#define PATIENCE_NS NS_PER_S

/* The launches of one kernel or graph, in one shape, in one kind of batch. */
struct cell {
    const struct frame *row; /* The variant, if there is one. */
    const struct frame *frame;
    bool is_replay;
    uint64_t waiting;
    uint64_t waiting_tokens; /* Of the step of each, summed. */
    uint64_t timed;
    uint64_t timed_place; /* Of the latest, on the tape. */
    double mean;
    double spread;
    double timed_tokens; /* The mean of the steps that `mean` is from. */
};

struct group {
    struct batch_kind kind;
    struct batch_name name;
    uint64_t waiting;
    uint64_t waiting_since_ns;
    bool lacks_cells;
    void *cells_by_row;
    struct list cells;
};

struct placed_step {
    uint64_t first;
    uint64_t last;
    struct group *group;
    uint32_t tokens;
};

static int compare_cells(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct cell *)left)->row;
    uintptr_t b = (uintptr_t)((const struct cell *)right)->row;
    return (a > b) - (a < b);
}

/* NULL if there is no room. */
static struct cell *cell_of(struct batch_estimates *estimates, struct group *group,
                            const struct batch_launch *launch)
{
    struct cell wanted = { .row = launch->variant ? launch->variant : launch->frame,
                           .frame = launch->frame,
                           .is_replay = launch->is_replay };
    struct cell **found = tfind(&wanted, &group->cells_by_row, compare_cells);
    if (found)
        return *found;
    struct cell *cell = estimates->cell_count < CELL_LIMIT
                            ? list_add_copy(&group->cells, &wanted, sizeof(wanted))
                            : NULL;
    if (!cell)
        return NULL;
    estimates->cell_count++;
    return tsearch(cell, &group->cells_by_row, compare_cells) ? cell : NULL;
}

static int compare_groups(const void *left, const void *right)
{
    return batch_kind_compare(((const struct group *)left)->kind,
                              ((const struct group *)right)->kind);
}

static struct group *group_of(struct batch_estimates *estimates, struct batch_kind kind)
{
    struct batch_name name = batch_kind_name(kind);
    struct group *group = table_get(&estimates->groups_by_name, name.text);
    if (group || estimates->groups.count >= GROUP_LIMIT)
        return group;
    if (!(group = calloc(1, sizeof(*group))) || list_add(&estimates->groups, group) < 0) {
        free(group);
        return NULL;
    }
    group->kind = kind;
    group->name = name;
    list_sort(&estimates->groups, compare_groups);
    return table_add(&estimates->groups_by_name, group->name.text, group) < 0 ? NULL : group;
}

void batch_estimates_add_step(struct batch_estimates *estimates, const struct batch *batch)
{
    if (!estimates->steps)
        estimates->steps = calloc(STEPS_KEPT, sizeof(*estimates->steps));
    struct group *group = estimates->steps ? group_of(estimates, batch->kind) : NULL;
    if (!group)
        return;
    estimates->steps[estimates->step_count++ % STEPS_KEPT] = (struct placed_step){
        batch->launches[0].order,
        batch->launches[batch->launch_count - 1].order,
        group,
        batch->tokens,
    };
    if (!group->waiting++)
        group->waiting_since_ns = clock_monotonic_ns();
    for (size_t i = 0; i < batch->launch_count; i++) {
        struct cell *cell = cell_of(estimates, group, &batch->launches[i]);
        if (cell) {
            cell->waiting++;
            cell->waiting_tokens += batch->tokens;
        }
        group->lacks_cells |= !cell;
    }
}

void batch_estimates_add_timing(struct batch_estimates *estimates,
                                const struct batch_launch *launch)
{
    if (estimates->timings.count < TIMING_LIMIT)
        list_add_copy(&estimates->timings, launch, sizeof(*launch));
}

/* NULL if the launch at that place was in no forward pass that is still known. */
static const struct placed_step *step_at(const struct batch_estimates *estimates, uint64_t place)
{
    for (uint64_t back = 1; back <= MIN(estimates->step_count, STEPS_KEPT); back++) {
        const struct placed_step *step =
            &estimates->steps[(estimates->step_count - back) % STEPS_KEPT];
        if (step->first <= place)
            return place <= step->last ? step : NULL;
    }
    return NULL;
}

static void add_to_cell(struct cell *cell, double nanoseconds, double tokens)
{
    double surprise = nanoseconds - cell->mean;
    cell->timed++;
    cell->mean += surprise / (double)MIN(cell->timed, MEMORY);
    cell->timed_tokens += (tokens - cell->timed_tokens) / (double)MIN(cell->timed, MEMORY);
    if (cell->timed > 1)
        cell->spread += (surprise * surprise - cell->spread) / (double)MIN(cell->timed - 1, MEMORY);
}

/*
 * A graph's time follows the lengths of the contexts, and one timing tells it well. A kernel's
 * timings are too few to give up.
 */
static bool is_outdated(const struct cell *cell, uint64_t load_place)
{
    return cell->is_replay && cell->timed_place < load_place;
}

static void forget_earlier_load(struct cell *cell, uint64_t place, uint64_t load_place)
{
    if (is_outdated(cell, load_place) && place >= load_place) {
        cell->timed = 0;
        cell->spread = 0;
    }
    cell->timed_place = MAX(cell->timed_place, place);
}

static void place_timings(struct batch_estimates *estimates, uint64_t added_until)
{
    size_t kept = 0;
    for (size_t i = 0; i < estimates->timings.count; i++) {
        struct batch_launch *timing = estimates->timings.items[i];
        if (timing->order >= added_until) {
            estimates->timings.items[kept++] = timing;
            continue;
        }
        const struct placed_step *step = step_at(estimates, timing->order);
        struct cell *cell = step ? cell_of(estimates, step->group, timing) : NULL;
        if (cell) {
            forget_earlier_load(cell, timing->order, estimates->load_place);
            add_to_cell(cell, (double)timing->nanoseconds, step->tokens);
        }
        free(timing);
    }
    estimates->timings.count = kept;
}

static double deviation_of(const struct frame *row, double mean)
{
    double deviation = distribution_deviation(&row->durations);
    return isnan(deviation) ? ASSUMED_DEVIATION * mean : deviation;
}

/* For one launch. The mean is NaN if nothing tells. */
struct guess {
    double mean;
    double variance; /* From the chance in which launches were timed. */
    double doubt;    /* From timings that were taken elsewhere. */
};

static struct guess own_guess(const struct cell *cell)
{
    double deviation = sqrt(cell->spread);
    if (cell->timed < FEWEST_FOR_SPREAD)
        deviation = fmax(deviation, deviation_of(cell->row, cell->mean));
    /* One shape can serve several of a layer's products, and a few timings may all be of one. */
    if (!cell->is_replay)
        deviation = fmax(deviation, ASSUMED_DEVIATION * cell->mean / sqrt((double)cell->timed));
    double variance = deviation * deviation / (double)MIN(cell->timed, MEMORY);
    return (struct guess){ .mean = cell->mean, .variance = variance };
}

static double mean_tokens(const struct cell *cell)
{
    return (double)cell->waiting_tokens / (double)cell->waiting;
}

/* The same kernel and shape in the kind of batch where it was timed at the nearest size, or NULL.
 */
static const struct cell *nearest_timed(const struct list *groups, size_t place,
                                        const struct cell *cell)
{
    const struct group *own = groups->items[place];
    const struct cell *nearest = NULL;
    double least = INFINITY;
    size_t end = cell->waiting_tokens ? MIN(place + NEIGHBOURS + 1, groups->count) : 0;
    for (size_t i = place - MIN(place, NEIGHBOURS); i < end; i++) {
        const struct group *group = groups->items[i];
        struct cell **found = group->kind.phase == own->kind.phase
                                  ? tfind(cell, &group->cells_by_row, compare_cells)
                                  : NULL;
        if (!found || !((*found)->timed_tokens > 0))
            continue;
        double distance = fabs(log(mean_tokens(cell) / (*found)->timed_tokens));
        nearest = distance < least ? *found : nearest;
        least = fmin(least, distance);
    }
    return nearest;
}

/* The doubt reaches from a kernel that ignores the tokens to one that is in proportion to them. */
static struct guess scaled_guess(const struct cell *cell, const struct cell *timed)
{
    struct guess there = own_guess(timed);
    double tokens = mean_tokens(cell), proportion = tokens / timed->timed_tokens;
    double scale = (tokens + TOKENS_OF_WEIGHTS) / (timed->timed_tokens + TOKENS_OF_WEIGHTS);
    double leeway = fmax(fabs(scale - 1), fabs(scale - proportion));
    return (struct guess){ scale * there.mean, scale * scale * there.variance,
                           leeway * there.mean };
}

/* How many times as long as elsewhere the group's own timings show that a kernel can take in it. */
static double growth_in(const struct group *group)
{
    double growth = 1;
    for (size_t i = 0; i < group->cells.count; i++) {
        const struct cell *cell = group->cells.items[i];
        if (cell->timed && !cell->is_replay)
            growth =
                fmax(growth, cell->mean / fmax((double)cell->frame->shortest, SHORTEST_TOLD_NS));
    }
    return growth;
}

/* A graph's shape fixes the size of its work. A kernel's need not, so it is wholly in doubt. */
static struct guess borrowed_guess(const struct cell *cell, double growth)
{
    const struct frame *row = cell->is_replay || frame_known(cell->row) ? cell->row : cell->frame;
    double mean = frame_mean(row), deviation = deviation_of(row, mean);
    double doubt = margin_ns((struct margin){ .variance = deviation * deviation });
    return (struct guess){ .mean = mean,
                           .doubt = cell->is_replay ? doubt : fmax(doubt, growth * mean) };
}

/*
 * SGLang prepares a step on a second stream, where a timing of a microsecond's work can be held up
 * for most of the pass before.
 */
static struct guess without_waits(const struct cell *cell, struct guess guess)
{
    const struct distribution *durations = &cell->row->durations;
    double median = distribution_quantile(durations, 0.5), most = WAIT_FACTOR * median;
    if (distribution_count(durations) < FEWEST_FOR_SPREAD || median > LONGEST_PREPARATION_NS)
        return guess;
    return (struct guess){ fmin(guess.mean, most), fmin(guess.variance, most * most),
                           fmin(guess.doubt, most) };
}

/* False if its steps must wait. */
static bool estimate_group(const struct list *groups, size_t place, struct batch_estimate *out)
{
    const struct group *group = groups->items[place];
    *out = (struct batch_estimate){ .name = group->name.text, .steps = group->waiting };
    double launches = 0, untimed = 0, borrowed_doubt = 0, blind_doubt = 0;
    double growth = growth_in(group);
    struct margin margin = { 0 };
    for (size_t i = 0; i < group->cells.count; i++) {
        const struct cell *cell = group->cells.items[i];
        if (!cell->waiting)
            continue;
        double waiting = (double)cell->waiting;
        const struct cell *near =
            cell->timed || cell->is_replay ? NULL : nearest_timed(groups, place, cell);
        struct guess guess = cell->timed ? own_guess(cell)
                             : near      ? scaled_guess(cell, near)
                                         : borrowed_guess(cell, growth);
        launches += waiting;
        if (isnan(guess.mean)) {
            untimed += cell->is_replay ? INFINITY : waiting;
            continue;
        }
        bool is_of_layers = cell->waiting > MOST_OUTSIDE_LAYERS * group->waiting;
        if (!cell->is_replay && !is_of_layers && group->kind.phase == PHASE_DECODE)
            guess = without_waits(cell, guess);
        out->nanoseconds += waiting * guess.mean;
        double systematic = guess.doubt + margin_of_launch(cell->is_replay, guess.mean);
        margin_add(&margin, (struct margin){ guess.variance, systematic }, waiting);
        borrowed_doubt += waiting * guess.doubt;
        if (!near && !cell->is_replay && is_of_layers)
            blind_doubt += waiting * guess.doubt;
    }
    out->margin_ns = margin_ns(margin);
    return untimed <= MOST_UNTIMED * launches &&
           borrowed_doubt <= MOST_BORROWED_DOUBT * out->nanoseconds &&
           blind_doubt <= MOST_BLIND_DOUBT * out->nanoseconds;
}

static bool awaits_timing(const struct group *group, uint64_t load_place)
{
    bool any = false;
    for (size_t i = 0; i < group->cells.count && !any; i++) {
        const struct cell *cell = group->cells.items[i];
        any = cell->waiting && is_outdated(cell, load_place);
    }
    return any && clock_monotonic_ns() - group->waiting_since_ns < PATIENCE_NS;
}

void batch_estimates_take(struct batch_estimates *estimates, uint64_t added_until, bool rests,
                          void (*take)(void *context, const struct batch_estimate *estimate),
                          void *context)
{
    place_timings(estimates, added_until);
    for (size_t i = 0; i < estimates->groups.count; i++) {
        struct group *group = estimates->groups.items[i];
        struct batch_estimate estimate;
        if (!group->waiting || group->lacks_cells ||
            (!rests && awaits_timing(group, estimates->load_place)) ||
            !estimate_group(&estimates->groups, i, &estimate))
            continue;
        take(context, &estimate);
        group->waiting = 0;
        for (size_t j = 0; j < group->cells.count; j++) {
            struct cell *cell = group->cells.items[j];
            cell->waiting = cell->waiting_tokens = 0;
        }
    }
}

static void leave_to_list(void *cell)
{
    (void)cell;
}

void batch_estimates_clear(struct batch_estimates *estimates)
{
    for (size_t i = 0; i < estimates->groups.count; i++) {
        struct group *group = estimates->groups.items[i];
        tdestroy(group->cells_by_row, leave_to_list);
        list_free_all(&group->cells);
    }
    table_clear(&estimates->groups_by_name);
    list_free_all(&estimates->groups);
    list_free_all(&estimates->timings);
    free(estimates->steps);
    *estimates = (struct batch_estimates){ 0 };
}
