#include "sources/console/parser.h"
#include "store/errors.h"
#include "unit.h"

#include <string.h>

static void on_error(void *found, const struct console_error *error)
{
    text_printf(found, "<%ld|%s|%s>", error->rank, error->message.data,
                text_string(&error->exception));
}

/* In pieces of any size. */
static void check(const char *output, const char *expected)
{
    struct text found = { 0 };
    struct console_parser parser = { .on_error = on_error, .context = &found };
    for (size_t left = strlen(output), size; left; left -= size, output += size)
        console_parser_feed(&parser, output, size = 1 + random_below(left));
    console_parser_break(&parser);
    assert_string_equal(text_string(&found), expected);
    text_clear(&found);
}

#define VLLM "(Core pid=7) ERROR 01-02 03:04:05 [core.py:9] "

TEST(each_style_of_error_is_found)
{
    check(VLLM "died\n" VLLM TRACEBACK_HEADER "\n" VLLM "  f()\n" VLLM "a.KeyError: 1\n",
          "<-1|died|" TRACEBACK_HEADER "\n  f()\na.KeyError: 1>");
    check("[TRT-LLM] [E] bad\n[TRT-LLM][I] good\n", "<-1|bad|>");
    check("[2025-01-02 03:04:05 TP0] Scheduler hit an exception: " TRACEBACK_HEADER "\n x\n",
          "<-1|Scheduler hit an exception: " TRACEBACK_HEADER "|" TRACEBACK_HEADER "\n x>");
    check("\033[31m[FATAL]\033[0m a\r\nERROR: b\ngit: Fatal: c",
          "<-1|a|><-1|b|><-1|git: Fatal: c|>");
    check("terminate called\n  what(): x\n", "<-1|terminate called|  what(): x>");
    check("Fatal Python error: Aborted\n\nThread 0x1:\n  f\n",
          "<-1|Fatal Python error: Aborted|Thread 0x1:\n  f>");
    check("[rank2]:[E102 03:04:05 a.cpp:1] late\n", "<2|[E102 03:04:05 a.cpp:1] late|>");
    check("50%\rCUDA error: misaligned address\n", "<-1|CUDA error: misaligned address|>");
}

TEST(ordinary_output_is_no_error)
{
    check("ERRORS: 0\nINFO error: none\nWARNING CUDA error ahead\nloss: 1 error: 2\n"
          "[rank0]:[W102 ProcessGroupNCCL.cpp:1] hint\n  indented\nValueError\n",
          "");
}

TEST(classes_are_tried_in_order)
{
    assert_int_equal(error_class_of("CUDA error: out of memory"), CLASS_GPU_OOM);
    assert_int_equal(error_class_of("cuda\nout of memory"), CLASS_ENGINE);
    assert_int_equal(error_class_of("ProcessGroupNCCL: CUDA error"), CLASS_CUDA_ERROR);
    assert_int_equal(error_class_of("DistBackendError"), CLASS_NCCL);
}

TEST(tracebacks_of_ranks_stay_whole_however_they_mix)
{
    static const char *const lines[] = { TRACEBACK_HEADER, "  one", "  two", "KeyError: 3" };
    for (int round = 0; round < 200; round++) {
        struct text output = { 0 }, expected = { 0 };
        size_t said[4] = { 0 };
        for (size_t ended = 0; ended < COUNT_OF(said);) {
            size_t rank = random_below(COUNT_OF(said));
            if (said[rank] == COUNT_OF(lines))
                continue;
            text_printf(&output, "[rank%zu]: %s\nstep done\n", rank, lines[said[rank]++]);
            if (said[rank] == COUNT_OF(lines) && ++ended)
                text_printf(&expected, "<%zu|%s|%s\n  one\n  two\nKeyError: 3>", rank, lines[0],
                            lines[0]);
        }
        check(output.data, expected.data);
        text_clear(&output);
        text_clear(&expected);
    }
}

TEST(a_long_traceback_keeps_its_end_and_silence_hands_it_over)
{
    struct text found = { 0 };
    struct console_parser parser = { .on_error = on_error, .context = &found };
    console_parser_feed(&parser, TRACEBACK_HEADER "\n", strlen(TRACEBACK_HEADER) + 1);
    for (int i = 0; i < 2000; i++)
        console_parser_feed(&parser, "  frame\n", 8);
    console_parser_feed(&parser, "  last", 6);
    console_parser_tick(&parser);
    assert_int_equal(found.length, 0);
    console_parser_tick(&parser);
    assert_in_range(found.length, ERROR_EXCEPTION_MAX, ERROR_EXCEPTION_MAX + 50);
    assert_string_equal(strstr(found.data, "  last"), "  last>");
    text_clear(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_style_of_error_is_found),
        cmocka_unit_test(ordinary_output_is_no_error),
        cmocka_unit_test(classes_are_tried_in_order),
        cmocka_unit_test(tracebacks_of_ranks_stay_whole_however_they_mix),
        cmocka_unit_test(a_long_traceback_keeps_its_end_and_silence_hands_it_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
