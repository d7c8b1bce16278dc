#include "sources/cuda/batches.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Beyond this many, the older half is settled early. */
#define WAITING_LIMIT 131072
#define LONGEST_NS (3600 * NS_PER_S) /* Only a damaged ledger gives more. */
#define QUIET_NS (50 * NS_PER_MS)
/* After so long without launches, the next ones are taken for another load. */
#define BETWEEN_LOADS_NS NS_PER_S

static struct frame *frame_of(struct batches *batches, enum metric metric, const char *engine,
                              const char *name)
{
    struct tags tags = { 0 };
    tags_set_all(&tags, batches->tags);
    tags_set(&tags, TAG_ENGINE, engine);
    struct series *series = series_of(&batches->store->metrics, metric, &tags);
    tags_clear(&tags);
    return series ? profile_frame(&series->profile, name) : NULL;
}

static void add_to(struct frame *frame, const struct frame *more)
{
    if (frame)
        frame_add(frame, more);
}

/* Returns the frame of its time, or NULL. */
static struct frame *count_batch(struct batches *batches, const struct batch *batch)
{
    struct batch_name name = batch_kind_name(batch->kind);
    if (batch->tokens)
        add_to(frame_of(batches, M_engine_batch_tokens, batch->engine, name.text),
               &(struct frame){ .value = batch->tokens, .samples = 1 });
    struct frame *frame = frame_of(batches, M_engine_batches_nanoseconds, batch->engine, name.text);
    add_to(frame, &(struct frame){ .samples = 1 });
    return frame;
}

static void add_traced_batch(void *context, const struct batch *batch)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < batch->launch_count; i++)
        ns = MIN(ns + batch->launches[i].nanoseconds, LONGEST_NS);
    struct frame *frame = count_batch(context, batch);
    add_to(frame, &(struct frame){ .value = ns, .shortest = ns, .longest = ns });
    if (frame)
        distribution_add(&frame->durations, ns, 1);
}

static void add_counted_batch(void *context, const struct batch *batch)
{
    struct batches *batches = context;
    add_to(count_batch(batches, batch), &(struct frame){ .counted = 1 });
    batch_estimates_add_step(&batches->estimates, batch);
    batch_split_add_step(&batches->split, batch);
}

static void add_estimate(void *context, const struct batch_estimate *estimate)
{
    struct batches *batches = context;
    const char *engine = batches->counted.engine;
    double most_ns = fmin((double)estimate->steps * LONGEST_NS, 0x1p62);
    add_to(frame_of(batches, M_engine_batches_nanoseconds, engine, estimate->name),
           &(struct frame){ .value = (uint64_t)MIN(estimate->nanoseconds, most_ns),
                            .estimated = estimate->steps });
    add_to(frame_of(batches, M_engine_batch_margin_nanoseconds, engine, estimate->name),
           &(struct frame){ .value = (uint64_t)MIN(estimate->margin_ns, most_ns),
                            .samples = estimate->steps });
}

static void add_skip(void *context, const char *reason)
{
    struct batches *batches = context;
    store_add_tagged(batches->store, M_engine_batches_skipped, batches->tags, "reason", reason, 1);
}

void batches_begin(struct batches *batches, struct store *store, const struct tags *tags)
{
    batches->store = store;
    batches->tags = tags;
    batches->traced.on_batch = add_traced_batch;
    batches->counted.on_batch = add_counted_batch;
    batches->traced.on_skip = batches->counted.on_skip = add_skip;
    batches->traced.context = batches->counted.context = batches;
}

static struct batch_launch launch_of(const struct ledger_sighting *sighting, uint64_t order)
{
    bool is_replay = sighting->family == LEDGER_GRAPH;
    return (struct batch_launch){
        .frame = sighting->note,
        .variant = sighting->part_note,
        .order = order,
        .nanoseconds = sighting->event.nanoseconds,
        .extent = is_replay ? sighting->graph_tokens : sighting->event.extent,
        .stream = sighting->event.lane,
        .is_replay = is_replay,
        .is_whole_model = sighting->graph_kv_writes > 1,
        .is_node = sighting->event.is_node,
    };
}

