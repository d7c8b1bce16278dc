#include "base/hash.h"

#include <string.h>

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
        memcpy(&word, next, sizeof(word));
        hash = hash_u64(hash ^ word);
    }
    word = 0;
    memcpy(&word, next, size);
    return hash_u64(hash ^ word);
}
