/* text.h: a growing string. Start from { 0 }, add freely, and check `failed` once at the end. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    char *data; /* NUL-terminated; NULL until something is added. */
    size_t length;
    size_t capacity;
    bool failed; /* Memory ran out; later additions are ignored. */
};

void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_add_u64(struct text *text, uint64_t value);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* For terminals: control characters and invalid UTF-8 become U+FFFD. */
void text_add_printable(struct text *text, const char *string);

/* Sets what is added next apart from any sentence before it. Returns `text`. */
static inline struct text *text_next_sentence(struct text *text)
{
    if (text->length)
        text_add_char(text, ' ');
    return text;
}

/* Never NULL. */
const char *text_string(const struct text *text);
/* Its first characters, and "…" if it has more. */
void text_add_shortened(struct text *text, const char *string, size_t characters);
/* Frees the memory and leaves an empty text. */
void text_clear(struct text *text);

/* Copies as much as fits, always with a NUL. A NULL source is an empty string. */
void string_copy(char *target, size_t size, const char *source);
bool string_starts_with(const char *string, const char *prefix);
/* Whether a variable's value is 1, true or yes. Accepts NULL. */
bool string_means_on(const char *string);
/* Accepts decimal digits alone. Returns 0, -EINVAL, or -ERANGE above `largest`. */
int string_to_u64(const char *string, uint64_t largest, uint64_t *out);

#endif
