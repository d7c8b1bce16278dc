#include "store/tags.h"

#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct tag *)left)->key, ((const struct tag *)right)->key);
}

static struct tag *find(const struct tags *tags, const char *key)
{
    for (size_t i = 0; i < tags->pairs.count; i++)
        if (strcmp(tags_at(tags, i)->key, key) == 0)
            return tags->pairs.items[i];
    return NULL;
}

void tags_remove(struct tags *tags, const char *key)
{
    struct tag *tag = find(tags, key);
    list_remove(&tags->pairs, tag);
    free(tag);
}

static void set(struct tags *tags, const char *key, const char *value, size_t value_max)
{
    size_t key_size = utf8_prefix_size(key, TAG_KEY_MAX) + 1;
    size_t value_size = utf8_prefix_size(value, value_max) + 1;
    struct tag *tag = malloc(sizeof(*tag) + key_size + value_size);
    if (!tag) {
        tags->failed = true;
        return;
    }
    char *text = (char *)(tag + 1);
    string_copy(text, key_size, key);
    string_copy(text + key_size, value_size, value);
    *tag = (struct tag){ text, text + key_size };

    tags_remove(tags, tag->key);
    if (list_add(&tags->pairs, tag) < 0) {
        free(tag);
        tags->failed = true;
    }
    list_sort(&tags->pairs, compare_keys);
}

void tags_set(struct tags *tags, const char *key, const char *value)
{
    set(tags, key, value, TAG_VALUE_MAX);
}

void tags_set_number(struct tags *tags, const char *key, long long value)
{
    char digits[24];
    snprintf(digits, sizeof(digits), "%lld", value);
    tags_set(tags, key, digits);
}

void tags_set_attribute(struct tags *tags, const char *key, const char *value)
{
    set(tags, key, value, ATTRIBUTE_VALUE_MAX);
}

void tags_set_whole(struct tags *tags, const char *key, const char *value)
{
    set(tags, key, value, SIZE_MAX);
}

void tags_set_all(struct tags *tags, const struct tags *more)
{
    tags->failed |= more->failed;
    for (size_t i = 0; i < more->pairs.count; i++)
        tags_set_whole(tags, tags_at(more, i)->key, tags_at(more, i)->value);
}

const char *tags_get(const struct tags *tags, const char *key)
{
    const struct tag *tag = find(tags, key);
    return tag ? tag->value : NULL;
}

bool tags_has(const struct tags *tags, const char *key, const char *value)
{
    const char *found = tags_get(tags, key);
    return found && strcmp(found, value) == 0;
}

int tags_compare(const struct tags *left, const struct tags *right)
{
    for (size_t i = 0; i < MIN(left->pairs.count, right->pairs.count); i++) {
        int order = compare_keys(tags_at(left, i), tags_at(right, i));
        if (order || (order = strcmp(tags_at(left, i)->value, tags_at(right, i)->value)))
            return order;
    }
    return (left->pairs.count > right->pairs.count) - (left->pairs.count < right->pairs.count);
}

static void add_counted(struct text *text, const char *string)
{
    text_add_u64(text, strlen(string));
    text_add_char(text, ':');
    text_add(text, string);
}

void tags_add_identity(const struct tags *tags, struct text *text)
{
    text->failed |= tags->failed;
    for (size_t i = 0; i < tags->pairs.count; i++) {
        add_counted(text, tags_at(tags, i)->key);
        add_counted(text, tags_at(tags, i)->value);
    }
}

void tags_clear(struct tags *tags)
{
    list_free_all(&tags->pairs);
    tags->failed = false;
}
