#include "store/difference.h"
#include "store/family.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The result lasts until the next call. */
static const struct tags *tags_of(const char *pid, const char *key, const char *value)
{
    static struct tags tags;
    tags_clear(&tags);
    tags_set(&tags, TAG_PID, pid);
    if (key)
        tags_set(&tags, key, value);
    return &tags;
}

static struct frame *kernel(struct store *store, const struct tags *tags, const char *name)
{
    return profile_frame(&series_of(&store->metrics, M_cuda_kernels_nanoseconds, tags)->profile,
                         name);
}

static uint64_t copied(struct store *store, const char *pid, const char *kind)
{
    return (uint64_t)series_of(&store->metrics, M_cuda_memcpy_bytes, tags_of(pid, "kind", kind))
        ->number;
}

static void merge(struct store *store, const char *pid)
{
    store_merge_tagged(store, TAG_PID, pid, "exited", tags_of(pid, "process.rank", "any"));
}

TEST(merged_counters_add_up_by_their_other_tags)
{
    struct store store = { 0 };
    uint64_t beyond_a_double = (UINT64_C(1) << 60) + 1;
    store_add(&store, M_cuda_memcpy_bytes, tags_of("1", "kind", "up"), beyond_a_double);
    store_add(&store, M_cuda_memcpy_bytes, tags_of("2", "kind", "up"), 2);
    store_add(&store, M_cuda_memcpy_bytes, tags_of("2", "kind", "down"), 4);
    store_add(&store, M_cuda_memcpy_bytes, tags_of("3", "kind", "up"), 8);
    merge(&store, "1");
    merge(&store, "2");
    assert_int_equal(store.metrics.all.count, 3);
    assert_int_equal(copied(&store, "exited", "up"), beyond_a_double + 2);
    assert_int_equal(copied(&store, "exited", "down"), 4);
    assert_int_equal(copied(&store, "3", "up"), 8);
    store_clear(&store);
}

TEST(a_thousand_merged_processes_leave_one_profile)
{
    struct store store = { 0 };
    for (int i = 0; i < 1000; i++) {
        char pid[16];
        snprintf(pid, sizeof(pid), "%d", i);
        const struct tags *tags = tags_of(pid, "process.rank", pid);
        struct frame *frame = kernel(&store, tags, i % 4 ? "common" : "rare");
        frame->value += 10;
        frame->samples++;
        store_set(&store, M_cuda_graph_trace_mode, tags, 1);
        resources_see(&store.resources, "process", tags, 0);
        merge(&store, pid);
    }
    assert_int_equal(store.metrics.all.count, 1);
    assert_int_equal(store.resources.count, 0);
    assert_int_equal(kernel(&store, tags_of("exited", NULL, NULL), "common")->value, 7500);
    assert_int_equal(kernel(&store, tags_of("exited", NULL, NULL), "rare")->samples, 250);
    store_remove_tagged(&store, TAG_PID, "exited");
    assert_int_equal(store.metrics.names.count, 0);
    store_clear(&store);
}

TEST(frames_past_the_limit_merge_into_other)
{
    struct store store = { 0 };
    struct profile *first =
        &series_of(&store.metrics, M_cuda_kernels_nanoseconds, tags_of("1", NULL, NULL))->profile;
    for (int i = 0; i < PROFILE_FRAME_LIMIT; i++) {
        char name[16];
        snprintf(name, sizeof(name), "%d", i);
        profile_frame(first, name)->value = 1;
    }
    frame_add(kernel(&store, tags_of("2", NULL, NULL), "late"),
              &(struct frame){ .value = 5, .samples = 2 });
    kernel(&store, tags_of("2", NULL, NULL), "7")->value = 3;
    merge(&store, "1");
    merge(&store, "2");
    assert_int_equal(kernel(&store, tags_of("exited", NULL, NULL), FRAME_OTHER)->value, 5);
    assert_int_equal(kernel(&store, tags_of("exited", NULL, NULL), "7")->value, 4);
    assert_true(family_of(&store.metrics, M_graphsignal_lost_records).sum == 2);
    limits_review(&store);
    assert_non_null(strstr(((struct error *)store.errors.items[0])->message, "(name_limit)"));
    store_clear(&store);
}

TEST(a_full_profile_keeps_its_names_when_other_comes_first)
{
    struct store store = { 0 };
    struct profile *profile = &series_of(&store.metrics, M_cuda_kernels_nanoseconds, NULL)->profile;
    profile_frame(profile, FRAME_OTHER);
    for (int i = 0; i <= PROFILE_FRAME_LIMIT; i++) {
        char name[16];
        snprintf(name, sizeof(name), "%d", i);
        assert_string_equal(profile_frame(profile, name)->name,
                            i < PROFILE_FRAME_LIMIT ? name : FRAME_OTHER);
    }
    store_clear(&store);
}

TEST(all_limits_fit_one_entry)
{
    struct store store = { 0 };
    for (int i = 0; i < LIMIT_COUNT; i++) {
        limits_reach(&store, i);
        limits_review(&store);
    }
    assert_int_equal(store.errors.count, 1);
    assert_true(strlen(((struct error *)store.errors.items[0])->message) < ERROR_MESSAGE_MAX - 1);
    store_clear(&store);
}

