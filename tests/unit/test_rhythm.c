#include "base/clock.h"
#include "sources/cuda/host_lead.h"
#include "sources/cuda/rhythm.h"
#include "unit.h"

#define STEPS 400
#define TALLY_NS (100 * NS_PER_MS)

typedef uint64_t step_us(size_t step);

/* The mean of the steady steps, in microseconds, of a light run that marks one launch a step. */
static double steady_mean_us(step_us *host_us, uint64_t work_us, bool is_timed)
{
    static struct beat beats[STEPS + 1];
    uint64_t now_ns = NS_PER_S, tallied_ns = 0;
    for (size_t i = 0; i <= STEPS; i++) {
        uint64_t before_ns = now_ns;
        now_ns += host_us(i) * NS_PER_US;
        tallied_ns =
            now_ns / TALLY_NS > before_ns / TALLY_NS ? i * work_us * NS_PER_US : tallied_ns;
        beats[i] = (struct beat){ now_ns, tallied_ns, 0 };
    }
    struct rhythm_key key = { 0 };
    struct rhythm_question question = { .beats = beats,
                                        .count = STEPS + 1,
                                        .keys = &key,
                                        .key_count = 1,
                                        .has_host_times = true,
                                        .timed_from_ns = is_timed ? 0 : now_ns,
                                        .favourite = RHYTHM_NO_KEY };
    struct rhythm rhythm;
    assert_true(rhythm_find(&question, &rhythm));
    size_t first = 0;
    while (beats[first].at_ns < rhythm.from_ns)
        first++;
    return (double)(now_ns - rhythm.from_ns) / NS_PER_US / (double)(STEPS - first);
}

static uint64_t fills_the_queue(size_t step)
{
    return step <= 100 ? 1500 : 2400;
}

static uint64_t falls_behind(size_t step)
{
    return step <= 100 ? 1500 : 3500;
}

TEST(steps_in_which_the_host_ran_ahead_are_warm_up)
{
    assert_float_equal(steady_mean_us(fills_the_queue, 2400, true), 2400, 1);
    assert_float_equal(steady_mean_us(fills_the_queue, 5, false), 2400, 1);
}

TEST(they_count_if_the_gpu_has_caught_up_since)
{
    assert_float_equal(steady_mean_us(falls_behind, 2400, true), 3000, 1);
    assert_float_equal(steady_mean_us(fills_the_queue, 100, true), 2175, 1);
}

TEST(work_that_overlaps_takes_no_steps_away)
{
    assert_float_equal(steady_mean_us(fills_the_queue, 4000, true), 2400, 1);
}

TEST(a_wait_that_uses_up_the_lead_is_not_lengthened_by_it)
{
    struct host_lead lead = { 0 };
    for (size_t i = 0; i < HOST_LEAD_LAGS; i++)
        host_lead_note(&lead, 0);
    host_lead_note(&lead, 1000);
    assert_int_equal(host_lead_correct(&lead, 100, 100), 115);
    host_lead_wait(&lead, 1000);
    assert_int_equal(host_lead_correct(&lead, 1100, 100), 1100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_in_which_the_host_ran_ahead_are_warm_up),
        cmocka_unit_test(they_count_if_the_gpu_has_caught_up_since),
        cmocka_unit_test(work_that_overlaps_takes_no_steps_away),
        cmocka_unit_test(a_wait_that_uses_up_the_lead_is_not_lengthened_by_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
