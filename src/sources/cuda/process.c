#include "sources/cuda/process.h"

#include "base/clock.h"
#include "base/proc.h"
#include "sources/cuda/census.h"
#include "sources/cuda/detail.h"
#include "sources/cuda/device_uuid.h"
#include "sources/cuda/estimates.h"
#include "sources/cuda/leak.h"
#include "sources/cuda/line_texts.h"
#include "sources/cuda/totals.h"
#include "sources/pid_reuse.h"
#include "sources/process_resource.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOSS_DAMAGED "damaged_ledger"

struct cuda_process {
    struct ledger_reader *reader;
    pid_t pid;
    pid_t root;
    uint64_t start_ticks; /* 0: unknown. */
    bool came_late;       /* It was gone before we opened its ledger. */
    struct tags tags;
    struct ledger_status status;
    struct detail detail;
    struct estimates estimates;
    struct line_texts texts;
    struct memory_watch memory;
    struct native_names names;
    bool has_status;
    bool damaged;
    uint32_t notices_reported;
    uint64_t traced_ns;
    uint64_t counted_at_ns; /* Unix time: when we last found that light mode had counted work. */
    struct leak leak;
    size_t peers; /* The run's live processes, itself included. */
    uint64_t heartbeat;
    uint64_t heartbeat_seen_ns;
};

void cuda_process_declare_losses(struct store *store)
{
    totals_declare_losses(store);
    store_count_lost(store, LOSS_DAMAGED, 0);
    store_count_lost(store, LOSS_DETAIL, 0);
    store_add(store, M_graphsignal_unflushed_processes, NULL, 0);
}

int cuda_process_open(struct cuda_process **out, int ledger_fd, pid_t pid, pid_t root)
{
    struct cuda_process *process = calloc(1, sizeof(*process));
    if (!process) {
        close(ledger_fd);
        return -ENOMEM;
    }
    int err = ledger_reader_open(&process->reader, ledger_fd);
    if (err) {
        cuda_process_close(process);
        return err;
    }
    struct proc_stat stat;
    process->pid = pid;
    process->root = root;
    process->detail.pid = pid;
    err = proc_read_stat(pid, &stat);
    process->start_ticks = err ? 0 : stat.start_ticks;
    line_texts_open(&process->texts, pid, process->start_ticks);
    process->names = (struct native_names){ .owner = process->texts.owner, .pid = pid };
    process->came_late = err == -ENOENT || err == -ESRCH;
    process->heartbeat_seen_ns = clock_monotonic_ns();
    tags_set_number(&process->tags, TAG_PID, pid);
    *out = process;
    return 0;
}

void cuda_process_name_step(struct cuda_process *process, const char *pattern)
{
    process->detail.steps.log.pattern = pattern;
}

void cuda_process_close(struct cuda_process *process)
{
    if (!process)
        return;
    ledger_reader_close(process->reader);
    detail_clear(&process->detail);
    line_texts_close(&process->texts);
    memory_watch_clear(&process->memory);
    native_names_close(&process->names);
    tags_clear(&process->tags);
    free(process);
}

pid_t cuda_process_pid(const struct cuda_process *process)
{
    return process->pid;
}

const struct tags *cuda_process_tags(const struct cuda_process *process)
{
    return &process->tags;
}

const struct ledger_status *cuda_process_status(const struct cuda_process *process)
{
    return &process->status;
}

struct cuda_progress cuda_process_progress(const struct cuda_process *process)
{
    uint64_t settled_ns = process->detail.settled_until_ns;
    uint64_t delay_ns = CUDA_SETTLING_NS + batches_delay_ns(&process->detail.batches);
    bool may_bring_more = process->status.tracing == LEDGER_TRACING_ON && !process->damaged;
    return (struct cuda_progress){
        may_bring_more ? settled_ns - MIN(settled_ns, delay_ns) : UINT64_MAX,
        MAX(process->detail.worked_until_ns, process->counted_at_ns),
    };
}

void cuda_process_note_recording_edge(struct cuda_process *process)
{
    uint64_t now = clock_unix_ns();
    process->detail.host.idle.released_until_ns = process->detail.steps.totals.edge_ns = now;
}

uint64_t cuda_process_records(const struct cuda_process *process)
{
    return ledger_reader_records(process->reader);
}