TEST(a_value_that_is_not_finite_changes_nothing)
{
    struct store store = { 0 };
    store_add(&store, M_cuda_memcpy_bytes, tags_of("1", "kind", "up"), 3);
    store_add(&store, M_cuda_memcpy_bytes, tags_of("1", "kind", "up"), NAN);
    assert_int_equal(copied(&store, "1", "up"), 3);
    store_clear(&store);
}

TEST(tags_that_join_to_the_same_text_stay_apart)
{
    struct store store = { 0 };
    store_add(&store, M_cuda_memcpy_bytes, tags_of("1", "ab", "c"), 1);
    store_add(&store, M_cuda_memcpy_bytes, tags_of("1", "a", "bc"), 1);
    assert_int_equal(store.metrics.all.count, 2);
    store_clear(&store);
}

static void publish_coverage(struct store *store, double end_s, double traced_s, double coverage)
{
    store->end_ns = (uint64_t)(end_s * 1e9);
    store_set(store, M_cuda_traced_nanoseconds, tags_of("1", NULL, NULL), traced_s * 1e9);
    store_set(store, M_cuda_trace_coverage, tags_of("1", NULL, NULL), coverage);
}

TEST(an_interval_has_its_own_coverage_or_none)
{
    struct store first = { 0 }, later = { 0 }, part = { 0 };
    publish_coverage(&first, 100, 10, 0.1);
    publish_coverage(&later, 100.5, 10, 0.1);
    assert_int_equal(store_difference(&later, &first, &part), 0);
    assert_null(series_find(&part.metrics, M_cuda_trace_coverage, tags_of("1", NULL, NULL)));
    store_clear(&part);

    publish_coverage(&later, 200, 60, 0.3);
    assert_int_equal(store_difference(&later, &first, &part), 0);
    const struct series *coverage =
        series_find(&part.metrics, M_cuda_trace_coverage, tags_of("1", NULL, NULL));
    assert_true(fabsl(coverage->number - 0.5) < 1e-9);
    store_clear(&part);
    store_clear(&first);
    store_clear(&later);
}

TEST(a_time_that_the_wall_clock_showed_twice_has_no_place)
{
    struct clock_steps steps = { 0 };
    clock_steps_look(&steps, 100 * NS_PER_S, 0);
    clock_steps_look(&steps, 101 * NS_PER_S, -5 * (int64_t)NS_PER_S);
    clock_steps_look(&steps, 102 * NS_PER_S, -5 * (int64_t)NS_PER_S);

    uint64_t start = 99 * NS_PER_S;
    assert_true(clock_steps_convert(&steps, &start, 1000, 0));
    assert_int_equal(start, 99 * NS_PER_S);
    start = 96 * NS_PER_S;
    assert_false(clock_steps_convert(&steps, &start, 1000, 0));
    start = 96 * NS_PER_S;
    assert_true(clock_steps_convert(&steps, &start, 1000, 98 * NS_PER_S));
    assert_int_equal(start, 101 * NS_PER_S);
    start = 200 * NS_PER_S;
    assert_false(clock_steps_convert(&steps, &start, 1000, 0));
}

static void recount_steps(struct store *store, uint64_t steps, uint64_t step_ms, uint64_t at_s)
{
    struct series *series = series_of(&store->metrics, M_cuda_steps_nanoseconds, NULL);
    struct frame *frame = profile_frame(&series->profile, "marker");
    frame->samples = steps;
    frame->value = steps * step_ms * NS_PER_MS;
    store_add(store, M_cuda_step_revisions, NULL, 1);
    course_sample(&store->course, &store->metrics, 0, at_s * NS_PER_S);
}

TEST(the_history_forgets_steps_that_were_a_wrong_guess)
{
    struct store store = { 0 };
    recount_steps(&store, 300, 1, 6);
    recount_steps(&store, 20, 300, 12);
    recount_steps(&store, 120, 310, 48);
    recount_steps(&store, 100, 50, 54);
    recount_steps(&store, 10, 500, 60);
    const double expected_ms[] = { NAN, 300, 310, NAN, 500 };
    assert_int_equal(store.course.stretches.count, COUNT_OF(expected_ms));
    for (size_t i = 0; i < COUNT_OF(expected_ms); i++) {
        double ms = stretch_mean(store.course.stretches.items[i], TREND_STEP) / NS_PER_MS;
        assert_true(ms == expected_ms[i] || (isnan(ms) && isnan(expected_ms[i])));
    }
    store_clear(&store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_counters_add_up_by_their_other_tags),
        cmocka_unit_test(a_thousand_merged_processes_leave_one_profile),
        cmocka_unit_test(frames_past_the_limit_merge_into_other),
        cmocka_unit_test(a_full_profile_keeps_its_names_when_other_comes_first),
        cmocka_unit_test(all_limits_fit_one_entry),
        cmocka_unit_test(a_value_that_is_not_finite_changes_nothing),
        cmocka_unit_test(tags_that_join_to_the_same_text_stay_apart),
        cmocka_unit_test(an_interval_has_its_own_coverage_or_none),
        cmocka_unit_test(a_time_that_the_wall_clock_showed_twice_has_no_place),
        cmocka_unit_test(the_history_forgets_steps_that_were_a_wrong_guess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
