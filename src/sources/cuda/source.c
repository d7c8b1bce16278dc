#include "sources/cuda/source.h"

#include "base/clock.h"
#include "sources/cuda/process.h"
#include "sources/cuda/requests.h"
#include "sources/pid_reuse.h"
#include "store/ending.h"

#include <errno.h>
#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A live process beats ten times a second, except while it waits for a flush. */
#define SILENCE_NS (3 * NS_PER_S)
#define SILENCE_AT_END_NS (200 * NS_PER_MS)
/* A ring holds 65,536 events, so a process that makes many is drained more often. */
#define DRAIN_NS (100 * NS_PER_MS)
#define DRAIN_BUSY_NS (20 * NS_PER_MS)
#define BUSY_EVENTS_PER_S 100000
#define LOSS_NO_LEDGER "no_ledger"
#define NO_DESCRIPTORS "the sidecar is out of descriptors"

struct member {
    struct cuda_source *source;
    struct cuda_process *process;
    uint64_t ledger_id;
    struct event *connection; /* NULL while there is none. */
    uint64_t disconnected_ns;
};

struct cuda_source {
    struct event_base *base;
    const struct run *run;
    struct store *store;
    struct door *door;
    struct requests *requests;
    struct event *drain;
    uint64_t drain_ns; /* The wait before the next one. */
    struct list members;
    struct list finished; /* Their tags, oldest first. */
    struct gpu_users gpus;
    bool saw_process;
    uint64_t first_death_ns; /* 0: none yet. */
};

static void disconnect(struct member *member)
{
    if (!member->connection)
        return;
    int socket = event_get_fd(member->connection);
    event_free(member->connection);
    close(socket);
    member->connection = NULL;
    member->disconnected_ns = clock_monotonic_ns();
}

static void free_member(struct member *member)
{
    disconnect(member);
    cuda_process_close(member->process);
    free(member);
}

static void free_tags(struct tags *tags)
{
    tags_clear(tags);
    free(tags);
}

/* The series of such a pid must stay where they are. */
static bool pid_is_live(const struct cuda_source *source, const char *pid)
{
    for (size_t i = 0; i < source->members.count; i++) {
        const struct member *member = source->members.items[i];
        if (tags_has(cuda_process_tags(member->process), TAG_PID, pid))
            return true;
    }
    return strtol(pid, NULL, 10) == source->run->workload;
}

/* An exec puts several ledgers under one pid. */
static bool pid_is_in_use(const struct cuda_source *source, const char *pid)
{
    for (size_t i = 0; i < source->finished.count; i++)
        if (tags_has(source->finished.items[i], TAG_PID, pid))
            return true;
    return pid_is_live(source, pid);
}

/* Merges all that the store has under a pid into `exited`, so that its next owner starts at 0. */
static void vacate_pid(struct cuda_source *source, pid_t number)
{
    struct tags dropped = { 0 };
    char pid[16];
    snprintf(pid, sizeof(pid), "%d", (int)number);
    if (pid_is_live(source, pid))
        return;
    for (size_t i = source->finished.count; i-- > 0;) {
        if (!tags_has(source->finished.items[i], TAG_PID, pid))
            continue;
        tags_set_all(&dropped, source->finished.items[i]);
        free_tags(list_remove_at(&source->finished, i));
    }
    store_merge_tagged(source->store, TAG_PID, pid, PID_EXITED, &dropped);
    tags_clear(&dropped);
}

static void remember_finished(struct cuda_source *source, const struct tags *of_process)
{
    struct tags *tags = calloc(1, sizeof(*tags));
    if (!tags)
        return;
    tags_set_all(tags, of_process);
    if (tags->failed || list_add(&source->finished, tags) < 0)
        free_tags(tags);
    if (source->finished.count <= FINISHED_PROCESSES_KEPT)
        return;

    struct tags *oldest = list_remove_at(&source->finished, 0);
    const char *pid = tags_get(oldest, TAG_PID);
    if (pid && !pid_is_in_use(source, pid)) {
        store_merge_tagged(source->store, TAG_PID, pid, PID_EXITED, oldest);
        limits_reach(source->store, LIMIT_FINISHED_PROCESSES);
    }
    free_tags(oldest);
}

/* A process with probes or NVTX ranges joins the run without CUDA too. */
static bool has_cuda(const struct member *member)
{
    return cuda_process_status(member->process)->has_cuda;
}

/* Deaths are not noticed in their order, but sockets close in it. The command's is its outcome. */
static void report_if_first_death(struct member *member)
{
    struct cuda_source *source = member->source;
    pid_t pid = cuda_process_pid(member->process);
    disconnect(member);
    if (pid == source->run->workload || !has_cuda(member) ||
        !cuda_process_has_died(member->process) ||
        (source->first_death_ns && source->first_death_ns <= member->disconnected_ns))
        return;
    source->first_death_ns = member->disconnected_ns;
    const struct tags *tags = cuda_process_tags(member->process);
    const char *rank = tags_get(tags, "process.rank");
    errors_retract_own(&source->store->errors, FIRST_DEATH);
    errors_add_own(&source->store->errors, LEVEL_WARNING, tags, FIRST_DEATH "%d%s%s", (int)pid,
                   rank ? ", rank " : "", rank ? rank : "");
}