static int read_status(struct cuda_process *process)
{
    int err = ledger_reader_status(process->reader, &process->status);
    if (err || process->has_status)
        return err;
    /* Taken once: they name the process's series, which must not move. */
    process->has_status = true;
    for (size_t i = 0; i < LEDGER_TAGS; i++)
        if (process->status.tags[i].key[0] && process->status.tags[i].value[0])
            tags_set(&process->tags, process->status.tags[i].key, process->status.tags[i].value);
    tags_set_number(&process->tags, TAG_PID, process->pid);
    return 0;
}

static bool lacks_cupti(const struct ledger_status *status)
{
    return status->tracing == LEDGER_TRACING_NEVER && status->control_failed;
}

/* Without CUPTI we cannot tell which GPUs it uses, and take all that it can see. */
static void list_gpus(const struct cuda_process *process, bool ended, struct gpu_users *gpus,
                      struct text *list)
{
    for (uint32_t i = 0; i < process->status.device_count; i++) {
        const struct ledger_device *device = &process->status.devices[i];
        char uuid[GPU_UUID_SIZE];
        if ((!device->used && !lacks_cupti(&process->status)) || !device_uuid_format(device, uuid))
            continue;
        gpu_users_add(gpus, uuid, ended ? 0 : process->pid);
        text_printf(list, "%s%s", list->length ? "," : "", uuid);
    }
}

static void describe(struct cuda_process *process, struct store *store, struct gpu_users *gpus,
                     bool ended)
{
    const struct ledger_status *status = &process->status;
    for (; process->notices_reported < status->notice_count; process->notices_reported++)
        errors_add_own(&store->errors, LEVEL_WARNING, &process->tags, "%s",
                       status->notices[process->notices_reported]);

    struct text list = { 0 };
    list_gpus(process, ended, gpus, &list);
    struct resource *resource = process_resource_see(store, process->pid, process->root);
    if (resource) {
        pid_reuse_note_owner(resource,
                             process->came_late ? START_TICKS_GONE : process->start_ticks);
        process_resource_set_command(resource, status->command, status->command_size);
        process_resource_set_title(resource, status->title, status->title_size);
        if (list.length)
            tags_set_attribute(&resource->attributes, "process.gpus", list.data);
        if (status->cupti_path[0]) {
            tags_set_attribute(&resource->attributes, "cupti.path", status->cupti_path);
            tags_set_number(&resource->attributes, "cupti.version", status->cupti_version);
        }
    }
    text_clear(&list);
}

static void publish_coverage(struct cuda_process *process, struct store *store)
{
    const struct ledger_status *status = &process->status;
    if (status->tracing == LEDGER_TRACING_NEVER && (status->control_failed || !status->elapsed_ns))
        return;
    uint64_t traced = MIN(status->traced_ns, status->elapsed_ns);
    store_set(store, M_cuda_trace_coverage, &process->tags,
              status->elapsed_ns ? (double)traced / (double)status->elapsed_ns : 1);
    store_add(store, M_cuda_traced_nanoseconds, &process->tags,
              traced - MIN(traced, process->traced_ns));
    process->traced_ns = MAX(process->traced_ns, traced);
}

static bool is_age_of(const struct series *series, const void *tags)
{
    return series_is(series, M_cuda_data_age_nanoseconds) && tags_compare(&series->tags, tags) == 0;
}

static struct detail_reading reading_of(struct cuda_process *process, struct store *store,
                                        bool ended)
{
    return (struct detail_reading){ process->reader, &process->status, &process->tags, store,
                                    ended };
}

static bool measures_anything(const struct ledger_status *status)
{
    return status->tracing != LEDGER_TRACING_NEVER || status->has_probes || status->has_ranges;
}

static int read_totals(struct cuda_process *process, struct store *store, bool ended)
{
    struct totals_gains gains = { .memory = &process->memory };
    size_t known_stacks = stacks_all(&store->stacks)->count;
    int err = totals_read(process->reader, &process->status, ended, &process->tags, &process->names,
                          store, &gains);
    line_texts_update(&process->texts, &store->stacks, known_stacks);
    process->detail.missed += gains.missed;
    process->estimates.undivided_ns += gains.estimated_busy_ns;
    if (gains.counted)
        process->counted_at_ns = clock_unix_ns();
    return err;
}

size_t cuda_process_drain(struct cuda_process *process, struct store *store)
{
    /* The next full read reports a damaged ledger. */
    if (read_status(process) == -EBADMSG || !measures_anything(&process->status) ||
        read_totals(process, store, false) < 0)
        return 0;
    struct detail_reading reading = reading_of(process, store, false);
    return detail_read(&process->detail, &reading);
}

