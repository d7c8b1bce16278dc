/* unit.h: cmocka, the headers that it needs first, and repeatable random numbers. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include "base/hash.h"
#include "base/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t random_below(uint64_t limit)
{
    static uint64_t counter;
    return hash_u64(++counter) % limit;
}

/* Fills the buffer with a string of bytes of any value but 0. */
static inline void random_string(char *string, size_t size)
{
    size_t length = random_below(size);
    for (size_t i = 0; i < length; i++)
        string[i] = (char)(1 + random_below(255));
    string[length] = '\0';
}

#endif