static bool finish_if_ended(struct member *member, uint64_t silence_ns)
{
    struct cuda_source *source = member->source;
    if (!cuda_process_has_ended(member->process, member->connection != NULL, silence_ns))
        return false;
    cuda_process_finish(member->process, source->store, &source->gpus);
    if (cuda_process_has_exited(member->process))
        pid_reuse_note_exit(source->store, cuda_process_pid(member->process));
    source->saw_process |= has_cuda(member);
    source->run->ended->processes++;
    source->run->ended->records += cuda_process_records(member->process);
    report_if_first_death(member);
    list_remove(&source->members, member);
    remember_finished(source, cuda_process_tags(member->process));
    free_member(member);
    return true;
}

static bool is_still_connected(const struct member *member)
{
    char unexpected;
    return member->connection &&
           channel_receive(event_get_fd(member->connection), &unexpected, 1, NULL) == -EAGAIN;
}

static void on_readable(evutil_socket_t socket, short events, void *context)
{
    (void)socket, (void)events;
    struct member *member = context;
    if (is_still_connected(member))
        return;
    disconnect(member);
    finish_if_ended(member, SILENCE_NS);
}

static const char *advice_for(int err)
{
    if (err == EFBIG)
        return " Raise `ulimit -f` to 64 MiB or more.";
    if (err == EMFILE)
        return " Raise `ulimit -Hn`.";
    return err == EBADF ? " It had closed our descriptors." : "";
}

static void report_no_ledger(struct cuda_source *source, const struct visitor *visitor, int err)
{
    struct tags tags = { 0 };
    tags_set_number(&tags, TAG_PID, visitor->pid);
    source->saw_process = true;
    store_count_lost(source->store, LOSS_NO_LEDGER, 1);
    errors_add_own(&source->store->errors, LEVEL_ERROR, &tags,
                   "a CUDA process is not profiled, because it could not share its totals: %s.%s",
                   strerror(err), advice_for(err));
    tags_clear(&tags);
}

static void drain_after(struct cuda_source *source, uint64_t ns)
{
    struct timeval delay = clock_timeval(source->drain_ns = ns);
    event_add(source->drain, &delay);
}

static void on_drain(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct cuda_source *source = context;
    size_t most = 0;
    for (size_t i = 0; i < source->members.count; i++) {
        size_t count =
            cuda_process_drain(((struct member *)source->members.items[i])->process, source->store);
        most = MAX(most, count);
    }
    if (source->members.count)
        drain_after(source, most * NS_PER_S > BUSY_EVENTS_PER_S * source->drain_ns ? DRAIN_BUSY_NS
                                                                                   : DRAIN_NS);
}

static void make_way_for(struct cuda_source *source, pid_t pid)
{
    for (size_t i = source->members.count; i-- > 0;) {
        struct member *member = source->members.items[i];
        if (cuda_process_pid(member->process) == pid)
            finish_if_ended(member, SILENCE_NS);
    }
    if (pid_reuse_by_newcomer(source->store, pid))
        vacate_pid(source, pid);
}

static struct member *add_member(struct cuda_source *source, const struct visitor *visitor)
{
    if (visitor->ledger_fd < 0) {
        report_no_ledger(source, visitor, visitor->hello.error ? visitor->hello.error : EBADF);
        return NULL;
    }
    make_way_for(source, visitor->pid);
    struct cuda_process *process = NULL;
    int err = cuda_process_open(&process, visitor->ledger_fd, visitor->pid, source->run->workload);
    struct member *member = err ? NULL : calloc(1, sizeof(*member));
    if (!member || list_add(&source->members, member) < 0) {
        report_no_ledger(source, visitor, err ? -err : ENOMEM);
        cuda_process_close(process);
        free(member);
        return NULL;
    }
    *member = (struct member){ source, process, visitor->hello.ledger_id, NULL, 0 };
    cuda_process_name_step(process, source->run->settings->step);
    struct budget *budget = &source->store->budget;
    budget->processes = MAX(budget->processes, source->members.count);
    if (!event_pending(source->drain, EV_TIMEOUT, NULL))
        drain_after(source, DRAIN_BUSY_NS);
    return member;
}

static void send_control(const struct member *member)
{
    const struct control *control = member->source->run->control;
    if (member->connection)
        channel_send(event_get_fd(member->connection), control, sizeof(*control), -1);
}

static void broadcast_control(void *context)
{
    const struct cuda_source *source = context;
    for (size_t i = 0; i < source->members.count; i++)
        send_control(source->members.items[i]);
}

static void list_processes(void *context, struct list *processes)
{
    struct cuda_source *source = context;
    cuda_source_read(source);
    for (size_t i = 0; i < source->members.count; i++)
        list_add(processes, ((struct member *)source->members.items[i])->process);
}

