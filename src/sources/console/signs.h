/* signs.h: whether a line of output starts an error, or shows that the run goes on. */
#ifndef SOURCES_CONSOLE_SIGNS_H
#define SOURCES_CONSOLE_SIGNS_H

#include "sources/console/line.h"

enum sign {
    SIGN_NONE,     /* A dying program prints such lines too. */
    SIGN_PLAIN,    /* Any other line without a logger's header, */
    SIGN_LOGGED,   /* or with one. */
    SIGN_RECOVERY, /* It tries again, or another way. */
    SIGN_PROGRESS, /* A step is done, or a request answered. */
    SIGN_READY,    /* A server has started. */
    SIGN_COUNT,
};

/* Whether it has a word such as "error" or "killed". */
bool text_sounds_alarmed(const char *text);
bool text_is_native_frame(const char *text);
bool line_announces_stop(const struct line *line);
bool line_starts_error(const struct line *line);
enum sign line_sign(const struct line *line);

#endif
