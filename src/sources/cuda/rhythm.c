#include "sources/cuda/rhythm.h"

#include "base/clock.h"
#include "base/macros.h"

#include <math.h>
#include <stdlib.h>

#define FEWEST_STEPS 5
#define STRIDE_LIMIT 16
/* A key's stride and length are judged by this many of its latest launches. */
#define LATEST 256
/* Shares of a step's launches: by how much two of one unit may differ, and two strides. */
#define SAME_LENGTH 0.125
#define SAME_DISTANCE 0.1
/* Shares of the best candidate's work: the least for any other, and for an unbroken one. */
#define SAME_PHASE 0.5
#define UNBROKEN 0.85
/* Of all work. Start-up may be long, but a loop that is so small a part is not the program. */
#define LEAST_SHARE 0.1
/* Up to so many passes make one step, as in gradient accumulation; or so many short layers. */
#define FEW_PASSES 8
#define MANY_LAYERS 128
#define LAYER_NS (2 * NS_PER_MS)
#define INNER_LOOP_NS (100 * NS_PER_US)
#define KEYS_BESIDE_LAYERS 3
#define MANY_KEYS 8
/* Of a step's launches, by the passes that it is said to consist of. */
#define FILLED 0.7
/* Warm-up ends with this many steps in a row that take about what the latest ones take. */
#define SETTLED_STEPS 5
#define SETTLED_WITHIN 0.15
/* If over this share of the steps are slower, that is the run's pace, unless they are far slower.
 */
#define LONGEST_SETTLING 0.2
#define FAR_SLOWER 4
/* A host does not stay ahead of a GPU whose work takes less than this share of the steps. */
#define GPU_BOUND 0.85

struct candidate {
    uint32_t key;
    uint32_t stride;
    uint32_t length;
    const uint32_t *places; /* Of its beats. */
    size_t count;
    uint64_t work_ns;
    int64_t purity; /* Ordinary steps, less the others. */
};

/* Candidates of one length. */
struct unit {
    const struct candidate *marker;
    size_t keys;
    size_t optimizers;
};

