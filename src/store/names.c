#include "store/names.h"

#include <stdlib.h>
#include <string.h>

struct name {
    size_t users;
    char text[];
};

const char *names_take(struct table *names, const char *text)
{
    struct name *name = table_get(names, text);
    if (!name) {
        size_t size = strlen(text) + 1;
        if (!(name = malloc(sizeof(*name) + size)))
            return NULL;
        name->users = 0;
        memcpy(name->text, text, size);
        if (table_add(names, name->text, name) < 0) {
            free(name);
            return NULL;
        }
    }
    name->users++;
    return name->text;
}

void names_release(struct table *names, const char *text)
{
    struct name *name = text ? table_get(names, text) : NULL;
    if (name && --name->users == 0) {
        table_remove(names, name->text);
        free(name);
    }
}
