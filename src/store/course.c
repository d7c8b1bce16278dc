#include "store/course.h"

#include "base/clock.h"
#include "base/macros.h"
#include "store/family.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* GPU times come about once a second, so a shorter stretch would be mostly jitter. */
#define FIRST_LENGTH_NS (5 * NS_PER_S)
/* Steps that lasted less in all were a wrong guess, if a recount gives so many times their mean. */
#define LONGEST_GUESS_NS (30.0 * NS_PER_S)
#define OTHER_UNIT 1.5

const char *trend_name(enum trend trend)
{
    static const char *const names[TREND_COUNT] = {
        [TREND_STEP] = "step_ns",          [TREND_BUSY] = "busy_share",
        [TREND_MEMORY] = "memory_bytes",   [TREND_POWER] = "power_watts",
        [TREND_CLOCK] = "clock_megahertz",
    };
    return names[trend];
}

double stretch_mean(const struct stretch *stretch, enum trend trend)
{
    if (!(stretch->weights[trend] > 0))
        return NAN;
    double mean = stretch->sums[trend] / stretch->weights[trend];
    return trend == TREND_BUSY ? round(fmin(mean, 1) * 1000) / 1000 : round(mean);
}

int course_add(struct course *course, const struct stretch *stretch)
{
    if (course->stretches.count == COURSE_STRETCHES)
        return -E2BIG;
    return list_add_copy(&course->stretches, stretch, sizeof(*stretch)) ? 0 : -ENOMEM;
}

static void merge(struct stretch *stretch, const struct stretch *next)
{
    stretch->until_ns = next->until_ns;
    for (enum trend trend = 0; trend < TREND_COUNT; trend++) {
        stretch->sums[trend] += next->sums[trend];
        stretch->weights[trend] += next->weights[trend];
    }
}

static void merge_neighbours(struct course *course)
{
    for (size_t i = 0; i + 1 < course->stretches.count; i++) {
        struct stretch *next = list_remove_at(&course->stretches, i + 1);
        merge(course->stretches.items[i], next);
        free(next);
    }
    course->merges++;
}

static void set(struct stretch *stretch, enum trend trend, double sum, double weight)
{
    if (sum >= 0 && weight > 0) {
        stretch->sums[trend] = sum;
        stretch->weights[trend] = weight;
    }
}

/* Loading and autotuning repeat too, and pass for steps until the real ones come. */
static void forget_guessed_steps(struct course *course, double mean_ns, uint64_t now_ns)
{
    double change = mean_ns * course->steps / course->steps_ns;
    if (fmax(change, 1 / change) < OTHER_UNIT)
        return;
    for (size_t i = 0; course->steps_ns < LONGEST_GUESS_NS && i < course->stretches.count; i++) {
        struct stretch *stretch = course->stretches.items[i];
        if (stretch->until_ns > course->unit_from_ns)
            stretch->sums[TREND_STEP] = stretch->weights[TREND_STEP] = 0;
    }
    course->unit_from_ns = now_ns;
}

static void set_steps(struct course *course, const struct series_set *metrics,
                      struct stretch *stretch)
{
    double steps = 0, ns = 0, revisions = 0;
    for (size_t i = 0; i < metrics->all.count; i++) {
        const struct series *series = metrics->all.items[i];
        revisions += series_is(series, M_cuda_step_revisions) ? (double)series->number : 0;
        if (!series_is(series, M_cuda_steps_nanoseconds))
            continue;
        for (size_t j = 0; j < series->profile.frames.count; j++) {
            const struct frame *frame = series->profile.frames.items[j];
            steps += (double)frame->samples;
            ns += (double)frame->value;
        }
    }
    if (revisions != course->revisions && course->steps > 0) {
        forget_guessed_steps(course, ns / steps, stretch->from_ns);
        course->steps = course->steps_ns = 0;
    }
    set(stretch, TREND_STEP, ns - course->steps_ns, steps - course->steps);
    course->steps = steps;
    course->steps_ns = ns;
    course->revisions = revisions;
}

static struct stretch take_sample(struct course *course, const struct series_set *metrics,
                                  uint64_t from_ns, uint64_t now_ns)
{
    struct stretch stretch = { .from_ns = from_ns, .until_ns = now_ns };
    struct family memory = family_of(metrics, M_gpu_memory_used_bytes);
    struct family busy = family_of(metrics, M_cuda_device_busy_nanoseconds);
    double gpus = memory.mean > 0 ? memory.sum / memory.mean : busy.sum / busy.mean;
    set_steps(course, metrics, &stretch);
    set(&stretch, TREND_BUSY, busy.sum - course->busy_ns, (double)(now_ns - from_ns) * gpus);
    course->busy_ns = isnan(busy.sum) ? 0 : busy.sum;
    set(&stretch, TREND_MEMORY, memory.mean, 1);
    set(&stretch, TREND_POWER, family_of(metrics, M_gpu_power_usage_watts).mean, 1);
    set(&stretch, TREND_CLOCK, family_of(metrics, M_gpu_clock_sm_megahertz).mean, 1);
    return stretch;
}

void course_sample(struct course *course, const struct series_set *metrics, uint64_t start_ns,
                   uint64_t now_ns)
{
    if (course->stretches.count == COURSE_STRETCHES)
        merge_neighbours(course);
    size_t count = course->stretches.count;
    struct stretch *latest = count ? course->stretches.items[count - 1] : NULL;
    uint64_t from_ns = latest ? latest->until_ns : start_ns;
    struct stretch stretch = take_sample(course, metrics, from_ns, MAX(from_ns, now_ns));
    if (latest && (latest->until_ns - latest->from_ns) >> course->merges < FIRST_LENGTH_NS)
        merge(latest, &stretch);
    else
        course_add(course, &stretch);
}

int course_add_since(struct course *course, const struct course *source, uint64_t from_ns)
{
    int err = 0;
    for (size_t i = 0; !err && i < source->stretches.count; i++) {
        const struct stretch *stretch = source->stretches.items[i];
        if (stretch->from_ns / 2 + stretch->until_ns / 2 > from_ns)
            err = course_add(course, stretch);
    }
    return err;
}

void course_clear(struct course *course)
{
    list_free_all(&course->stretches);
    *course = (struct course){ 0 };
}
