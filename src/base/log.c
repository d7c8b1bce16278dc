#include "base/log.h"

#include "base/cancellation.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *program = "graphsignal";
static bool debug;

void log_set_program(const char *name)
{
    program = name;
}

const char *log_program(void)
{
    return program;
}

void log_read_environment(void)
{
    debug = string_means_on(getenv("GRAPHSIGNAL_DEBUG"));
}

bool log_debug_enabled(void)
{
    return debug;
}

/* One write() and no stdio, so that a workload's own buffers and locks are never touched. */
static void write_line(const char *prefix, const char *format, va_list arguments)
{
    DEFER_CANCELLATION;
    int saved_errno = errno;
    char message[2048];
    vsnprintf(message, sizeof(message), format, arguments);

    struct text line = { 0 };
    text_printf(&line, "%s: ", prefix);
    text_add_printable(&line, message);
    text_add_char(&line, '\n');
    if (!line.failed && write(STDERR_FILENO, line.data, line.length) < 0) {
        /* There is nowhere left to report it. */
    }
    text_clear(&line);
    errno = saved_errno;
}

void log_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(program, format, arguments);
    va_end(arguments);
}

void log_debug(const char *format, ...)
{
    if (!debug)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line("graphsignal", format, arguments);
    va_end(arguments);
}
