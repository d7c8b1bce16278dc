/* symbols.h: fills a struct of function pointers from a library that was loaded at run time. */
#ifndef BASE_SYMBOLS_H
#define BASE_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>

struct symbol {
    const char *name;
    size_t offset; /* Of the pointer within the struct. */
    bool required;
};

/*
 * Vendor headers rename functions with macros (cuFoo to cuFoo_v2). Passing the name through a
 * second macro applies the renaming, so member, type and symbol always agree.
 */
#define SYMBOL_QUOTE(name) #name
#define SYMBOL_MEMBER(name) __typeof__(name) *name /* NOLINT(bugprone-macro-parentheses) */
#define SYMBOL_ENTRY(type, name, required)                                                         \
    {                                                                                              \
        SYMBOL_QUOTE(name), offsetof(type, name), required                                         \
    }

/* Missing symbols become NULL. Returns the first required one that is missing, or NULL. */
const char *symbols_resolve(void *library, const struct symbol *symbols, size_t count, void *api);

#endif
