#include "base/clock.h"
#include "channel/schedule.h"
#include "channel/settings.h"
#include "unit.h"

#include <errno.h>

#define PERIODS 1000

TEST(each_period_has_one_whole_window_at_a_place_of_its_own)
{
    struct schedule schedule = schedule_make(50 * NS_PER_MS, 20000, 7);
    assert_int_equal(schedule.period_ns, 2500 * NS_PER_MS);
    uint64_t windows = 0, early = 0;
    for (uint64_t now = 0, next; now < PERIODS * schedule.period_ns; now = next) {
        if (schedule_is_open(&schedule, now, &next)) {
            assert_int_equal(next - now, schedule.window_ns);
            assert_int_equal(now / schedule.period_ns, windows++);
            early += now % schedule.period_ns < schedule.period_ns / 2;
        }
        assert_true(next > now);
    }
    assert_int_equal(windows, PERIODS);
    assert_in_range(early, PERIODS * 4 / 10, PERIODS * 6 / 10);
}

TEST(a_percentage_is_read_exactly_or_refused)
{
    uint32_t ppm = 0;
    assert_int_equal(sample_parse("0.01", &ppm), 0);
    assert_int_equal(ppm, 100);
    assert_int_equal(sample_parse("12.5%", &ppm), 0);
    assert_int_equal(ppm, 125000);
    const char *const bad[] = { "",    ".",     "%",
                                "-1",  "0.009", "50.1",
                                "1,5", "1%%",   "99999999999999999999" };
    for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++)
        assert_int_equal(sample_parse(bad[i], &ppm), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_period_has_one_whole_window_at_a_place_of_its_own),
        cmocka_unit_test(a_percentage_is_read_exactly_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
