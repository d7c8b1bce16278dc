#include "base/table.h"
#include "unit.h"

#include <stdbool.h>
#include <stdio.h>

#define KEYS 500

TEST(an_empty_table_has_nothing)
{
    struct table table = { 0 };
    table_remove(&table, "absent");
    assert_null(table_get(&table, "absent"));
    assert_int_equal(table.count, 0);
}

TEST(keys_are_compared_by_their_text)
{
    struct table table = { 0 };
    char same[] = "key";
    int first, second;
    assert_int_equal(table_add(&table, "key", &first), 0);
    assert_int_equal(table_add(&table, "", &second), 0);
    assert_ptr_equal(table_get(&table, same), &first);
    assert_ptr_equal(table_get(&table, ""), &second);
    assert_null(table_get(&table, "ke"));
    table_clear(&table);
    assert_null(table_get(&table, "key"));
}

TEST(random_additions_and_removals_agree_with_an_array)
{
    static char keys[KEYS][16];
    bool present[KEYS] = { false };
    struct table table = { 0 };
    for (int i = 0; i < KEYS; i++)
        snprintf(keys[i], sizeof(keys[i]), "key %d", i);

    for (int round = 0; round < 200; round++) {
        for (int step = 0; step < 50; step++) {
            size_t i = random_below(KEYS);
            if (present[i])
                table_remove(&table, keys[i]);
            else
                assert_int_equal(table_add(&table, keys[i], &present[i]), 0);
            present[i] = !present[i];
        }
        size_t count = 0;
        for (int i = 0; i < KEYS; i++) {
            assert_ptr_equal(table_get(&table, keys[i]), present[i] ? &present[i] : NULL);
            count += present[i];
        }
        assert_int_equal(table.count, count);
    }
    table_clear(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_table_has_nothing),
        cmocka_unit_test(keys_are_compared_by_their_text),
        cmocka_unit_test(random_additions_and_removals_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
