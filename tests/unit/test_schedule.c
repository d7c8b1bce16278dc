#include "base/clock.h"
#include "channel/schedule.h"
#include "unit.h"

#define PERIODS 1000

TEST(each_period_has_one_whole_window_at_a_place_of_its_own)
{
    struct schedule schedule = schedule_make(50 * NS_PER_MS, 20000, 7);
    assert_int_equal(schedule.period_ns, 2500 * NS_PER_MS);
    uint64_t early = 0;
    for (uint64_t begins = 0; begins < PERIODS * schedule.period_ns; begins += schedule.period_ns) {
        uint64_t open_ms = 0, last_open = 0;
        for (uint64_t now = begins; now < begins + schedule.period_ns; now += NS_PER_MS) {
            if (schedule_is_open(&schedule, now)) {
                assert_true(!open_ms++ || now == last_open + NS_PER_MS);
                last_open = now;
            }
        }
        assert_int_equal(open_ms, 50);
        early += last_open - begins < schedule.period_ns / 2;
    }
    assert_in_range(early, PERIODS * 4 / 10, PERIODS * 6 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_period_has_one_whole_window_at_a_place_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
