/* redaction.h: keeps credentials out of the command lines and settings that we show. */
#ifndef SOURCES_REDACTION_H
#define SOURCES_REDACTION_H

#include "base/text.h"

#define REDACTED "[redacted]"

/*
 * Adds the NUL-separated words, joined by spaces, with the values of flags such as --api-key and
 * --hf-token replaced. It also looks inside words, for `sh -c '...'` and for titles.
 */
void redact_command_line(const char *words, size_t size, struct text *out);
/* Adds the string without the user and password of its URLs. */
void redact_urls(const char *string, struct text *out);
/* For a setting's name, such as `admin_api_key`. */
bool name_is_credential(const char *name);

#endif
