/* table.h: a hash table from strings to pointers. Start from { 0 }. It owns neither. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stddef.h>

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

void *table_get(const struct table *table, const char *key);
/* The key must be new, and must live as long as the entry. Returns 0 or -ENOMEM. */
int table_add(struct table *table, const char *key, void *value);
void table_remove(struct table *table, const char *key);
void table_clear(struct table *table);

#endif
