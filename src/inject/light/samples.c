#include "inject/light/samples.h"

#include "base/clock.h"
#include "inject/account/threads.h"
#include "inject/context/collectives.h"
#include "inject/context/ranges.h"
#include "inject/core/status.h"
#include "inject/light/calibration.h"
#include "inject/light/marks.h"
#include "inject/light/range_times.h"
#include "inject/light/stack_samples.h"
#include "inject/light/state.h"
#include "ledger/tape.h"

#include <errno.h>
#include <stdlib.h>

/* What our two kernels take of the GPU's time. */
#define GPU_COST_NS 3000
/* A launch that takes the host longer is waiting for room in the queue, as the next would have. */
#define HOST_COST_LIMIT_NS 100000
#define SLOT_TRIES 8
#define TIMEOUTS_BEFORE_UNGATED 2
#define TIMEOUTS_BEFORE_REST 32
#define REST_NS (10 * NS_PER_S)

/* A slot's words. */
enum {
    TICKET,
    OPENED,
    CLOSED,
    WORDS_PER_SLOT = SAMPLE_WORDS / SAMPLE_SLOTS,
};

struct sample {
    _Atomic bool pending;
    _Atomic bool spoiled; /* Other work may lie between its stamps. */
    bool gated;
    bool is_busy_time;
    unsigned long long context_id;
    struct stratum *stratum; /* NULL for a calibration. */
    uint64_t launches;       /* That it stands for. */
    uint64_t longest_ns;
    const struct path *range;
    double range_charged_ns;
    uint64_t tape_place;
    struct stack_share *stack_share; /* Or NULL. */
    uint32_t collective;             /* A ticket. */
    uint32_t stream;
    uint32_t device;
    uint64_t released_ns; /* Unix time. */
};

struct slots {
    struct context *context;
    _Atomic uint32_t next;
    struct calibration calibration;
    struct sample samples[SAMPLE_SLOTS];
};

static struct slots *_Atomic slots_by_context[CONTEXT_LIMIT];
static _Atomic uint64_t sampled_ns[LEDGER_DEVICES];
static _Atomic uint64_t resting_until_ns;

/* One sample is taken at a time. */
static struct {
    _Atomic(CUstream) stream;
    struct sample *_Atomic sample;
} latest;

static _Atomic uint64_t *words_of(const struct slots *slots, const struct sample *sample)
{
    return &slots->context->stamps.words[(sample - slots->samples) * WORDS_PER_SLOT];
}

static struct slots *slots_of(struct context *context)
{
    struct slots *slots = slots_by_context[context->index];
    if (!slots && (slots = calloc(1, sizeof(*slots)))) {
        slots->context = context;
        slots_by_context[context->index] = slots;
    }
    return slots;
}

/* Launches the first kernel. Returns NULL if it did not. */
static struct sample *open_sample(struct slots *slots, CUstream stream, bool gated)
{
    struct sample *sample = NULL;
    for (int i = 0; i < SLOT_TRIES && (!sample || sample->pending); i++)
        sample = &slots->samples[slots->next++ % SAMPLE_SLOTS];
    if (sample->pending)
        return NULL;
    sample->spoiled = false;
    sample->gated = gated;
    sample->stratum = NULL;
    sample->context_id = slots->context->id;
    sample->device = (uint32_t)slots->context->device;
    latest.stream = stream;
    latest.sample = sample;

    const struct stamps *stamps = &slots->context->stamps;
    _Atomic uint64_t *words = words_of(slots, sample);
    uint32_t first = (uint32_t)(words - stamps->words);
    words[OPENED] = words[CLOSED] = 0;
    CUresult result = gated ? stamps_launch_gate(stamps, stream, first, words[TICKET] + 1)
                            : stamps_launch_stamp(stamps, stream, first + OPENED);
    return result ? NULL : sample;
}

/* Returns false if the gate has already given up. */
static bool close_sample(struct slots *slots, struct sample *sample, CUstream stream)
{
    const struct stamps *stamps = &slots->context->stamps;
    _Atomic uint64_t *words = words_of(slots, sample);
    if (stamps_launch_stamp(stamps, stream, (uint32_t)(words - stamps->words) + CLOSED))
        words[CLOSED] = STAMP_VOID;
    sample->released_ns = clock_unix_ns();
    words[TICKET]++;
    return words[OPENED] != STAMP_VOID;
}

static uint64_t cost_of(uint64_t host_ns, bool held)
{
    return GPU_COST_NS + MIN(host_ns, HOST_COST_LIMIT_NS) + (held ? 0 : GATE_LIMIT_NS);
}

