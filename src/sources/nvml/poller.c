#include "sources/nvml/poller.h"

#include "base/clock.h"
#include "base/thread.h"
#include "sources/nvml/visible.h"
#include "sources/nvml/xid.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PERIOD_NS NS_PER_S
#define LASTING_ROUNDS 3
#define LONGEST_RETRY_NS (60 * NS_PER_S)
#define NOT_SHOWN "NVML does not show %s. Check that `nvidia-smi -L` lists it here."

/* Shared with the sidecar's thread. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct gpu_users users;
    unsigned aim;      /* Rises when a round is wanted at once; 0 until the first. */
    unsigned aim_read; /* The aim that the latest round followed. */
    uint64_t busy_since_ns;
    uint64_t ended_ns;  /* Of the latest round. */
    uint64_t wanted_ns; /* When a round is due ahead of its time, or 0. */
    const struct gpu *chosen[GPU_LIMIT];
    size_t chosen_count;
    struct round *latest;
} shared = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The poller's own. */
static struct {
    uint64_t run_start_ns;
    bool gpm;
    bool has_too_many;
    struct list cards;
    struct list slices;
} own;

static void note(struct list *errors, enum error_level level, const struct tags *tags,
                 const char *format, ...) PRINTF_LIKE(4);

/* The source makes it one of our own errors. */
static void note(struct list *errors, enum error_level level, const struct tags *tags,
                 const char *format, ...)
{
    char message[ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    errors_add(errors, level, tags, message);
}

static bool start_nvml(char *problem, size_t size)
{
    unsigned count = 0;
    if (!nvml_start(problem, size))
        return false;
    nvml.nvmlDeviceGetCount(&count);
    own.has_too_many = count > GPU_LIMIT;
    for (unsigned i = 0; i < MIN(count, GPU_LIMIT); i++) {
        nvmlDevice_t handle; /* A GPU that denies us is not the workload's either. */
        struct gpu *card =
            nvml.nvmlDeviceGetHandleByIndex(i, &handle) ? NULL : gpu_open(handle, NULL);
        if (card)
            list_add(&own.cards, card);
    }
    if (!own.cards.count) {
        string_copy(problem, size,
                    "NVML shows no GPU. In a container, pass them in (docker run --gpus all).");
        return false;
    }
    xid_watch(&own.cards);
    return true;
}

static struct gpu *find_in(const struct list *gpus, const char *uuid)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (strcmp(((struct gpu *)gpus->items[i])->uuid, uuid) == 0)
            return gpus->items[i];
    return NULL;
}

static struct gpu *open_slice(const char *uuid)
{
    nvmlDevice_t handle, parent;
    char card_uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    if (NVML_CALL(nvmlDeviceGetHandleByUUID, uuid, &handle) ||
        NVML_CALL(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, handle, &parent) ||
        nvml.nvmlDeviceGetUUID(parent, card_uuid, sizeof(card_uuid)))
        return NULL;
    struct gpu *card = find_in(&own.cards, card_uuid);
    struct gpu *slice = card && own.slices.count < GPU_LIMIT ? gpu_open(handle, card) : NULL;
    if (slice)
        list_add(&own.slices, slice);
    return slice;
}

static struct gpu *find_gpu(const char *uuid)
{
    if (!string_starts_with(uuid, "MIG-"))
        return find_in(&own.cards, uuid);
    struct gpu *slice = find_in(&own.slices, uuid);
    return slice ? slice : open_slice(uuid);
}

/* A call that fails once, or has always failed on this machine, is no news. */
static void report_failure(struct gpu *gpu, struct list *errors)
{
    gpu->was_sound |= !gpu->failure;
    gpu->failing_rounds = gpu->failure ? gpu->failing_rounds + 1 : 0;
    if (gpu->failure == NVML_ERROR_GPU_IS_LOST)
        note(errors, LEVEL_ERROR, &gpu->tags, "%s has fallen off the bus or cannot be reached",
             gpu->uuid);
    else if (gpu_is_gone(gpu))
        note(errors, LEVEL_ERROR, &gpu->tags,
             "%s stopped answering NVML (%s), which leaves it without metrics. Look for XID "
             "errors in dmesg; a container can also lose its access to the GPU.",
             gpu->uuid, nvml.nvmlErrorString(gpu->failure));
    else if (gpu->was_sound && gpu->failing_rounds >= LASTING_ROUNDS)
        note(errors, LEVEL_WARNING, &gpu->tags,
             "%s began to fail some NVML calls (%s), so some of its metrics are missing", gpu->uuid,
             nvml.nvmlErrorString(gpu->failure));
}

static void read_gpu(struct gpu *gpu, const struct gpu_users *users, struct store *out)
{
    gpu->answered = false;
    gpu->failure = NVML_SUCCESS;
    gpu_read_memory(gpu, out);
    gpu_read_process_memory(gpu, users, out);
    /* All else would describe the whole card, not a slice of it. */
    if (!gpu->card) {
        gpu_read_utilization(gpu, own.run_start_ns, out);
        if (own.gpm)
            gpu_read_gpm(gpu, out);
        gpu_read_numbers(gpu, out);
        gpu_read_nvlink(gpu, out);
    }
    gpu->rounds++;
    report_failure(gpu, &out->errors);
    if (gpu_is_gone(gpu))
        return;
    struct resource *device =
        resources_see(&out->resources, "device", &gpu->tags, own.run_start_ns / NS_PER_S);
    if (device)
        tags_set_all(&device->attributes, &gpu->attributes);
}

