#include "sources/system/cgroup.h"

#include "base/clock.h"
#include "sources/system/kernel_files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Version 1 spells "no limit" as a number near 2^63. */
#define UNLIMITED_FROM (UINT64_C(1) << 62)

struct cgroup_version {
    const char *memory_limit;
    const char *memory_usage;
    const char *idle_cache_key;
    const char *anonymous_key;
    const char *memory_events;
    const char *cpu_quota;
    const char *cpu_period; /* NULL: it follows the quota. */
    const char *throttled_key;
    uint64_t throttled_unit_ns;
};

static const struct cgroup_version version_1 = {
    .memory_limit = "memory.limit_in_bytes",
    .memory_usage = "memory.usage_in_bytes",
    .idle_cache_key = "total_inactive_file ",
    .anonymous_key = "total_rss ",
    .memory_events = "memory.oom_control",
    .cpu_quota = "cpu.cfs_quota_us",
    .cpu_period = "cpu.cfs_period_us",
    .throttled_key = "throttled_time ",
    .throttled_unit_ns = 1,
};

static const struct cgroup_version version_2 = {
    .memory_limit = "memory.max",
    .memory_usage = "memory.current",
    .idle_cache_key = "inactive_file ",
    .anonymous_key = "anon ",
    .memory_events = "memory.events",
    .cpu_quota = "cpu.max",
    .throttled_key = "throttled_usec ",
    .throttled_unit_ns = NS_PER_US,
};

/* INFINITY if there is none. */
typedef double limit_reader(const struct cgroup_version *version, const char *folder);

static double memory_limit(const struct cgroup_version *version, const char *folder)
{
    uint64_t limit = 0;
    bool known = kernel_file_number(folder, version->memory_limit, &limit);
    return known && limit < UNLIMITED_FROM ? (double)limit : INFINITY;
}

static double cpu_limit(const struct cgroup_version *version, const char *folder)
{
    char text[64], *rest;
    kernel_file_text(folder, version->cpu_quota, text, sizeof(text));
    double quota = strtod(text, &rest);
    uint64_t period = strtoull(rest, NULL, 10);
    if (quota > 0 && version->cpu_period)
        kernel_file_number(folder, version->cpu_period, &period);
    return quota > 0 && period ? quota / (double)period : INFINITY;
}