static int compare_launches(const void *left, const void *right)
{
    const struct batch_launch *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static void walk_traced(struct batches *batches, const struct batch_launch *launch,
                        const struct pauses *pauses)
{
    batches->pauses_passed = MAX(batches->pauses_passed + PAUSES_KEPT, pauses->count) - PAUSES_KEPT;
    while (batches->pauses_passed < pauses->count &&
           pauses->middles_ns[batches->pauses_passed % PAUSES_KEPT] < launch->order) {
        batches->pauses_passed++;
        batch_walk_rest(&batches->traced);
        batch_walk_break(&batches->traced);
    }
    batch_walk_add(&batches->traced, launch);
    if (launch->order <= batches->lossy_until_ns)
        batch_walk_break(&batches->traced);
}

/* Walks the launches that ended before `until_ns`, and at least `fewest`. */
static void walk_waiting(struct batches *batches, uint64_t until_ns, size_t fewest,
                         const struct pauses *pauses)
{
    if (!batches->count)
        return;
    struct batch_launch *waiting = batches->waiting;
    qsort(waiting, batches->count, sizeof(*waiting), compare_launches);
    size_t walked = 0;
    while (walked < batches->count && (walked < fewest || waiting[walked].order < until_ns))
        walk_traced(batches, &waiting[walked++], pauses);
    batches->count -= walked;
    memmove(waiting, waiting + walked, batches->count * sizeof(*waiting));
}

static void add_waiting(struct batches *batches, struct batch_launch launch,
                        const struct pauses *pauses)
{
    batches->waiting = array_make_room(batches->waiting, sizeof(launch), batches->count,
                                       &batches->capacity, WAITING_LIMIT);
    if (batches->count == batches->capacity)
        walk_waiting(batches, 0, batches->count / 2, pauses);
    batches->latest_ns = MAX(batches->latest_ns, launch.order);
    if (batches->count < batches->capacity)
        batches->waiting[batches->count++] = launch;
    else
        batches_note_loss(batches);
}

void batches_add(struct batches *batches, const struct ledger_sighting *sighting,
                 const struct ledger_event *event, const struct pauses *pauses)
{
    if (!ledger_family_has(sighting->family, LEDGER_IS_BUSY) || event->is_mark)
        return;
    if (event->is_sample) {
        struct batch_launch timing = launch_of(sighting, sighting->tape_place);
        if (sighting->tape_place != LEDGER_NO_PLACE)
            batch_estimates_add_timing(&batches->estimates, &timing);
        return;
    }
    batches->is_engine |= sighting->family == LEDGER_KERNEL &&
                          batch_sign_begins_step(batch_sign_of_frame(sighting->note));
    if (batches->is_engine)
        add_waiting(batches, launch_of(sighting, event->start_ns + event->nanoseconds), pauses);
}

void batches_note_loss(struct batches *batches)
{
    batches->lossy_until_ns = batches->latest_ns;
    if (batches->is_engine)
        batch_walk_break(&batches->traced);
}

void batches_settle(struct batches *batches, uint64_t until_ns, const struct pauses *pauses)
{
    walk_waiting(batches, until_ns, 0, pauses);
    if (!batches->count && batches->latest_ns + QUIET_NS < until_ns)
        batch_walk_rest(&batches->traced);
}

static void add_taped(void *context, const struct ledger_sighting *sighting)
{
    struct batches *batches = context;
    if (!sighting->note)
        return;
    if (sighting->tape_place != batches->next_place) {
        /* How many steps were lost is unknown, but the table must not seem whole. */
        if (!batches->counted.step.opening && batches->counted.is_confirmed)
            add_skip(batches, SKIPPED_INCOMPLETE);
        batch_walk_break(&batches->counted);
    }
    batches->next_place = sighting->tape_place + 1;
    struct batch_launch launch = launch_of(sighting, sighting->tape_place);
    batch_split_add_launch(&batches->split, &launch);
    batch_walk_add(&batches->counted, &launch);
}

static void add_sum(struct batches *batches, const char *name, struct batch_sum sum)
{
    if (sum.launches)
        add_to(frame_of(batches, M_engine_launches_nanoseconds, batches->counted.engine, name),
               &(struct frame){ .value = sum.nanoseconds,
                                .samples = sum.launches,
                                .counted = sum.launches,
                                .estimated = sum.launches });
}

static void publish_split(struct batches *batches)
{
    if (!batches->counted.is_confirmed || !batches->counted.engine)
        return;
    struct batch_sum forward, rest;
    batch_split_take(&batches->split, &batches->counted, &forward, &rest);
    add_sum(batches, FRAME_FORWARD, forward);
    add_sum(batches, FRAME_REST, rest);
}

size_t batches_read_tape(struct batches *batches, struct ledger_reader *reader, bool is_stopped)
{
    struct batch_walk *walk = &batches->counted;
    uint64_t first_place = batches->next_place;
    size_t count = ledger_reader_tape(reader, add_taped, batches);
    uint64_t now = clock_monotonic_ns();
    if (count && now - batches->tape_grew_ns > BETWEEN_LOADS_NS)
        batches->estimates.load_place = first_place;
    if (count)
        batches->tape_grew_ns = now;
    bool rests = is_stopped || now - batches->tape_grew_ns > QUIET_NS;
    if (rests)
        batch_walk_rest(walk);
    if (is_stopped && batches->next_place)
        batch_walk_break(walk);
    batch_estimates_take(&batches->estimates,
                         walk->step.count ? walk->launches[0].order : batches->next_place, rests,
                         add_estimate, batches);
    publish_split(batches);
    return count;
}

uint64_t batches_delay_ns(const struct batches *batches)
{
    return batches->traced.step.pass_end || batches->counted.step.pass_end ? QUIET_NS : 0;
}

void batches_clear(struct batches *batches)
{
    batch_walk_clear(&batches->traced);
    batch_walk_clear(&batches->counted);
    batch_estimates_clear(&batches->estimates);
    free(batches->waiting);
    *batches = (struct batches){ 0 };
}
