#include "sources/system/source.h"

#include "base/clock.h"
#include "sources/system/cgroup.h"
#include "sources/system/kernel_files.h"
#include "sources/system/nics.h"
#include "sources/system/processes.h"

#include <errno.h>
#include <stdlib.h>

/* A chore gets 0.2% of a core. One that needs more, for thousands of threads, comes less often. */
#define REST_PER_WORK 500
#define LONGEST_REST_NS (30 * NS_PER_S)
#define TICKS_PER_SEARCH 2
#define TICKS_PER_NIC_STATE 30

enum chore {
    CHORE_PROCESSES,
    CHORE_THREADS,
    CHORE_MACHINE,
    CHORE_COUNT,
};

struct system_source {
    struct store *store;
    struct processes processes;
    struct tags of_command;
    struct cgroup cgroup;
    struct list nics;
    uint64_t ticks;
    uint64_t search_at_tick;
    uint64_t nic_state_at_tick;
    uint64_t debt_ns[CHORE_COUNT]; /* The rest that each still owes. */
};

int system_source_open(struct system_source **out, pid_t workload, struct store *store)
{
    struct system_source *source = calloc(1, sizeof(*source));
    if (!source)
        return -ENOMEM;
    source->store = store;
    source->processes.root = workload;
    processes_follow(&source->processes, workload);
    tags_set_number(&source->of_command, TAG_PID, workload);
    cgroup_find(&source->cgroup, "");
    nics_find(&source->nics, "");
    *out = source;
    return 0;
}

void system_source_close(struct system_source *source)
{
    if (!source)
        return;
    processes_clear(&source->processes);
    tags_clear(&source->of_command);
    nics_clear(&source->nics);
    free(source);
}

static void sample_processes(struct system_source *source)
{
    /* Not at the start, when a new child still bears its parent's command line. */
    if (source->ticks > source->search_at_tick) {
        source->search_at_tick = source->ticks + TICKS_PER_SEARCH - 1;
        processes_search(&source->processes);
    }
    processes_sample(&source->processes, source->store);
}

void system_source_sample_threads(struct system_source *source)
{
    processes_sample_threads(&source->processes, source->store);
}

static void sample_machine(struct system_source *source)
{
    char memory[256];
    uint64_t total_kb = 0, available_kb = 0;
    if (kernel_file_text("/proc", "meminfo", memory, sizeof(memory)) &&
        kernel_text_field(memory, "MemTotal:", &total_kb) &&
        kernel_text_field(memory, "MemAvailable:", &available_kb))
        store_set(source->store, M_host_memory_usage_bytes, NULL,
                  (total_kb - MIN(total_kb, available_kb)) * 1024);
    cgroup_sample(&source->cgroup, &source->of_command, source->store);

    bool everything = source->ticks >= source->nic_state_at_tick;
    if (everything)
        source->nic_state_at_tick = source->ticks + TICKS_PER_NIC_STATE;
    nics_sample(&source->nics, everything, source->store);
}

static uint64_t own_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec;
}

void system_source_sample(struct system_source *source, const struct gpu_users *gpus)
{
    static void (*const chores[CHORE_COUNT])(struct system_source *) = {
        [CHORE_PROCESSES] = sample_processes,
        [CHORE_THREADS] = system_source_sample_threads,
        [CHORE_MACHINE] = sample_machine,
    };
    for (size_t i = 0; i < gpus->user_count; i++)
        processes_follow(&source->processes, gpus->users[i].pid);
    for (int i = 0; i < CHORE_COUNT; i++) {
        uint64_t *debt_ns = &source->debt_ns[i];
        *debt_ns -= MIN(*debt_ns, NS_PER_S);
        if (*debt_ns >= NS_PER_S)
            continue;
        uint64_t before = own_cpu_ns();
        chores[i](source);
        uint64_t cost = own_cpu_ns() - before;
        *debt_ns = MIN(LONGEST_REST_NS, *debt_ns + cost * REST_PER_WORK);
    }
    source->ticks++;
}

void system_source_sample_last(struct system_source *source)
{
    cgroup_sample(&source->cgroup, &source->of_command, source->store);
}
