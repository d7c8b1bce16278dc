#include "base/clock.h"
#include "sources/cuda/idle_time.h"
#include "unit.h"

#define MS NS_PER_MS
#define BEGIN_NS (1000 * NS_PER_S)

struct rig {
    struct store store;
    struct tags tags;
    struct pauses pauses;
    struct idle_time idle;
    struct busy gpus[2];
};

/* One sample for each millisecond of that time, at a line. */
static void stand(struct rig *rig, uint32_t line, uint64_t from_ms, uint64_t until_ms, bool waits)
{
    const struct stack *stack = stacks_add(&rig->store.stacks, NULL, "f", "/a.py", line);
    for (uint64_t ms = from_ms; ms < until_ms; ms++) {
        struct ledger_event event = { .start_ns = BEGIN_NS + ms * MS + MS / 2 + 1,
                                      .nanoseconds = MS,
                                      .device = waits ? LEDGER_SAMPLE_WAITS : 0 };
        idle_time_add_sample(&rig->idle, &event, stack);
    }
}

static void work(struct rig *rig, size_t gpu, uint64_t from_ms, uint64_t until_ms)
{
    struct busy_interval interval = { .start = BEGIN_NS + from_ms * MS,
                                      .end = BEGIN_NS + until_ms * MS };
    rig->gpus[gpu].samples = &rig->idle.samples;
    busy_add(&rig->gpus[gpu], interval, &rig->pauses);
}

static struct step_owner owner_of(struct rig *rig)
{
    return (struct step_owner){ &rig->store, &rig->tags, &rig->pauses, 1 };
}

static void settle(struct rig *rig, uint64_t until_ms)
{
    struct step_owner owner = owner_of(rig);
    for (size_t i = 0; i < COUNT_OF(rig->gpus); i++)
        busy_settle(&rig->gpus[i], BEGIN_NS + until_ms * MS, &rig->pauses);
    idle_time_settle(&rig->idle, BEGIN_NS + until_ms * MS, &owner);
    idle_time_charge(&rig->idle, &owner);
}

static void estimate(struct rig *rig, uint64_t until_ms, struct launched launched)
{
    struct step_owner owner = owner_of(rig);
    idle_time_estimate(&rig->idle, BEGIN_NS + until_ms * MS, launched);
    idle_time_charge(&rig->idle, &owner);
}

static void begin_estimates(struct rig *rig)
{
    estimate(rig, 0, (struct launched){ 0, 1, 0 });
}

static void hint(struct rig *rig, enum queue_event_kind kind, uint64_t at_us, uint64_t us)
{
    queue_model_add(&rig->idle.queue, (struct queue_event){ kind, BEGIN_NS + at_us * NS_PER_US,
                                                            us * NS_PER_US, false });
}

static uint64_t idle_ms(struct rig *rig, uint32_t line)
{
    const struct series *series =
        series_find(&rig->store.metrics, M_cuda_stack_idle_nanoseconds, &rig->tags);
    const struct stack *stack = stacks_add(&rig->store.stacks, NULL, "f", "/a.py", line);
    const struct frame *frame = series ? table_get(&series->profile.by_name, stack->id) : NULL;
    return frame ? (frame->value + MS / 2) / MS : 0;
}

static void clear(struct rig *rig)
{
    for (size_t i = 0; i < COUNT_OF(rig->gpus); i++)
        busy_clear(&rig->gpus[i]);
    idle_time_clear(&rig->idle);
    store_clear(&rig->store);
}

TEST(only_time_between_the_work_of_all_gpus_is_idle)
{
    struct rig rig = { 0 };
    stand(&rig, 1, 0, 10, false);
    stand(&rig, 2, 10, 100, false);
    stand(&rig, 3, 100, 200, false);
    work(&rig, 1, 20, 50);
    work(&rig, 0, 10, 30);
    settle(&rig, 40);
    work(&rig, 0, 90, 100);
    settle(&rig, 200);
    assert_int_equal(idle_ms(&rig, 1), 0);
    assert_int_equal(idle_ms(&rig, 2), 40);
    assert_int_equal(idle_ms(&rig, 3), 0);
    work(&rig, 0, 200, 201);
    settle(&rig, 300);
    assert_int_equal(idle_ms(&rig, 3), 100);
    clear(&rig);
}

TEST(time_after_the_last_work_is_held_back_only_at_a_line_that_is_new)
{
    struct rig rig = { 0 };
    work(&rig, 0, 0, 10);
    stand(&rig, 1, 10, 20, false);
    work(&rig, 0, 20, 30);
    settle(&rig, 30);
    stand(&rig, 2, 30, 40, false);
    stand(&rig, 1, 40, 100, false);
    settle(&rig, 100);
    assert_int_equal(idle_ms(&rig, 1), 70);
    assert_int_equal(idle_ms(&rig, 2), 0);
    rig.idle.released_until_ns = BEGIN_NS + 100 * MS;
    settle(&rig, 101);
    assert_int_equal(idle_ms(&rig, 1), 70);
    assert_int_equal(idle_ms(&rig, 2), 10);
    clear(&rig);
}

