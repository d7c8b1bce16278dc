#include "analysis/host.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

#define COMMAND_LINE "process.command_line"
/* Older versions of PyTorch do not name them. */
#define LOADER_THREAD "pt_data_worker/main"

static const char *pid_of(const struct resource *resource)
{
    return strcmp(resource->kind, "process") == 0 ? tags_get(&resource->tags, TAG_PID) : NULL;
}

const char *host_process_attribute(const struct store *store, const char *pid, const char *key)
{
    for (size_t i = 0; pid && i < store->resources.count; i++) {
        const struct resource *resource = store->resources.items[i];
        if (pid_of(resource) && strcmp(pid_of(resource), pid) == 0)
            return tags_get(&resource->attributes, key);
    }
    return NULL;
}

bool host_process_uses_gpu(const struct summary *summary, const char *pid)
{
    for (size_t i = 0; pid && i < summary->ranks.count; i++)
        if (strcmp(((const struct rank *)summary->ranks.items[i])->pid, pid) == 0)
            return true;
    return false;
}

static const struct profile *threads_of(const struct store *store, enum metric metric,
                                        const char *pid)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (series_is(series, metric) && tags_has(&series->tags, TAG_PID, pid))
            return &series->profile;
    }
    return NULL;
}

/* Such a name ends in `/main` or in the thread's id. */
bool thread_is_single(const char *name)
{
    return strchr(name, '/') != NULL;
}

struct busy_thread host_busiest_thread(const struct summary *summary)
{
    struct busy_thread busiest = { 0 };
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const struct rank *rank = summary->ranks.items[i];
        const struct profile *threads =
            threads_of(summary->store, M_process_threads_cpu_nanoseconds, rank->pid);
        for (size_t j = 0; threads && j < threads->frames.count; j++) {
            const struct frame *thread = threads->frames.items[j];
            double cpu_ns = (double)thread->value - rank->wait_ns;
            if (cpu_ns > busiest.cpu_ns && thread_is_single(thread->name))
                busiest = (struct busy_thread){ rank->pid, thread->name, cpu_ns };
        }
    }
    return busiest;
}

/* To the second. */
static double alive_ns(const struct store *store, const struct resource *process)
{
    double from = fmax((double)process->first_seen_ts * NS_PER_S, (double)store->start_ns);
    double to = fmin((double)process->last_seen_ts * NS_PER_S, (double)store_end_ns(store));
    return fmax(0, to - from);
}

/* A fork keeps the command line of its parent. */
static bool is_fork_of_gpu_user(const struct summary *summary, const struct resource *process)
{
    const char *command = tags_get(&process->attributes, COMMAND_LINE);
    for (size_t i = 0; command && i < summary->ranks.count; i++) {
        const char *pid = ((const struct rank *)summary->ranks.items[i])->pid;
        const char *theirs = host_process_attribute(summary->store, pid, COMMAND_LINE);
        if (theirs && strcmp(theirs, command) == 0)
            return true;
    }
    return false;
}

static double sum_of(const struct profile *threads)
{
    double ns = 0;
    for (size_t i = 0; threads && i < threads->frames.count; i++)
        ns += (double)((const struct frame *)threads->frames.items[i])->value;
    return ns;
}

struct loaders host_loaders(const struct summary *summary)
{
    const struct store *store = summary->store;
    struct loaders loaders = { 0 };
    for (size_t i = 0; !summary->engine.name && i < store->resources.count; i++) {
        const struct resource *process = store->resources.items[i];
        const char *pid = pid_of(process);
        if (!pid || tags_has(&process->tags, TAG_ROOT_PID, pid) || !alive_ns(store, process) ||
            host_process_uses_gpu(summary, pid))
            continue;
        const struct profile *threads = threads_of(store, M_process_threads_cpu_nanoseconds, pid);
        if (!threads ||
            !(table_get(&threads->by_name, LOADER_THREAD) || is_fork_of_gpu_user(summary, process)))
            continue;
        loaders.count++;
        loaders.alive_ns += alive_ns(store, process);
        loaders.cpu_ns += sum_of(threads);
        loaders.wait_ns += sum_of(threads_of(store, M_process_threads_wait_nanoseconds, pid));
    }
    return loaders;
}

static bool is_compiler(const char *command)
{
    static const char *const names[] = { "ptxas", "nvcc", "cicc", "cc1", "cc1plus" };
    size_t length = strcspn(command, " ");
    const char *slash = memrchr(command, '/', length);
    const char *name = slash ? slash + 1 : command;
    length -= (size_t)(name - command);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

size_t host_compilers(const struct store *store)
{
    size_t count = 0;
    for (size_t i = 0; i < store->resources.count; i++) {
        const struct resource *process = store->resources.items[i];
        const char *command = tags_get(&process->attributes, COMMAND_LINE);
        count +=
            command && is_compiler(command) && process->last_seen_ts >= store->start_ns / NS_PER_S;
    }
    return count;
}

/* Workers that share their experts have no replica, but their titles still name one. */
bool host_process_is_replica(const struct store *store, const char *pid)
{
    const char *title = host_process_attribute(store, pid, "process.title");
    return title && strstr(title, "_DP");
}
