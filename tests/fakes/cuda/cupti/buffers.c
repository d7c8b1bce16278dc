#include "cupti/buffers.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/macros.h"
#include "base/thread.h"
#include "cupti/faults.h"
#include "cupti/library.h"
#include "cupti/overwrites.h"
#include "cupti/records.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define POLL_NS (20 * NS_PER_MS)
/* Beyond this many full buffers launches give way, as they do when a real queue is full. */
#define BACKLOG 64

struct buffer {
    uint8_t *memory; /* NULL: none. */
    size_t size;
    size_t used;
    uint64_t ready_ns; /* When the last work in it is finished. */
};

/* One for each thread that has ever had a record. */
struct lane {
    pthread_mutex_t lock;
    struct buffer open;
    struct lane *next;
};

static _Atomic CUpti_BuffersCallbackRequestFunc request;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete;
static struct lane *_Atomic lanes;
static _Thread_local struct lane *own_lane;

/* Locks are taken in this order: delivery, a lane's, the queue's. */
static pthread_mutex_t delivery = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int flushes; /* A mutex is unfair, and the worker would keep them out for seconds. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t grown;
    struct list closed;
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Returns the length of the queue. */
static size_t close_buffer(struct lane *lane)
{
    struct buffer *closed = malloc(sizeof(*closed));
    pthread_mutex_lock(&queue.lock);
    if (!closed || list_add(&queue.closed, closed) < 0)
        abort();
    *closed = lane->open;
    size_t length = queue.closed.count;
    pthread_cond_signal(&queue.grown);
    pthread_mutex_unlock(&queue.lock);
    lane->open = (struct buffer){ 0 };
    return length;
}

static struct lane *add_lane(void)
{
    struct lane *lane = calloc(1, sizeof(*lane));
    if (!lane)
        abort();
    pthread_mutex_init(&lane->lock, NULL);
    pthread_mutex_lock(&queue.lock);
    lane->next = lanes;
    lanes = lane;
    pthread_mutex_unlock(&queue.lock);
    return lane;
}

static bool replace_buffer(struct lane *lane)
{
    if (lane->open.memory && close_buffer(lane) > BACKLOG && !faults.keep_buffers)
        sched_yield();
    CUpti_BuffersCallbackRequestFunc borrow = request;
    if (!borrow)
        return false;
    size_t record_limit;
    borrow(&lane->open.memory, &lane->open.size, &record_limit);
    if (lane->open.memory)
        return true;
    if (library_version < VERSION_12_9) {
        fputs("stand-in CUPTI: this version crashes when a buffer is declined\n", stderr);
        abort();
    }
    lane->open.size = 0;
    faults.dropped++;
    return false;
}

uint8_t *buffers_begin_record(size_t size, uint64_t ready_ns)
{
    struct lane *lane = own_lane ? own_lane : (own_lane = add_lane());
    struct buffer *buffer = &lane->open;
    pthread_mutex_lock(&lane->lock);
    if (buffer->used + size > buffer->size && !replace_buffer(lane)) {
        pthread_mutex_unlock(&lane->lock);
        return NULL;
    }
    buffer->ready_ns = MAX(buffer->ready_ns, ready_ns);
    buffer->used += size;
    return buffer->memory + buffer->used - size;
}

void buffers_end_record(void)
{
    pthread_mutex_unlock(&own_lane->lock);
}

static void close_lanes(uint64_t ready_by_ns)
{
    for (struct lane *lane = lanes; lane; lane = lane->next) {
        pthread_mutex_lock(&lane->lock);
        if (lane->open.memory && lane->open.ready_ns <= ready_by_ns)
            close_buffer(lane);
        pthread_mutex_unlock(&lane->lock);
    }
}

/* With `delivery` held. It takes only what is there at the start, so that a flush always ends. */
static void complete_closed(uint64_t ready_by_ns)
{
    pthread_mutex_lock(&queue.lock);
    for (size_t left = queue.closed.count, i = 0; left; left--) {
        struct buffer *buffer = queue.closed.items[i];
        if (buffer->ready_ns > ready_by_ns) {
            i++;
            continue;
        }
        list_remove_at(&queue.closed, i);
        pthread_mutex_unlock(&queue.lock);
        uint64_t now = clock_unix_ns();
        if (buffer->ready_ns > now)
            records_cut_unfinished(buffer->memory, buffer->used, now);
        overwrites_apply(buffer->memory, buffer->used);
        if (complete)
            complete(NULL, 0, buffer->memory, buffer->size, buffer->used);
        free(buffer);
        pthread_mutex_lock(&queue.lock);
    }
    pthread_mutex_unlock(&queue.lock);
}

static void *complete_full_buffers(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&queue.lock);
        while (!queue.closed.count)
            pthread_cond_wait(&queue.grown, &queue.lock);
        uint64_t now = clock_unix_ns();
        if (faults.keep_buffers || flushes ||
            ((struct buffer *)queue.closed.items[0])->ready_ns > now)
            condition_wait_until(&queue.grown, &queue.lock, clock_monotonic_ns() + POLL_NS);
        pthread_mutex_unlock(&queue.lock);

        pthread_mutex_lock(&delivery);
        if (!faults.keep_buffers && !flushes)
            complete_closed(clock_unix_ns());
        pthread_mutex_unlock(&delivery);
    }
    return unused;
}

static void start_worker(void)
{
    condition_init(&queue.grown);
    if (thread_start("fake-cupti", complete_full_buffers, NULL) < 0)
        abort();
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    CUptiResult result = library_attach();
    if (result != CUPTI_SUCCESS)
        return result;
    pthread_once(&once, start_worker);
    /* Buffers that an earlier client lent go to the new one. */
    complete = on_complete;
    request = on_request;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    if (!complete)
        return CUPTI_ERROR_INVALID_OPERATION;
    while (faults.hang_flush)
        clock_sleep(POLL_NS);
    if (faults.keep_buffers)
        return CUPTI_SUCCESS;
    flushes++;
    pthread_mutex_lock(&delivery);
    flushes--;
    uint64_t ready_by_ns = flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? UINT64_MAX : clock_unix_ns();
    close_lanes(ready_by_ns);
    complete_closed(ready_by_ns);
    pthread_mutex_unlock(&delivery);
    return CUPTI_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUPTI's. */
CUptiResult cuptiActivityGetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    (void)attribute;
    memset(value, 0, *size);
    return library_attach();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUPTI's. */
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    (void)attribute;
    return size && value ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

bool fake_cupti_has_buffer_callbacks(void)
{
    return complete != NULL;
}

void buffers_complete_foreign(void)
{
    static const CUpti_ActivityKernel10 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = 1, .end = 2, .name = "foreign"
    };
    pthread_mutex_lock(&delivery);
    if (complete)
        complete(NULL, 0, (uint8_t *)&record, sizeof(record), sizeof(record));
    pthread_mutex_unlock(&delivery);
}

void buffers_reset(void)
{
    pthread_mutex_lock(&delivery);
    request = NULL;
    complete = NULL;
    close_lanes(UINT64_MAX);
    complete_closed(UINT64_MAX);
    pthread_mutex_unlock(&delivery);
}
