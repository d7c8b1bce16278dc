#include "inject/cupti/buffers.h"

#include "base/clock.h"
#include "inject/core/status.h"
#include "inject/cupti/records.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

/* CUPTI 13 holds a buffer for each launching thread, and one for every 600 queued kernels. */
#define BUFFER_LIMIT 2048
/*
 * Versions before 12.9 crash when a request is declined. They are served from a reserve until our
 * thread has turned tracing off.
 */
#define BUFFER_RESERVE 2048
#define BUFFER_COUNT (BUFFER_LIMIT + BUFFER_RESERVE)

static struct {
    pthread_mutex_t lock;
    uint8_t *memory; /* Address space alone, until a buffer is first lent. */
    size_t created;
    uint64_t lent_at[BUFFER_COUNT]; /* 0: we hold it. */
    uint64_t records;               /* All that have come back or been dropped. */
    uint64_t records_when_lent[BUFFER_COUNT];
    /* A stack, so that the same few buffers are used over and over. */
    uint16_t returned[BUFFER_COUNT];
    size_t returned_count;
    struct buffer_usage usage;
    _Atomic uint64_t traffic;
    void (*after_lending)(void);
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

static uint8_t *take_buffer(void)
{
    size_t limit = cupti.version < CUPTI_VERSION_12_9 ? BUFFER_COUNT : BUFFER_LIMIT;
    size_t index;
    if (pool.returned_count)
        index = pool.returned[--pool.returned_count];
    else if (pool.created < limit && mprotect(pool.memory + pool.created * BUFFER_SIZE, BUFFER_SIZE,
                                              PROT_READ | PROT_WRITE) == 0)
        index = pool.created++;
    else
        return NULL;
    pool.lent_at[index] = clock_monotonic_ns();
    pool.records_when_lent[index] = pool.records;
    pool.usage.exhausted |= ++pool.usage.lent > BUFFER_LIMIT;
    return pool.memory + index * BUFFER_SIZE;
}

static void put_back(size_t index)
{
    pool.lent_at[index] = 0;
    pool.returned[pool.returned_count++] = (uint16_t)index;
    pool.usage.lent--;
    pool.traffic++;
}

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = NULL;
    if (!status_is_forked()) {
        pthread_mutex_lock(&pool.lock);
        pool.traffic++;
        *buffer = take_buffer();
        pthread_mutex_unlock(&pool.lock);
    }
    if (*buffer)
        pool.after_lending();
    *size = *buffer ? BUFFER_SIZE : 0;
    *max_records = 0;
}

static void CUPTIAPI take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t valid_size)
{
    (void)context, (void)stream, (void)size;
    if (!buffer || status_is_forked())
        return;
    uintptr_t offset = (uintptr_t)buffer - (uintptr_t)pool.memory;
    size_t index = offset / BUFFER_SIZE;
    pthread_mutex_lock(&pool.lock);
    bool ours = offset % BUFFER_SIZE == 0 && index < pool.created && pool.lent_at[index];
    pool.usage.saw_foreign |= !ours;
    pthread_mutex_unlock(&pool.lock);
    if (!ours)
        return;

    size_t records = records_add(buffer, valid_size);

    pthread_mutex_lock(&pool.lock);
    pool.records += records;
    put_back(index);
    pthread_mutex_unlock(&pool.lock);
}

CUptiResult buffers_register(void (*after_lending)(void))
{
    pool.after_lending = after_lending;
    if (!pool.memory) {
        void *memory = mmap(NULL, BUFFER_COUNT * BUFFER_SIZE, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED)
            return CUPTI_ERROR_OUT_OF_MEMORY;
        pool.memory = memory;
    }
    return cupti.cuptiActivityRegisterCallbacks(lend, take_back);
}

struct buffer_usage buffers_usage(void)
{
    pthread_mutex_lock(&pool.lock);
    struct buffer_usage usage = pool.usage;
    usage.oldest_lent_ns = UINT64_MAX;
    for (size_t i = 0; i < pool.created; i++) {
        if (!pool.lent_at[i] || pool.lent_at[i] > usage.oldest_lent_ns)
            continue;
        usage.oldest_lent_ns = pool.lent_at[i];
        usage.records_since = pool.records - pool.records_when_lent[i];
    }
    pthread_mutex_unlock(&pool.lock);
    return usage;
}

void buffers_note_dropped(size_t records)
{
    pthread_mutex_lock(&pool.lock);
    pool.records += records;
    /* CUPTI drops only once it holds the whole pool, but may say so after it has given all back. */
    uint64_t full_pool = BUFFER_LIMIT * (BUFFER_SIZE / sizeof(CUpti_ActivityKernel9));
    pool.usage.overflowed_backlog =
        records ? MAX(pool.usage.overflowed_backlog, full_pool) + records : 0;
    pthread_mutex_unlock(&pool.lock);
}

uint64_t buffers_traffic(void)
{
    return pool.traffic;
}