static void read_threads(struct cuda_process *process, struct store *store, bool ended)
{
    struct resource *resource = process_resource_see(store, process->pid, process->root);
    struct detail_reading reading = reading_of(process, store, ended);
    if (resource)
        census_read(&resource->census, &process->detail, &reading);
}

static void read_ledger(struct cuda_process *process, struct store *store, struct gpu_users *gpus,
                        bool ended)
{
    const struct ledger_status *status = &process->status;
    /* The status comes first: the totals are then at least as complete as it says. */
    int err = read_status(process);
    bool has_memory = memory_watch_read(&process->memory, process->reader);
    if (process->has_status) {
        describe(process, store, gpus, ended);
        publish_coverage(process, store);
    }
    if (err != -EBADMSG && process->has_status && measures_anything(status)) {
        err = read_totals(process, store, ended);
        struct detail_reading reading = reading_of(process, store, ended);
        process->detail.missed += ended && !ledger_reader_flushed(process->reader);
        detail_read(&process->detail, &reading);
        if (status->has_estimates)
            estimates_publish(&process->estimates, &process->detail, &reading);
        if (status->tracing != LEDGER_TRACING_NEVER) {
            detail_publish(&process->detail, &reading);
            store_set(store, M_cuda_graph_trace_mode, &process->tags, status->node_mode != 0);
            leak_publish(&process->leak, status, &process->tags, process->peers, store);
        }
    } else if (err != -EBADMSG && status->has_cuda) {
        err = read_totals(process, store, ended); /* For the stacks of its threads. */
    }
    if (err != -EBADMSG && status->has_cuda)
        read_threads(process, store, ended);
    if (has_memory && process->has_status) {
        struct detail_reading reading = reading_of(process, store, ended || err == -EBADMSG);
        memory_watch_publish(&process->memory, &reading);
    }
    if (err == -EBADMSG && !process->damaged) {
        process->damaged = true;
        store_count_lost(store, LOSS_DAMAGED, 1);
        errors_add_own(&store->errors, LEVEL_ERROR, &process->tags,
                       "process %d has overwritten the profiler's memory, so its CUDA totals no "
                       "longer rise",
                       (int)process->pid);
    }

    uint64_t now = clock_monotonic_ns();
    if (ended)
        series_remove_if(&store->metrics, is_age_of, &process->tags);
    else if (status->tracing != LEDGER_TRACING_NEVER)
        store_set(store, M_cuda_data_age_nanoseconds, &process->tags,
                  now - MIN(now, status->complete_until_ns));
}

void cuda_process_read(struct cuda_process *process, size_t peers, struct store *store,
                       struct gpu_users *gpus)
{
    process->peers = peers;
    read_ledger(process, store, gpus, false);
}

void cuda_process_finish(struct cuda_process *process, struct store *store, struct gpu_users *gpus)
{
    read_ledger(process, store, gpus, true);
    line_texts_finish(&process->texts, &store->stacks);
    if (measures_anything(&process->status) && !ledger_reader_flushed(process->reader))
        store_add(store, M_graphsignal_unflushed_processes, NULL, 1);
}

bool cuda_process_has_ended(struct cuda_process *process, bool connected, uint64_t silence_ns)
{
    if (ledger_reader_flushed(process->reader) ||
        (kill(process->pid, 0) < 0 && errno == ESRCH && !connected))
        return true;
    struct proc_stat stat;
    bool known = proc_read_stat(process->pid, &stat) == 0;
    if (known && (!proc_is_alive(&stat) ||
                  (process->start_ticks && stat.start_ticks != process->start_ticks)))
        return true;

    uint64_t heartbeat = ledger_reader_heartbeat(process->reader), now = clock_monotonic_ns();
    if (connected || heartbeat != process->heartbeat || (known && proc_is_stopped(&stat)))
        process->heartbeat_seen_ns = now;
    process->heartbeat = heartbeat;
    return now - process->heartbeat_seen_ns > silence_ns;
}

bool cuda_process_has_exited(const struct cuda_process *process)
{
    return ledger_reader_flushed(process->reader);
}

bool cuda_process_has_died(struct cuda_process *process)
{
    struct proc_stat stat;
    /* With tracing broken, even an orderly exit leaves it unflushed. */
    return !ledger_reader_flushed(process->reader) &&
           process->status.tracing != LEDGER_TRACING_BROKEN &&
           (proc_read_stat(process->pid, &stat) < 0 || !proc_is_alive(&stat));
}
