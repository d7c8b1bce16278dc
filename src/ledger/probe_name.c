#include "ledger/probe_name.h"

#include <stdlib.h>
#include <string.h>

/* Each string follows its length, so that no byte of the user's is special. */
static void pack(struct text *out, const char *string, size_t size)
{
    int length = (int)strnlen(string, size - 1);
    text_printf(out, "%d:%.*s", length, length, string);
}

static bool unpack(const char **cursor, char *string, size_t size)
{
    char *colon;
    unsigned long length = strtoul(*cursor, &colon, 10);
    if (*colon != ':' || length >= size || strnlen(colon + 1, length) < length)
        return false;
    string_copy(string, length + 1, colon + 1);
    *cursor = colon + 1 + length;
    return true;
}

void probe_name_pack(const graphsignal_probe_entry *entry, unsigned registry, struct text *out)
{
    text_printf(out, "%u/%c", registry, (char)('a' + entry->type));
    pack(out, entry->name, sizeof(entry->name));
    for (uint32_t i = 0; i < MIN(entry->ntags, GRAPHSIGNAL_PROBE_MAX_TAGS); i++) {
        pack(out, entry->tag_keys[i], sizeof(entry->tag_keys[i]));
        pack(out, entry->tag_values[i], sizeof(entry->tag_values[i]));
    }
}

bool probe_name_unpack(const char *packed, graphsignal_probe_entry *out)
{
    const char *cursor = strchr(packed, '/');
    if (!cursor || cursor[1] < 'a' || cursor[1] > 'a' + GRAPHSIGNAL_PROFILE)
        return false;
    out->type = (uint32_t)(cursor[1] - 'a');
    cursor += 2;
    if (!unpack(&cursor, out->name, sizeof(out->name)) || !out->name[0])
        return false;
    for (out->ntags = 0; *cursor; out->ntags++)
        if (out->ntags == GRAPHSIGNAL_PROBE_MAX_TAGS ||
            !unpack(&cursor, out->tag_keys[out->ntags], sizeof(out->tag_keys[0])) ||
            !unpack(&cursor, out->tag_values[out->ntags], sizeof(out->tag_values[0])))
            return false;
    return true;
}
