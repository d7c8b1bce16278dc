#include "base/utf8.h"
#include "formats/json_writer.h"
#include "unit.h"

#include <math.h>
#include <string.h>

static void assert_written(struct text *out, const char *expected)
{
    assert_string_equal(text_string(out), expected);
    text_clear(out);
}

TEST(commas_stand_between_values_alone)
{
    struct text out = { 0 };
    json_open(&out, NULL, '{');
    json_open(&out, "list", '[');
    json_put_string(&out, NULL, "[");
    json_put_bool(&out, NULL, true);
    json_open(&out, NULL, '{');
    json_close(&out, '}');
    json_put_u64(&out, NULL, 1);
    json_close(&out, ']');
    json_put_null(&out, "a\"b");
    json_close(&out, '}');
    assert_written(&out, "{\"list\":[\"[\",true,{},1],\"a\\\"b\":null}");
}

TEST(strings_are_escaped_and_made_valid)
{
    struct text out = { 0 };
    json_put_string(&out, NULL, "\"\\\n\x7f\xc2\x9b€\xe2\x82");
    assert_written(&out, "\"\\\"\\\\\\u000a\\u007f\\u009b€" UTF8_REPLACEMENT UTF8_REPLACEMENT "\"");
}

TEST(numbers_are_exact_and_short)
{
    static const struct {
        long double value;
        const char *written;
    } cases[] = {
        { 0, "0" },
        { -3, "-3" },
        { 312.345, "312.345" },
        { 0.1 + 0.2, "0.30000000000000004" },
        { (long double)UINT64_MAX, "18446744073709551615" },
        { 1e300, "1e+300" },
        { NAN, "null" },
        { -INFINITY, "null" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text out = { 0 };
        json_put_number(&out, NULL, cases[i].value);
        assert_written(&out, cases[i].written);
    }
}

TEST(random_bytes_make_one_valid_string)
{
    for (int i = 0; i < 5000; i++) {
        char string[40];
        struct text out = { 0 };
        random_string(string, sizeof(string));
        json_put_string(&out, NULL, string);
        const char *next = out.data + 1;
        while (*next != '"') {
            assert_true((unsigned char)*next >= 0x20 && utf8_character_size(next));
            if (*next == '\\')
                assert_non_null(strchr("\"\\u", *++next));
            next += utf8_character_size(next);
        }
        assert_ptr_equal(next, out.data + out.length - 1);
        text_clear(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_stand_between_values_alone),
        cmocka_unit_test(strings_are_escaped_and_made_valid),
        cmocka_unit_test(numbers_are_exact_and_short),
        cmocka_unit_test(random_bytes_make_one_valid_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