static void calibrate(struct slots *slots, CUstream stream, enum expense expense)
{
    uint64_t began_ns = clock_monotonic_ns();
    struct sample *sample = open_sample(slots, stream, true);
    if (!sample)
        return;
    sample->spoiled |= stamps_launch_empty(&slots->context->stamps, stream) != CUDA_SUCCESS;
    bool held = close_sample(slots, sample, stream);
    budget_spend(expense, cost_of(clock_monotonic_ns() - began_ns, held));
    sample->pending = true;
}

static double count(const struct work *work, const struct path *range)
{
    struct stratum *stratum = work->stratum;
    if (work->bytes)
        atomic_fetch_add_explicit(&stratum->counter->bytes, work->bytes, memory_order_relaxed);
    uint64_t before = atomic_fetch_add_explicit(&stratum->counter->count, 1, memory_order_relaxed);
    if (work->is_busy_time)
        threads_note_launch(stratum->counter);
    if (work->is_busy_time && (!before || stratum->is_watched))
        marks_add(stratum, before + 1);
    if (stratum->lacks_name)
        ledger_writer_add_loss(ledger, LEDGER_LOSS_NAME, 1);
    return range ? range_times_count(range, stratum) : 0;
}

/* Returns its place, or LEDGER_NO_PLACE. */
static uint64_t put_on_tape(const struct work *work)
{
    struct ledger_memory *taped = light.shortcut->taped;
    return taped && work->is_busy_time ? tape_add(taped, work->stratum->counter, work->extent)
                                       : LEDGER_NO_PLACE;
}

void samples_count(const struct work *work)
{
    put_on_tape(work);
    count(work, light.has_ranges ? ranges_innermost() : NULL);
    if (stratum_stack_is_due(work->stratum))
        stack_samples_try(work);
}

/* Returns false, having forwarded nothing, if it cannot be timed now. `host_ns` is spent already.
 */
static bool forward_timed(const struct work *work, enum expense expense, uint64_t host_ns,
                          int *result)
{
    struct slots *slots = slots_of(work->context);
    if (!slots)
        return false;
    for (int i = calibration_wanted(&slots->calibration); i > 0; i--)
        calibrate(slots, work->stream, expense);
    bool gated =
        work->timing == TIMING_GATED || (work->timing == TIMING_GATED_IF_QUICK &&
                                         work->stratum->timeouts < TIMEOUTS_BEFORE_UNGATED);
    const struct path *range = ranges_innermost(); /* It can take too long for the gate. */
    uint64_t began_ns = clock_monotonic_ns();
    struct sample *sample = open_sample(slots, work->stream, gated);
    if (!sample)
        return false;
    host_ns += clock_monotonic_ns() - began_ns;
    *result = call_forward(work->timed_call ? work->timed_call : work->call);

    int saved_errno = errno;
    began_ns = clock_monotonic_ns();
    sample->stratum = work->stratum;
    sample->longest_ns = work->longest_ns;
    sample->collective = collectives_current();
    sample->is_busy_time = work->is_busy_time;
    sample->range = range;
    sample->tape_place = *result == CUDA_SUCCESS ? put_on_tape(work) : LEDGER_NO_PLACE;
    if (*result == CUDA_SUCCESS)
        sample->range_charged_ns = count(work, sample->range);
    else
        sample->spoiled = true;
    unsigned long long stream = 0;
    driver.cuStreamGetId(work->stream, &stream);
    sample->stream = (uint32_t)stream;
    bool held = close_sample(slots, sample, work->stream);
    sample->launches = stratum_note_attempt(
        work->stratum, expense, cost_of(host_ns + clock_monotonic_ns() - began_ns, held));
    /* Only now, so that the gate does not wait for it. */
    sample->stack_share = *result == CUDA_SUCCESS ? stack_samples_after_timing(work) : NULL;
    sample->pending = true;
    errno = saved_errno;
    return true;
}

SELDOM static bool try_timing(const struct work *work, uint64_t turn, int *result)
{
    enum expense expense;
    bool timed = false;
    uint64_t began_ns = clock_monotonic_ns();
    if (work->timing != TIMING_NONE && turn % 2 == 0 && stratum_afford(work->stratum, &expense) &&
        began_ns >= resting_until_ns && contexts_can_stamp(work->context, work->stream) &&
        atomic_compare_exchange_strong(&light.shortcut->turn, &turn, turn + 1)) {
        timed = forward_timed(work, expense, clock_monotonic_ns() - began_ns, result);
        light.shortcut->turn++;
    }
    if (!timed)
        stratum_postpone(work->stratum);
    return timed;
}

void samples_note_overlap(void *stream)
{
    if (latest.stream == stream && stream != CU_STREAM_PER_THREAD && latest.sample)
        latest.sample->spoiled = true;
}