static bool lists_controller(char *names, const char *wanted)
{
    for (const char *name; (name = strsep(&names, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

/* Returns the length of the mount's part of the path. Version 1 wins on a host with both. */
static size_t find_own(struct cgroup_controller *controller, const char *root, const char *name)
{
    char listing[4096], *rest = listing;
    size_t mount_length = 0;
    kernel_file_text(root, "proc/self/cgroup", listing, sizeof(listing));
    for (char *line; controller->version != &version_1 && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *names = strsep(&line, ":");
        bool unified = line && !names[0];
        if (!line || (!unified && !lists_controller(names, name)))
            continue;
        controller->version = unified ? &version_2 : &version_1;
        snprintf(controller->own, PATH_MAX, "%s/sys/fs/cgroup%s%s", root, unified ? "" : "/",
                 unified ? "" : name);
        mount_length = strlen(controller->own);
        string_copy(controller->own + mount_length, PATH_MAX - mount_length, line);
    }
    /* A container may be told the host's path, and have its own cgroup at the mount. */
    if (controller->version && access(controller->own, F_OK) < 0)
        controller->own[mount_length] = '\0';
    return mount_length;
}

static void find_controller(struct cgroup_controller *controller, const char *root,
                            const char *name, limit_reader *read_limit)
{
    size_t mount_length = find_own(controller, root, name);
    char folder[PATH_MAX];
    string_copy(folder, sizeof(folder), controller->own);
    string_copy(controller->binding, PATH_MAX, folder);
    double lowest = INFINITY;
    while (controller->version && strlen(folder) >= mount_length) {
        double limit = read_limit(controller->version, folder);
        if (limit < lowest)
            string_copy(controller->binding, PATH_MAX, folder);
        lowest = MIN(lowest, limit);
        *strrchr(folder, '/') = '\0';
    }
}

void cgroup_find(struct cgroup *cgroup, const char *root)
{
    *cgroup = (struct cgroup){ 0 };
    find_controller(&cgroup->memory, root, "memory", memory_limit);
    find_controller(&cgroup->cpu, root, "cpu", cpu_limit);
}

static bool is_metric(const struct series *series, const void *metric)
{
    return series_is(series, *(const enum metric *)metric);
}

static void set_limit(struct store *store, enum metric metric, const struct tags *tags,
                      double limit)
{
    if (isfinite(limit))
        store_set(store, metric, tags, limit);
    else if (series_find(&store->metrics, metric, tags))
        series_remove_if(&store->metrics, is_metric, &metric);
}

static void sample_memory(struct cgroup *cgroup, struct store *store)
{
    const struct cgroup_version *version = cgroup->memory.version;
    const char *folder = cgroup->memory.binding;
    uint64_t used = 0, idle = 0, kills = 0;
    set_limit(store, M_cgroup_memory_limit_bytes, NULL, memory_limit(version, folder));
    if (kernel_file_number(folder, version->memory_usage, &used) &&
        kernel_file_field(folder, "memory.stat", version->idle_cache_key, &idle))
        store_set(store, M_cgroup_memory_usage_bytes, NULL, used - MIN(used, idle));
    if (!kernel_file_field(cgroup->memory.own, version->memory_events, "oom_kill ", &kills))
        return;
    uint64_t new_kills = older_total_rise(&cgroup->oom_kills, kills);
    store_add(store, M_cgroup_oom_kills, NULL, new_kills);
    if (new_kills)
        errors_add_own(&store->errors, LEVEL_ERROR, NULL,
                       "host memory ran out, and the kernel killed a process of the run's cgroup");
}

static void sample_cpu(struct cgroup *cgroup, const struct tags *tags, struct store *store)
{
    const struct cgroup_version *version = cgroup->cpu.version;
    char text[1024];
    uint64_t total = 0;
    set_limit(store, M_process_cpu_quota, tags, cpu_limit(version, cgroup->cpu.binding));
    kernel_file_text(cgroup->cpu.binding, "cpu.stat", text, sizeof(text));
    if (kernel_text_field(text, "nr_throttled ", &total))
        store_add(store, M_process_cpu_throttled_periods, tags,
                  older_total_rise(&cgroup->throttled_periods, total));
    if (kernel_text_field(text, version->throttled_key, &total))
        store_add(store, M_process_cpu_throttled_nanoseconds, tags,
                  older_total_rise(&cgroup->throttled_time, total * version->throttled_unit_ns));
}

void cgroup_sample(struct cgroup *cgroup, const struct tags *of_command, struct store *store)
{
    if (cgroup->memory.version)
        sample_memory(cgroup, store);
    if (cgroup->cpu.version)
        sample_cpu(cgroup, of_command, store);
}

/* Any cgroup on the way up can be the fullest. File cache does not count, since it gives way. */
bool cgroup_memory_headroom(uint64_t *bytes)
{
    if (!kernel_file_field("/proc", "meminfo", "MemAvailable:", bytes))
        return false;
    *bytes *= 1024;
    struct cgroup_controller memory = { 0 };
    size_t mount_length = find_own(&memory, "", "memory");
    for (char *folder = memory.own; memory.version && strlen(folder) >= mount_length;) {
        double limit = memory_limit(memory.version, folder);
        uint64_t used = 0;
        if (isfinite(limit)) {
            kernel_file_field(folder, "memory.stat", memory.version->anonymous_key, &used);
            *bytes = MIN(*bytes, (uint64_t)limit - MIN((uint64_t)limit, used));
        }
        *strrchr(folder, '/') = '\0';
    }
    return true;
}
