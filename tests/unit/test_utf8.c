#include "base/utf8.h"
#include "unit.h"

#include <string.h>

TEST(the_edges_of_each_size_are_valid)
{
    static const char *const valid[] = {
        "\x01",         "\x7f",         "\xc2\x80",     "\xdf\xbf",         "\xe0\xa0\x80",
        "\xed\x9f\xbf", "\xee\x80\x80", "\xef\xbf\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"
    };
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_int_equal(utf8_character_size(valid[i]), strlen(valid[i]));
}

TEST(malformed_characters_have_no_size)
{
    static const char *const invalid[] = {
        "\x80",
        "\xff", /* No first byte. */
        "\xc0\x80",
        "\xe0\x9f\xbf",
        "\xf0\x8f\xbf\xbf", /* Overlong. */
        "\xed\xa0\x80",
        "\xed\xbf\xbf",     /* Surrogates. */
        "\xf4\x90\x80\x80", /* Past U+10FFFF. */
        "\xc2",
        "\xe2\x82",
        "\xf0\x9f\x98", /* Cut short. */
    };
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(utf8_character_size(invalid[i]), 0);
}

TEST(a_prefix_ends_between_characters)
{
    static const size_t sizes[] = { 0, 1, 3, 6, 7, 8, 8 };
    for (size_t characters = 0; characters < COUNT_OF(sizes); characters++)
        assert_int_equal(utf8_prefix_size("aµ€\xffz", characters), sizes[characters]);
}

TEST(random_bytes_are_never_read_past_their_end)
{
    for (int i = 0; i < 10000; i++) {
        char string[12];
        random_string(string, sizeof(string));
        assert_int_equal(utf8_prefix_size(string, SIZE_MAX), strlen(string));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_edges_of_each_size_are_valid),
        cmocka_unit_test(malformed_characters_have_no_size),
        cmocka_unit_test(a_prefix_ends_between_characters),
        cmocka_unit_test(random_bytes_are_never_read_past_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
