/* symbol_cache.h: describes each distinct kernel name once. Start from { 0 }. */
#ifndef FORMATS_SYMBOL_CACHE_H
#define FORMATS_SYMBOL_CACHE_H

#include "analysis/symbol.h"
#include "base/list.h"
#include "base/table.h"

struct symbol_cache {
    struct table by_name;
    struct list entries;
};

/* The result lasts until the next call. NULL without memory. */
const struct symbol *symbol_cache_get(struct symbol_cache *cache, const char *name);
void symbol_cache_clear(struct symbol_cache *cache);

#endif
