#include "base/text.h"
#include "base/utf8.h"
#include "unit.h"

#include <errno.h>
#include <string.h>

TEST(additions_follow_each_other)
{
    struct text text = { 0 };
    assert_string_equal(text_string(&text), "");
    text_add_u64(&text, 0);
    text_add_char(&text, ' ');
    text_add_u64(&text, UINT64_MAX);
    text_printf(&text, " %s=%d", "x", -1);
    text_add_bytes(&text, "abc", 2);
    assert_string_equal(text.data, "0 18446744073709551615 x=-1ab");
    assert_int_equal(text.length, strlen(text.data));
    text_clear(&text);
}

TEST(it_stays_terminated_as_it_grows)
{
    struct text text = { 0 };
    for (size_t length = 1; length < 3000; length++) {
        if (length % 2)
            text_add_char(&text, 'x');
        else
            text_printf(&text, "%c", 'y');
        assert_int_equal(strlen(text.data), length);
    }
    text_clear(&text);
}

TEST(a_failed_text_ignores_additions)
{
    struct text text = { .failed = true };
    text_add(&text, "lost");
    text_printf(&text, "%d", 1);
    assert_string_equal(text_string(&text), "");
}

TEST(printable_text_cannot_steer_a_terminal)
{
    struct text text = { 0 };
    text_add_printable(&text, "\x1b[2J \x7f \xc2\x9b \xff µ");
    assert_string_equal(text.data, UTF8_REPLACEMENT "[2J " UTF8_REPLACEMENT " " UTF8_REPLACEMENT
                                                    " " UTF8_REPLACEMENT " µ");
    text_clear(&text);
}

TEST(a_copy_is_cut_to_fit)
{
    char target[4];
    string_copy(target, sizeof(target), "abcdef");
    assert_string_equal(target, "abc");
    string_copy(target, sizeof(target), NULL);
    assert_string_equal(target, "");
}

TEST(a_number_is_digits_alone)
{
    static const char *const refused[] = { "", "-1", "+1", " 1", "1 ", "0x1", "1.0" };
    uint64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(string_to_u64(refused[i], 10, &number), -EINVAL);
    assert_int_equal(string_to_u64("11", 10, &number), -ERANGE);
    assert_int_equal(string_to_u64("18446744073709551616", UINT64_MAX, &number), -ERANGE);
    assert_int_equal(number, 0);
    assert_int_equal(string_to_u64("010", 10, &number), 0);
    assert_int_equal(number, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(additions_follow_each_other),
        cmocka_unit_test(it_stays_terminated_as_it_grows),
        cmocka_unit_test(a_failed_text_ignores_additions),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(a_copy_is_cut_to_fit),
        cmocka_unit_test(a_number_is_digits_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
