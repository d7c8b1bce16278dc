/* secret.h: compares secrets in a time that does not tell how much of a guess was right. */
#ifndef BASE_SECRET_H
#define BASE_SECRET_H

#include <stdbool.h>
#include <string.h>

static inline bool secret_matches(const char *secret, const char *guess)
{
    size_t secret_length = strlen(secret), guess_length = strlen(guess);
    volatile size_t difference = secret_length ^ guess_length;
    for (size_t i = 0; i < guess_length; i++)
        difference |= (unsigned char)(guess[i] ^ secret[i % (secret_length + 1)]);
    return difference == 0;
}

#endif