TEST(nothing_is_idle_after_a_pause_or_a_loss_until_work_is_seen)
{
    struct rig rig = { .pauses = { { BEGIN_NS + 15 * MS }, 1 } };
    work(&rig, 0, 0, 10);
    stand(&rig, 1, 20, 50, false);
    work(&rig, 0, 50, 60);
    stand(&rig, 2, 60, 70, false);
    settle(&rig, 70);
    stand(&rig, 3, 70, 150, false);
    work(&rig, 0, 80, 90);
    idle_time_skip(&rig.idle, BEGIN_NS + 100 * MS);
    work(&rig, 0, 150, 160);
    settle(&rig, 200);
    assert_int_equal(idle_ms(&rig, 1), 0);
    assert_int_equal(idle_ms(&rig, 2), 10);
    assert_int_equal(idle_ms(&rig, 3), 0);
    clear(&rig);
}

TEST(an_estimate_lets_queued_work_cover_the_start_of_a_stall)
{
    struct rig rig = { 0 };
    begin_estimates(&rig);
    for (uint64_t ms = 0; ms <= 10; ms++)
        hint(&rig, QUEUE_LAUNCH, ms * 1000, 0);
    stand(&rig, 1, 0, 10, false);
    stand(&rig, 2, 10, 100, false);
    estimate(&rig, 100, (struct launched){ 30 * MS, 1000, 0 });
    assert_int_equal(idle_ms(&rig, 1), 0);
    assert_int_equal(idle_ms(&rig, 2), 70);
    clear(&rig);
}

TEST(an_estimate_blames_no_line_while_untimed_work_may_run)
{
    struct rig rig = { 0 };
    begin_estimates(&rig);
    hint(&rig, QUEUE_LAUNCH, 0, 0);
    stand(&rig, 1, 0, 40, false);
    stand(&rig, 2, 40, 60, true);
    hint(&rig, QUEUE_SYNC, 40000, 20000);
    stand(&rig, 3, 60, 100, false);
    estimate(&rig, 100, (struct launched){ 0, 1, 1 });
    assert_int_equal(idle_ms(&rig, 1) + idle_ms(&rig, 2), 0);
    assert_int_equal(idle_ms(&rig, 3), 40);
    clear(&rig);
}

TEST(an_estimate_spreads_launches_without_marks_evenly)
{
    struct rig rig = { 0 };
    begin_estimates(&rig);
    stand(&rig, 1, 0, 100, false);
    estimate(&rig, 100, (struct launched){ 40 * MS, 10000, 0 });
    assert_int_equal(idle_ms(&rig, 1), 60);
    clear(&rig);
}

TEST(a_storm_of_syncs_is_idle_but_for_its_work)
{
    struct rig rig = { 0 };
    begin_estimates(&rig);
    for (uint64_t us = 0; us < 100000; us += 50)
        hint(&rig, QUEUE_SYNC, us + 10, 39);
    stand(&rig, 1, 0, 100, true);
    estimate(&rig, 100, (struct launched){ 10 * MS, 2000, 0 });
    assert_int_equal(idle_ms(&rig, 1), 90);
    clear(&rig);
}

static void count_event(void *count, const struct timeline_event *event)
{
    *(size_t *)count += event->label != 0;
}

TEST(the_samples_of_a_long_hang_leave_the_timeline_its_work)
{
    struct timeline timeline = { 0 };
    struct timeline_event event = { .label = 1, .start_ns = BEGIN_NS, .nanoseconds = 1 };
    timeline_add(&timeline, &event, 1);
    for (; event.start_ns < BEGIN_NS + 36000 * NS_PER_S; event.start_ns += NS_PER_S)
        timeline_add_sample(&timeline, &event, 1);
    size_t count = 0;
    timeline_visit_chunk(timeline.chunks.items[0], 0, count_event, &count);
    assert_int_equal(count, 1 + 61);
    assert_int_equal(timeline.latest_ns, BEGIN_NS + 1);
    timeline_clear(&timeline, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_time_between_the_work_of_all_gpus_is_idle),
        cmocka_unit_test(time_after_the_last_work_is_held_back_only_at_a_line_that_is_new),
        cmocka_unit_test(nothing_is_idle_after_a_pause_or_a_loss_until_work_is_seen),
        cmocka_unit_test(an_estimate_lets_queued_work_cover_the_start_of_a_stall),
        cmocka_unit_test(an_estimate_blames_no_line_while_untimed_work_may_run),
        cmocka_unit_test(an_estimate_spreads_launches_without_marks_evenly),
        cmocka_unit_test(a_storm_of_syncs_is_idle_but_for_its_work),
        cmocka_unit_test(the_samples_of_a_long_hang_leave_the_timeline_its_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