static bool is_near(double value, double other, double share)
{
    return fabs(value - other) <= share * fmin(value, other);
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The fewest launches after which the distances between them repeat; 0 if they do not. */
static uint32_t find_stride(const uint32_t *places, size_t count)
{
    for (uint32_t stride = 1; stride <= STRIDE_LIMIT && count > (size_t)FEWEST_STEPS * stride;
         stride++) {
        uint64_t repeated = 0, all = 0;
        for (size_t i = 1; i + stride < count; i++) {
            uint32_t distance = places[i] - places[i - 1];
            uint32_t later = places[i + stride] - places[i + stride - 1];
            all += distance;
            repeated += is_near(distance, later, SAME_DISTANCE) ? distance : 0;
        }
        if (repeated > all / 2)
            return stride;
    }
    return 0;
}

static size_t step_count(const struct candidate *candidate)
{
    return (candidate->count - 1) / candidate->stride;
}

/* Step n lies between boundaries n and n + 1. The last launch is a boundary. */
static uint32_t boundary(const struct candidate *candidate, size_t n)
{
    return candidate->places[(candidate->count - 1) % candidate->stride + n * candidate->stride];
}

static bool is_ordinary(const struct candidate *candidate, size_t step)
{
    return is_near(boundary(candidate, step + 1) - boundary(candidate, step), candidate->length,
                   SAME_LENGTH);
}

static uint64_t duration(const struct beat *beats, const struct candidate *candidate, size_t step)
{
    return beats[boundary(candidate, step + 1)].at_ns - beats[boundary(candidate, step)].at_ns;
}

static bool measure(const struct rhythm_question *question, struct candidate *candidate)
{
    size_t latest = MIN(candidate->count, LATEST);
    if (question->only_named)
        candidate->stride = question->keys[candidate->key].is_named && candidate->count > 2;
    else
        candidate->stride = find_stride(candidate->places + candidate->count - latest, latest);
    if (!candidate->stride)
        return false;
    uint64_t lengths[LATEST];
    size_t steps = step_count(candidate), known = MIN(steps, LATEST);
    for (size_t i = 0; i < known; i++)
        lengths[i] = boundary(candidate, steps - i) - boundary(candidate, steps - i - 1);
    qsort(lengths, known, sizeof(*lengths), compare_numbers);
    candidate->length = (uint32_t)lengths[known / 2];

    size_t ordinary = 0;
    for (size_t i = 0; i < steps; i++) {
        if (!question->only_named && !is_ordinary(candidate, i))
            continue;
        ordinary++;
        candidate->work_ns += question->beats[boundary(candidate, i + 1)].work_ns -
                              question->beats[boundary(candidate, i)].work_ns;
    }
    candidate->purity = 2 * (int64_t)ordinary - (int64_t)steps;
    return question->only_named || (ordinary >= FEWEST_STEPS && candidate->purity > 0);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->length != b->length ? (a->length > b->length) - (a->length < b->length)
                                  : (a->key > b->key) - (a->key < b->key);
}

/* One that evaluation or warm-up also launches would count their passes as steps. */
static bool marks_better(const struct rhythm_question *question, const struct candidate *one,
                         const struct candidate *other)
{
    if (one->key == question->favourite || other->key == question->favourite)
        return one->key == question->favourite;
    if (question->keys[one->key].is_optimizer != question->keys[other->key].is_optimizer)
        return question->keys[one->key].is_optimizer;
    if (one->stride != other->stride)
        return one->stride < other->stride;
    int64_t flaws = (int64_t)step_count(one) - one->purity;
    int64_t other_flaws = (int64_t)step_count(other) - other->purity;
    if (flaws != other_flaws)
        return flaws < other_flaws;
    return one->purity != other->purity ? one->purity > other->purity
                                        : one->places[0] < other->places[0];
}

/* Takes the next unit from the sorted candidates. Its marker is NULL if none is left. */
static struct unit next_unit(const struct rhythm_question *question, const struct candidate **next,
                             const struct candidate *end, uint64_t most_ns)
{
    struct unit unit = { 0 };
    for (uint32_t length = 0; *next < end; (*next)++) {
        const struct candidate *candidate = *next;
        if ((double)candidate->work_ns < SAME_PHASE * (double)most_ns)
            continue;
        length = length ? length : candidate->length;
        if (!is_near(candidate->length, length, SAME_LENGTH))
            break;
        unit.keys++;
        unit.optimizers += question->keys[candidate->key].is_optimizer;
        if (!unit.marker || marks_better(question, candidate, unit.marker))
            unit.marker = candidate;
    }
    return unit;
}

/* Whether the longer unit is the step, and not something that is done now and then. */
static bool is_part_of(const struct beat *beats, const struct unit *shorter,
                       const struct unit *longer, uint64_t most_ns)
{
    if (shorter->optimizers || longer->optimizers)
        return longer->optimizers > shorter->optimizers;
    const struct candidate *marker = shorter->marker;
    double ratio = (double)longer->marker->length / marker->length;
    size_t steps = step_count(marker);
    uint64_t pass_ns = MIN(duration(beats, marker, steps - 1), duration(beats, marker, steps - 2));
    bool has_own_work = longer->keys >= MIN(marker->length + 1, KEYS_BESIDE_LAYERS);
    return ratio < FEW_PASSES + 1 || longer->keys >= MAX(2 * shorter->keys, MANY_KEYS) ||
           (double)marker->work_ns < UNBROKEN * (double)most_ns ||
           (ratio <= MANY_LAYERS && pass_ns < (has_own_work ? LAYER_NS : INNER_LOOP_NS));
}

/* The first of `needed` ordinary steps in a row whose times lie between the two, from `first` on.
 */
static size_t first_within(const struct rhythm_question *question, const struct candidate *marker,
                           size_t first, size_t needed, const double bounds_ns[2])
{
    for (size_t i = first; i < step_count(marker) && i - first < needed; i++) {
        double ns = (double)duration(question->beats, marker, i);
        if ((!question->only_named && !is_ordinary(marker, i)) || ns < bounds_ns[0] ||
            ns > bounds_ns[1])
            first = i + 1;
    }
    return first;
}

static size_t first_settled(const struct rhythm_question *question, const struct candidate *marker,
                            size_t needed, double lowest_ns, double long_ns)
{
    size_t first =
        first_within(question, marker, 0, needed, (double[]){ lowest_ns, FAR_SLOWER * long_ns });
    size_t settled = first_within(question, marker, first, needed,
                                  (double[]){ lowest_ns, (1 + SETTLED_WITHIN) * long_ns });
    double most = fmax(SETTLED_STEPS, LONGEST_SETTLING * (double)step_count(marker));
    return (double)(settled - first) <= most ? settled : first;
}

static double mean_from(const struct beat *beats, const struct candidate *marker, size_t first)
{
    size_t steps = step_count(marker);
    uint64_t ns = beats[boundary(marker, steps)].at_ns - beats[boundary(marker, first)].at_ns;
    return (double)ns / (double)(steps - first);
}

/* Light mode's work comes in tallies, so it is taken from one to another. NaN if unknown. */
static double step_work_from(const struct rhythm_question *question, const struct candidate *marker,
                             size_t first)
{
    const struct beat *beats = question->beats;
    size_t from = 0, until = 0;
    for (size_t i = first + 1; i <= step_count(marker); i++) {
        const struct beat *beat = &beats[boundary(marker, i)];
        if (beat->at_ns <= question->timed_from_ns ||
            beat->work_ns == beats[boundary(marker, i - 1)].work_ns)
            continue;
        from = from ? from : i;
        until = i;
    }
    uint64_t ns = beats[boundary(marker, until)].work_ns - beats[boundary(marker, from)].work_ns;
    return until - from >= FEWEST_STEPS ? (double)ns / (double)(until - from) : NAN;
}

static void find_steady_part(const struct rhythm_question *question, const struct candidate *marker,
                             struct rhythm *rhythm)
{
    uint64_t latest[LATEST];
    size_t steps = step_count(marker), known = MIN(LATEST, steps / (steps < 40 ? 2 : 4));
    for (size_t i = 0; i < known; i++)
        latest[i] = duration(question->beats, marker, steps - 1 - i);
    qsort(latest, known, sizeof(*latest), compare_numbers);
    rhythm->median_ns = latest[known / 2];
    rhythm->long_ns = latest[(known - 1) * 9 / 10];
    uint64_t short_ns = question->has_host_times ? latest[known / 10] : 0;

    double lowest_ns = (1 - SETTLED_WITHIN) * (double)short_ns, long_ns = (double)rhythm->long_ns;
    size_t needed = MIN(SETTLED_STEPS, known);
    size_t first = MIN(first_settled(question, marker, needed, lowest_ns, long_ns), steps - known);
    size_t early = MIN(first_settled(question, marker, needed, 0, long_ns), steps - known);
    /* Fast steps at the start are real if the GPU has since made up for the host's lead. */
    double work_ns = early < first ? step_work_from(question, marker, first) : NAN;
    if (work_ns < GPU_BOUND * mean_from(question->beats, marker, first) &&
        work_ns < mean_from(question->beats, marker, early))
        first = early;
    rhythm->from_ns = question->beats[boundary(marker, first)].at_ns;
}

/* 1 unless they fill the step. */
static uint32_t repeats_of(const struct candidate *part, const struct candidate *whole)
{
    double repeats = round((double)step_count(part) / (double)step_count(whole));
    double filled = repeats * part->length / whole->length;
    return repeats > 1 && filled > FILLED && filled <= 1 ? (uint32_t)repeats : 1;
}

static bool choose(const struct rhythm_question *question, struct candidate *candidates,
                   size_t count, struct rhythm *out)
{
    uint64_t most_ns = 0;
    for (size_t i = 0; i < count; i++)
        most_ns = MAX(most_ns, candidates[i].work_ns);
    uint64_t all_ns = question->beats[question->count - 1].work_ns;
    if (!count || (!question->only_named && (double)most_ns < LEAST_SHARE * (double)all_ns))
        return false;
    qsort(candidates, count, sizeof(*candidates), compare_lengths);

    const struct candidate *next = candidates, *end = candidates + count;
    struct unit chosen = { 0 }, part = { 0 }, unit;
    while ((unit = next_unit(question, &next, end, most_ns)).marker) {
        if (chosen.marker && !question->only_named &&
            !is_part_of(question->beats, &chosen, &unit, most_ns))
            continue;
        part = chosen;
        chosen = unit;
    }
    const struct candidate *marker = chosen.marker;
    if (!marker)
        return false;
    *out = (struct rhythm){
        .key = marker->key,
        .stride = marker->stride,
        .length = marker->length,
        .repeats =
            part.marker && 2 * part.keys >= chosen.keys ? repeats_of(part.marker, marker) : 1,
        .work_ns = marker->work_ns,
    };
    find_steady_part(question, marker, out);
    return true;
}

bool rhythm_find(const struct rhythm_question *question, struct rhythm *out)
{
    if (!question->count)
        return false;
    struct candidate *candidates = calloc(question->key_count, sizeof(*candidates));
    uint32_t *places = calloc(question->count, sizeof(*places));
    bool found = candidates && places;
    if (found) {
        for (size_t i = 0; i < question->count; i++)
            candidates[question->beats[i].key].count++;
        for (size_t key = 0, used = 0; key < question->key_count; key++) {
            size_t count = candidates[key].count;
            candidates[key] = (struct candidate){ .key = (uint32_t)key, .places = places + used };
            used += count;
        }
        for (size_t i = 0; i < question->count; i++) {
            struct candidate *candidate = &candidates[question->beats[i].key];
            places[(size_t)(candidate->places - places) + candidate->count++] = (uint32_t)i;
        }
        size_t kept = 0;
        for (size_t key = 0; key < question->key_count; key++)
            if (measure(question, &candidates[key]))
                candidates[kept++] = candidates[key];
        found = choose(question, candidates, kept, out);
    }
    free(places);
    free(candidates);
    return found;
}
