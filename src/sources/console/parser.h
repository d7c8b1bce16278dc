/* parser.h: finds the errors in a stream of output, in which processes may talk at once. */
#ifndef SOURCES_CONSOLE_PARSER_H
#define SOURCES_CONSOLE_PARSER_H

#include "base/list.h"
#include "base/text.h"
#include "sources/console/line.h"

#define CONSOLE_LINE_MAX 1024 /* The rest of a longer one is ignored. */

struct console_error {
    struct text message;
    struct text exception;
    long rank; /* -1: unknown. */
    uint64_t log_ns;
    uint64_t speaker;
    unsigned ticks;
};

/* Start with the first two fields alone. */
struct console_parser {
    void (*on_error)(void *context, const struct console_error *error);
    void *context;
    struct list open; /* Errors that may get more lines, oldest first. */
    char line[CONSOLE_LINE_MAX + 1];
    size_t length;
    bool skips_line;
    bool was_fed;
};

void console_parser_feed(struct console_parser *parser, const char *bytes, size_t size);
/* Hands over what has been open for two ticks, and everything if nothing came since the last. */
void console_parser_tick(struct console_parser *parser);
/* At the end, or before a gap in the stream. It hands over everything, and keeps no memory. */
void console_parser_break(struct console_parser *parser);

#endif
