#include "base/table.h"

#include "base/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct table_slot {
    const char *key; /* NULL: free. */
    void *value;
    uint64_t hash;
};

/* The key's slot, or the free one where it belongs. The table is never full. */
static struct table_slot *find(const struct table *table, const char *key, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        struct table_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

static int grow(struct table *table)
{
    struct table grown = { .capacity = table->capacity ? table->capacity * 2 : 8,
                           .count = table->count };
    grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
    if (!grown.slots)
        return -ENOMEM;
    for (size_t i = 0; i < table->capacity; i++) {
        const struct table_slot *slot = &table->slots[i];
        if (slot->key)
            *find(&grown, slot->key, slot->hash) = *slot;
    }
    free(table->slots);
    *table = grown;
    return 0;
}

void *table_get(const struct table *table, const char *key)
{
    return table->count ? find(table, key, hash_bytes(key, strlen(key)))->value : NULL;
}

int table_add(struct table *table, const char *key, void *value)
{
    if (table->count >= table->capacity / 4 * 3 && grow(table) < 0)
        return -ENOMEM;
    uint64_t hash = hash_bytes(key, strlen(key));
    *find(table, key, hash) = (struct table_slot){ key, value, hash };
    table->count++;
    return 0;
}

void table_remove(struct table *table, const char *key)
{
    struct table_slot *slot = table->count ? find(table, key, hash_bytes(key, strlen(key))) : NULL;
    if (!slot || !slot->key)
        return;
    *slot = (struct table_slot){ 0 };
    table->count--;

    /* The entries after the gap may have probed past it, so each finds its place anew. */
    for (size_t i = (size_t)(slot - table->slots) + 1;; i++) {
        slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->key)
            return;
        struct table_slot moved = *slot;
        *slot = (struct table_slot){ 0 };
        *find(table, moved.key, moved.hash) = moved;
    }
}

void table_clear(struct table *table)
{
    free(table->slots);
    *table = (struct table){ 0 };
}
