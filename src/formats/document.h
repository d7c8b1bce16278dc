/* document.h: finds the JSON in a file as people save it, and parses it within limits. */
#ifndef FORMATS_DOCUMENT_H
#define FORMATS_DOCUMENT_H

#include "base/text.h"

#define DOCUMENT_MAX_MIB 128
#define DOCUMENT_MAX_BYTES ((size_t)DOCUMENT_MAX_MIB << 20)

struct json_object;

/*
 * Accepts UTF-8 or UTF-16, a byte order mark, and HTTP headers on top. Returns an object to
 * release with json_object_put(), or NULL after adding the cause to `problem`.
 */
struct json_object *document_parse(const struct text *bytes, struct text *problem);

#endif
