/* cgroup.h: the limits that the run's cgroups set, and how often it has hit them. */
#ifndef SOURCES_SYSTEM_CGROUP_H
#define SOURCES_SYSTEM_CGROUP_H

#include "sources/system/kernel_files.h"
#include "store/store.h"

#include <limits.h>

struct cgroup_controller {
    const struct cgroup_version *version; /* NULL: it was not found. */
    char own[PATH_MAX];
    char binding[PATH_MAX]; /* The folder with the lowest limit, from its own up to the root. */
};

struct cgroup {
    struct cgroup_controller memory;
    struct cgroup_controller cpu;
    struct older_total oom_kills;
    struct older_total throttled_periods;
    struct older_total throttled_time;
};

/* `root` comes before /proc and /sys, and is empty but in tests. */
void cgroup_find(struct cgroup *cgroup, const char *root);
/* `of_command` are the tags of the command's own process. Totals count from the first call. */
void cgroup_sample(struct cgroup *cgroup, const struct tags *of_command, struct store *store);

/* How much more memory the run can take before part of it is killed. False if it cannot be told. */
bool cgroup_memory_headroom(uint64_t *bytes);

#endif
