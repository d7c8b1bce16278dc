/* redaction.h: keeps credentials out of the command lines that we show. */
#ifndef SOURCES_REDACTION_H
#define SOURCES_REDACTION_H

#include "base/text.h"

/*
 * Adds the NUL-separated words, joined by spaces, with the values of flags such as --api-key and
 * --hf-token replaced. It also looks inside words, for `sh -c '...'` and for titles.
 */
void redact_command_line(const char *words, size_t size, struct text *out);

#endif
