#include "sources/console/parser.h"

#include "base/clock.h"
#include "store/errors.h"

#include <stdlib.h>
#include <string.h>

#define OPEN_LIMIT 64
#define OPEN_TICKS 2

static void hand_over(struct console_parser *parser, struct console_error *error)
{
    list_remove(&parser->open, error);
    parser->on_error(parser->context, error);
    text_clear(&error->message);
    text_clear(&error->exception);
    free(error);
}

static void hand_over_all(struct console_parser *parser)
{
    struct list all = parser->open;
    parser->open = (struct list){ 0 };
    for (size_t i = 0; i < all.count; i++)
        hand_over(parser, all.items[i]);
    list_clear(&all);
}

/* A traceback that is too long loses its outermost frames, for its end says most. */
static void add_to_exception(struct console_error *error, const char *text)
{
    struct text *all = &error->exception;
    text_printf(all, "%s%s", all->length ? "\n" : "", text);
    while (all->length > ERROR_EXCEPTION_MAX) {
        char *second = strchr(all->data, '\n'), *third = strchr(second + 1, '\n');
        memmove(second, third, strlen(third) + 1);
        all->length -= (size_t)(third - second);
    }
}

static void open_error(struct console_parser *parser, const struct line *line)
{
    if (parser->open.count == OPEN_LIMIT)
        hand_over(parser, parser->open.items[0]);
    struct console_error *error = calloc(1, sizeof(*error));
    if (!error || list_add(&parser->open, error) < 0) {
        free(error);
        return;
    }
    error->rank = line->rank;
    error->speaker = line->speaker;
    error->log_ns = clock_unix_ns();
    text_add(&error->message, line->text);
    if (strstr(line->text, TRACEBACK_HEADER))
        add_to_exception(error, TRACEBACK_HEADER);
}

static bool continues(const struct console_error *error, const char *text)
{
    if (string_starts_with(text, TRACEBACK_HEADER))
        return !error->exception.length;
    /* The last two head the stacks after "Fatal Python error". */
    return text[0] == ' ' || text[0] == '\t' || string_starts_with(text, "Current thread 0x") ||
           string_starts_with(text, "Thread 0x");
}

static struct console_error *open_error_of(const struct console_parser *parser, uint64_t speaker)
{
    for (size_t i = 0; i < parser->open.count; i++)
        if (((struct console_error *)parser->open.items[i])->speaker == speaker)
            return parser->open.items[i];
    return NULL;
}

/* With `unfinished`, a line that is no part of an error changes nothing. Returns whether it is. */
static bool take_line(struct console_parser *parser, bool unfinished)
{
    char string[CONSOLE_LINE_MAX + 1];
    memcpy(string, parser->line, parser->length);
    string[parser->length] = '\0';
    struct line line = line_read(string);
    if (!line.text[strspn(line.text, " \t")])
        return false;
    struct console_error *error = open_error_of(parser, line.speaker);
    bool is_last = error && text_names_exception(line.text);
    bool belongs = is_last || (error && continues(error, line.text));
    if (belongs)
        add_to_exception(error, line.text);
    if (error && (is_last || (!belongs && (line.starts_error || !unfinished))))
        hand_over(parser, error);
    if (!belongs && line.starts_error)
        open_error(parser, &line);
    return belongs || line.starts_error;
}

void console_parser_feed(struct console_parser *parser, const char *bytes, size_t size)
{
    parser->was_fed |= size > 0;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r') {
            if (parser->length)
                take_line(parser, false);
            parser->length = 0;
            parser->skips_line = false;
        } else if (bytes[i] && !parser->skips_line && parser->length < CONSOLE_LINE_MAX) {
            parser->line[parser->length++] = bytes[i];
        }
    }
}

/* The last words before a hang may lack their newline. */
static void flush(struct console_parser *parser)
{
    if (parser->length && take_line(parser, true)) {
        parser->length = 0;
        parser->skips_line = true;
    }
    hand_over_all(parser);
}

void console_parser_tick(struct console_parser *parser)
{
    if (!parser->was_fed)
        flush(parser);
    parser->was_fed = false;
    for (size_t i = 0; i < parser->open.count;) {
        struct console_error *error = parser->open.items[i];
        if (error->ticks++ == OPEN_TICKS)
            hand_over(parser, error);
        else
            i++;
    }
}

void console_parser_break(struct console_parser *parser)
{
    flush(parser);
    parser->length = 0;
    parser->skips_line = true;
}
