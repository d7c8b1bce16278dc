#include "sources/memory_limit.h"

#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_number(const char *folder, const char *name, uint64_t *out)
{
    char path[PATH_MAX + 64], text[32];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    if (file_read_start(path, text, sizeof(text)) <= 0)
        return false;
    text[strcspn(text, "\n")] = '\0';
    return string_to_u64(text, UINT64_MAX, out) == 0;
}

static uint64_t number_after(const char *path, const char *key)
{
    char text[8192];
    file_read_start(path, text, sizeof(text));
    const char *found = strstr(text, key);
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

/* Where a version of cgroups keeps its numbers. File cache does not count, since it gives way. */
static const struct memory_cgroup {
    const char *listed_as;
    const char *root;
    const char *limit;
    const char *used_key;
} memory_cgroups[] = {
    { "0::", "/sys/fs/cgroup", "memory.max", "anon " },
    { ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss " },
};

/* Any cgroup on the way up to the root can have the limit that binds. */
static void lower_to_cgroup(const struct memory_cgroup *kind, const char *listing,
                            uint64_t *headroom)
{
    const char *own = strstr(listing, kind->listed_as);
    if (!own)
        return;
    own += strlen(kind->listed_as);
    char folder[PATH_MAX], stat[PATH_MAX + 64];
    snprintf(folder, sizeof(folder), "%s%.*s/", kind->root, (int)strcspn(own, "\n"), own);
    for (char *end; (end = strrchr(folder, '/')) >= folder + strlen(kind->root);) {
        *end = '\0';
        uint64_t limit;
        if (!read_number(folder, kind->limit, &limit))
            continue;
        snprintf(stat, sizeof(stat), "%s/memory.stat", folder);
        uint64_t used = number_after(stat, kind->used_key);
        *headroom = MIN(*headroom, limit - MIN(limit, used));
    }
}

bool memory_limit_headroom(uint64_t *bytes)
{
    char listing[4096];
    if (!(*bytes = number_after("/proc/meminfo", "MemAvailable:") * 1024))
        return false;
    file_read_start("/proc/self/cgroup", listing, sizeof(listing));
    for (size_t i = 0; i < COUNT_OF(memory_cgroups); i++)
        lower_to_cgroup(&memory_cgroups[i], listing, bytes);
    return true;
}
