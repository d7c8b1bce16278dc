#include "formats/symbol_cache.h"

#include <stdlib.h>
#include <string.h>

/* Past this many it starts anew, so that a run that keeps making names does not grow it. */
#define ENTRIES_MAX 32768

struct entry {
    struct symbol symbol;
    char name[];
};

static void free_entry(struct entry *entry)
{
    symbol_clear(&entry->symbol);
    free(entry);
}

const struct symbol *symbol_cache_get(struct symbol_cache *cache, const char *name)
{
    struct entry *entry = table_get(&cache->by_name, name);
    if (entry)
        return &entry->symbol;
    if (cache->entries.count == ENTRIES_MAX)
        symbol_cache_clear(cache);

    size_t size = strlen(name) + 1;
    if (!(entry = calloc(1, sizeof(*entry) + size)))
        return NULL;
    memcpy(entry->name, name, size);
    if (symbol_describe(&entry->symbol, name) == 0 && list_add(&cache->entries, entry) == 0) {
        if (table_add(&cache->by_name, entry->name, entry) == 0)
            return &entry->symbol;
        cache->entries.count--;
    }
    free_entry(entry);
    return NULL;
}

void symbol_cache_clear(struct symbol_cache *cache)
{
    for (size_t i = 0; i < cache->entries.count; i++)
        free_entry(cache->entries.items[i]);
    list_clear(&cache->entries);
    table_clear(&cache->by_name);
}
