/* log.h: our own messages, one line each on stderr. Control characters are replaced. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/macros.h"

#include <stdbool.h>

/* The name that messages start with; "graphsignal" until it is set. */
void log_set_program(const char *name);
const char *log_program(void);
void log_message(const char *format, ...) PRINTF_LIKE(1);

/* Whether GRAPHSIGNAL_DEBUG was on when log_read_environment() ran. */
bool log_debug_enabled(void);
void log_read_environment(void);
void log_debug(const char *format, ...) PRINTF_LIKE(1);

#endif