HOT int samples_forward(const struct work *work)
{
    int result;
    uint64_t turn = light.shortcut->turn;
    if (stratum_is_due(work->stratum) && try_timing(work, turn, &result))
        return result;
    if ((result = call_forward(work->call)) == CUDA_SUCCESS)
        samples_count(work);
    if (turn % 2 || turn != light.shortcut->turn)
        samples_note_overlap(work->stream);
    return result;
}

static void note_gate(const struct sample *sample, bool timed_out)
{
    static unsigned streak;
    if (sample->stratum && sample->gated)
        sample->stratum->timeouts = timed_out ? sample->stratum->timeouts + 1 : 0;
    if (sample->gated)
        streak = timed_out ? streak + 1 : 0;
    if (streak < TIMEOUTS_BEFORE_REST)
        return;
    streak = TIMEOUTS_BEFORE_REST / 2;
    resting_until_ns = clock_monotonic_ns() + REST_NS;
    status_notice("work is counted but not timed while each launch waits for the GPU, as it does "
                  "under CUDA_LAUNCH_BLOCKING=1. Unset that if it is set, or run without --light.");
}

static void add_timing(const struct slots *slots, const struct sample *sample, uint64_t opened,
                       uint64_t reading_ns)
{
    uint32_t device = sample->device;
    double nanoseconds = stamps_duration(reading_ns, slots->calibration.empty_reading_ns);
    uint64_t launches = stratum_add_timing(sample->stratum, sample->launches, nanoseconds);
    if (sample->stack_share)
        stack_times_add_timing(sample->stack_share, launches, nanoseconds);
    if (sample->range)
        range_times_correct(sample->range, nanoseconds - sample->range_charged_ns, launches);
    if (sample->collective) {
        ledger_writer_lock(ledger);
        collectives_add_time(sample->collective, (uint64_t)nanoseconds);
        ledger_writer_unlock(ledger);
    }
    if (sample->is_busy_time && device < LEDGER_DEVICES)
        sampled_ns[device] += (uint64_t)(nanoseconds * (double)launches);
    struct ledger_event event = { .start_ns = calibration_unix_ns(&slots->calibration, opened),
                                  .nanoseconds = (uint64_t)nanoseconds,
                                  .row = sample->stratum->row,
                                  .lane = sample->stream,
                                  .device = device,
                                  .is_taped = sample->tape_place != LEDGER_NO_PLACE,
                                  .extent = sample->tape_place % (1 << LEDGER_EXTENT_BITS),
                                  .is_sample = true };
    struct ledger_event lag = {
        .start_ns = sample->released_ns,
        .nanoseconds = event.start_ns - MIN(event.start_ns, sample->released_ns),
        .row = event.row,
        .is_mark = true,
        .is_sample = true,
    };
    ledger_writer_add_events(ledger, (struct ledger_event[]){ event, lag },
                             sample->is_busy_time ? 2 : 1);
}

/* Returns false if it is not done yet. */
static bool collect(struct slots *slots, const struct sample *sample)
{
    _Atomic uint64_t *words = words_of(slots, sample);
    uint64_t closed = words[CLOSED], opened = words[OPENED];
    if (!closed)
        return sample->context_id != slots->context->id;
    note_gate(sample, opened == STAMP_VOID);
    bool valid = !sample->spoiled && opened && opened <= closed && closed != STAMP_VOID;
    if (valid && sample->gated)
        calibration_add_clocks(&slots->calibration, sample->released_ns, opened);
    if (!sample->stratum)
        calibration_add(&slots->calibration, valid, closed - opened);
    else if (valid && slots->calibration.has_reading &&
             (!sample->longest_ns || closed - opened <= sample->longest_ns))
        add_timing(slots, sample, opened, closed - opened);
    else
        stratum_add_failure(sample->stratum, sample->launches);
    return true;
}

void samples_collect(void)
{
    for (size_t i = 0; i < CONTEXT_LIMIT; i++) {
        struct slots *slots = slots_by_context[i];
        /* Oldest first, so that a stratum's mean ends on its latest timings. */
        for (uint32_t j = 0, oldest = slots ? slots->next : 0; slots && j < SAMPLE_SLOTS; j++) {
            struct sample *sample = &slots->samples[(oldest + j) % SAMPLE_SLOTS];
            if (sample->pending && collect(slots, sample))
                sample->pending = false;
        }
    }
}

void samples_describe(struct ledger_status *status)
{
    for (size_t i = 0; i < LEDGER_DEVICES; i++)
        status->sampled_ns[i] = sampled_ns[i];
}