static bool on_visitor(void *context, const struct visitor *visitor)
{
    struct cuda_source *source = context;
    if (visitor->hello.request) {
        requests_handle(source->requests, visitor);
        return true;
    }
    struct member *member = NULL;
    for (size_t i = 0; i < source->members.count; i++)
        if (((struct member *)source->members.items[i])->ledger_id == visitor->hello.ledger_id)
            member = source->members.items[i];
    if (member && visitor->ledger_fd >= 0)
        close(visitor->ledger_fd);
    if (!member && !(member = add_member(source, visitor)))
        return false;

    disconnect(member);
    member->connection =
        event_new(source->base, visitor->socket, EV_READ | EV_PERSIST, on_readable, member);
    if (member->connection)
        event_add(member->connection, NULL);
    send_control(member);
    return member->connection != NULL;
}

int cuda_source_open(struct cuda_source **out, struct event_base *base, const struct run *run,
                     struct store *store)
{
    struct cuda_source *source = calloc(1, sizeof(*source));
    if (!source)
        return -ENOMEM;
    source->base = base;
    source->run = run;
    source->store = store;
    struct audience audience = { source, broadcast_control, list_processes };
    source->drain = evtimer_new(base, on_drain, source);
    int err = source->drain ? requests_open(&source->requests, base, run, &audience) : -ENOMEM;
    if (err || (err = door_open(&source->door, base, run, on_visitor, source))) {
        cuda_source_close(source);
        return err;
    }
    *out = source;
    return 0;
}

void cuda_source_close(struct cuda_source *source)
{
    if (!source)
        return;
    if (source->drain)
        event_free(source->drain);
    door_close(source->door);
    requests_close(source->requests);
    for (size_t i = 0; i < source->members.count; i++)
        free_member(source->members.items[i]);
    for (size_t i = 0; i < source->finished.count; i++)
        free_tags(source->finished.items[i]);
    list_clear(&source->members);
    list_clear(&source->finished);
    free(source);
}

static void read_members(struct cuda_source *source, uint64_t silence_ns)
{
    cuda_process_declare_losses(source->store);
    store_count_lost(source->store, LOSS_NO_LEDGER, 0);
    source->gpus.user_count = 0;
    for (size_t i = 0; i < source->members.count;) {
        struct member *member = source->members.items[i];
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a member that is freed leaves the list. */
        if (!is_still_connected(member))
            disconnect(member);
        if (!finish_if_ended(member, silence_ns)) {
            cuda_process_read(member->process, source->members.count, source->store, &source->gpus);
            source->saw_process |= has_cuda(member);
            i++;
        }
    }
    if (source->gpus.user_count == GPU_USER_LIMIT)
        limits_reach(source->store, LIMIT_GPU_USERS);
    for (pid_t pid; (pid = pid_reuse_take_request(source->store));)
        vacate_pid(source, pid);
}

void cuda_source_read(struct cuda_source *source)
{
    read_members(source, SILENCE_NS);
    if (door_is_blocked(source->door))
        errors_add_own(&source->store->errors, LEVEL_ERROR, NULL,
                       NO_DESCRIPTORS
                       ", so some CUDA processes are not counted until others end.%s",
                       advice_for(EMFILE));
    else
        errors_retract_own(&source->store->errors, NO_DESCRIPTORS);
}

size_t cuda_source_read_last(struct cuda_source *source)
{
    size_t admitted;
    do { /* Those that have ended make room for more. */
        door_admit_waiting(source->door);
        admitted = source->members.count;
        read_members(source, SILENCE_AT_END_NS);
    } while (source->members.count < admitted && door_is_blocked(source->door));
    door_turn_away_blocked(source->door);
    errors_retract_own(&source->store->errors, NO_DESCRIPTORS);
    return source->members.count;
}

void cuda_source_ask_for_flush(struct cuda_source *source)
{
    source->run->control->flushes++;
    broadcast_control(source);
}

void cuda_source_note_recording_edge(struct cuda_source *source)
{
    for (size_t i = 0; i < source->members.count; i++)
        cuda_process_note_recording_edge(((struct member *)source->members.items[i])->process);
}

struct cuda_progress cuda_source_progress(const struct cuda_source *source)
{
    struct cuda_progress all = { UINT64_MAX, 0 };
    for (size_t i = 0; i < source->members.count; i++) {
        struct cuda_progress one =
            cuda_process_progress(((struct member *)source->members.items[i])->process);
        all.settled_until_ns = MIN(all.settled_until_ns, one.settled_until_ns);
        all.worked_until_ns = MAX(all.worked_until_ns, one.worked_until_ns);
    }
    return all;
}

struct requests *cuda_source_requests(const struct cuda_source *source)
{
    return source->requests;
}

size_t cuda_source_running(const struct cuda_source *source)
{
    size_t count = 0;
    for (size_t i = 0; i < source->members.count; i++)
        count += has_cuda(source->members.items[i]);
    return count;
}

const struct gpu_users *cuda_source_gpus(const struct cuda_source *source)
{
    return &source->gpus;
}

bool cuda_source_saw_process(const struct cuda_source *source)
{
    return source->saw_process;
}