static void announce_choice(const struct round *round)
{
    pthread_mutex_lock(&shared.lock);
    memcpy(shared.chosen, round->gpus, sizeof(shared.chosen));
    shared.chosen_count = round->gpu_count;
    pthread_mutex_unlock(&shared.lock);
}

static void read_round(struct gpu_users *users, struct round *round)
{
    if (!users->gpu_count)
        visible_gpus(&own.cards, users);
    struct gpu *gpus[GPU_LIMIT];
    size_t count = 0;
    const char *unseen = NULL;
    for (size_t i = 0; i < users->gpu_count; i++) {
        struct gpu *gpu = find_gpu(users->uuids[i]);
        if (gpu) {
            round->gpus[count] = gpu;
            gpus[count++] = gpu;
        } else if (!unseen) {
            unseen = users->uuids[i];
        }
    }
    round->gpu_count = count;
    if (unseen && count)
        note(&round->readings.errors, LEVEL_WARNING, &(struct tags){ 0 }, NOT_SHOWN, unseen);
    else if (unseen)
        snprintf(round->problem, sizeof(round->problem), NOT_SHOWN, unseen);
    if (own.has_too_many)
        note(&round->readings.errors, LEVEL_WARNING, &(struct tags){ 0 },
             "only the first %d GPUs of this machine have metrics", GPU_LIMIT);
    announce_choice(round);
    for (size_t i = 0; i < count; i++)
        read_gpu(gpus[i], users, &round->readings);
}

/* Returns the aim to follow, once it is time for a round. */
static unsigned await_turn(uint64_t due_ns, struct gpu_users *users)
{
    pthread_mutex_lock(&shared.lock);
    while (shared.aim == shared.aim_read &&
           condition_wait_until(&shared.changed, &shared.lock,
                                shared.wanted_ns ? MIN(due_ns, shared.wanted_ns) : due_ns))
        continue;
    shared.wanted_ns = 0;
    unsigned aim = shared.aim;
    *users = shared.users;
    shared.busy_since_ns = clock_monotonic_ns();
    pthread_mutex_unlock(&shared.lock);
    return aim;
}

static void hand_over(struct round *round, unsigned aim)
{
    pthread_mutex_lock(&shared.lock);
    struct round *unread = shared.latest;
    shared.latest = round;
    shared.aim_read = aim;
    shared.busy_since_ns = 0;
    shared.ended_ns = clock_monotonic_ns();
    pthread_cond_broadcast(&shared.changed);
    pthread_mutex_unlock(&shared.lock);
    round_free(unread);
}

static void *poll_forever(void *unused)
{
    static struct gpu_users users;
    bool started = false;
    for (uint64_t due_ns = 0, retry_ns = PERIOD_NS;;) {
        unsigned aim = await_turn(due_ns, &users);
        due_ns = clock_monotonic_ns() + (started ? PERIOD_NS : retry_ns);
        struct round *round = calloc(1, sizeof(*round));
        if (round)
            round->began_ns = clock_monotonic_ns();
        if (round && !started && !(started = start_nvml(round->problem, sizeof(round->problem))))
            retry_ns = MIN(retry_ns * 2, LONGEST_RETRY_NS);
        if (round && started && aim)
            read_round(&users, round);
        hand_over(round, aim);
    }
    return unused;
}

int poller_start(uint64_t run_start_ns, bool gpm)
{
    own.run_start_ns = run_start_ns;
    own.gpm = gpm;
    condition_init(&shared.changed);
    return thread_start("nvml", poll_forever, NULL);
}

void poller_aim(const struct gpu_users *users)
{
    pthread_mutex_lock(&shared.lock);
    if (!shared.aim || users->gpu_count != shared.users.gpu_count) {
        shared.aim++;
        pthread_cond_broadcast(&shared.changed);
    }
    shared.users = *users;
    pthread_mutex_unlock(&shared.lock);
}

void poller_hurry(void)
{
    pthread_mutex_lock(&shared.lock);
    if (!shared.busy_since_ns && !shared.wanted_ns) {
        shared.wanted_ns = shared.ended_ns + GPM_INTERVAL_NS;
        pthread_cond_broadcast(&shared.changed);
    }
    pthread_mutex_unlock(&shared.lock);
}

void poller_await(uint64_t deadline_ns)
{
    pthread_mutex_lock(&shared.lock);
    while (shared.aim != shared.aim_read &&
           condition_wait_until(&shared.changed, &shared.lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&shared.lock);
}

struct round *poller_take(void)
{
    pthread_mutex_lock(&shared.lock);
    struct round *round = shared.latest;
    shared.latest = NULL;
    pthread_mutex_unlock(&shared.lock);
    return round;
}

void round_free(struct round *round)
{
    if (round)
        store_clear(&round->readings);
    free(round);
}

size_t poller_chosen(const struct gpu *gpus[GPU_LIMIT])
{
    pthread_mutex_lock(&shared.lock);
    memcpy(gpus, shared.chosen, sizeof(shared.chosen));
    size_t count = shared.chosen_count;
    pthread_mutex_unlock(&shared.lock);
    return count;
}

uint64_t poller_busy_ns(void)
{
    pthread_mutex_lock(&shared.lock);
    uint64_t since = shared.busy_since_ns;
    pthread_mutex_unlock(&shared.lock);
    return since ? clock_monotonic_ns() - since : 0;
}
