/* line.h: what one line of a workload's output says. */
#ifndef SOURCES_CONSOLE_LINE_H
#define SOURCES_CONSOLE_LINE_H

#include <stdbool.h>
#include <stdint.h>

#define TRACEBACK_HEADER "Traceback (most recent call last):"

struct line {
    uint64_t speaker; /* The same for lines with the same pid and rank prefixes. */
    long rank;        /* -1: unknown. */
    const char *text; /* After all prefixes. */
    bool starts_error;
};

enum error_class {
    CLASS_GPU_OOM,
    CLASS_CUDA_ERROR,
    CLASS_NCCL,
    CLASS_ENGINE,
    CLASS_COUNT,
};

/* Removes colour codes in place. The result points into the string. */
struct line line_read(char *string);
/* Whether it starts as the last line of a traceback does. */
bool text_names_exception(const char *text);
enum error_class error_class_of(const char *text);
const char *error_class_name(enum error_class kind);

#endif
