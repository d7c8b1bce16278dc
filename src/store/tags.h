/* tags.h: pairs of strings, sorted by key, that own their text. Start from { 0 }. */
#ifndef STORE_TAGS_H
#define STORE_TAGS_H

#include "base/list.h"
#include "base/text.h"

/* In characters; longer text is cut. */
#define TAG_KEY_MAX 50
#define TAG_VALUE_MAX 250
#define ATTRIBUTE_VALUE_MAX 2500

struct tag {
    const char *key;
    const char *value;
};

struct tags {
    struct list pairs;
    bool failed; /* Memory ran out, so a pair is missing. */
};

static inline const struct tag *tags_at(const struct tags *tags, size_t index)
{
    return tags->pairs.items[index];
}

/* These add a pair or replace its value. */
void tags_set(struct tags *tags, const char *key, const char *value);
void tags_set_number(struct tags *tags, const char *key, long long value);
void tags_set_attribute(struct tags *tags, const char *key, const char *value);
/* Does not cut the value. */
void tags_set_whole(struct tags *tags, const char *key, const char *value);
void tags_set_all(struct tags *tags, const struct tags *more);
void tags_remove(struct tags *tags, const char *key);

/* NULL if the key is absent. */
const char *tags_get(const struct tags *tags, const char *key);
bool tags_has(const struct tags *tags, const char *key, const char *value);
int tags_compare(const struct tags *left, const struct tags *right);
/* Adds text that is the same for equal tags alone. */
void tags_add_identity(const struct tags *tags, struct text *text);
void tags_clear(struct tags *tags);

#endif
