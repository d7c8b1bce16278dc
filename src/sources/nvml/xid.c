#include "sources/nvml/xid.h"

#include "base/clock.h"
#include "base/thread.h"

#include <stdio.h>

#define CODE_LIMIT 64
#define WAIT_MS 5000
#define RETRY_NS (250 * NS_PER_MS)
/* A storm of one code must not push every other error out of the list. */
#define ERRORS_PER_CODE_AND_READ 3

struct watched {
    const struct gpu *card;
    uint64_t total;
    size_t code_count;
    struct {
        unsigned long long code;
        uint64_t count;
        uint64_t reported;
    } codes[CODE_LIMIT];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched watched[GPU_LIMIT];
static size_t watched_count;

static void count_event(const nvmlEventData_t *event)
{
    for (struct watched *gpu = watched; gpu < watched + watched_count; gpu++) {
        if (gpu->card->handle != event->device)
            continue;
        size_t i = 0;
        while (i < gpu->code_count && gpu->codes[i].code != event->eventData)
            i++;
        gpu->total++;
        if (i < CODE_LIMIT) {
            gpu->code_count = MAX(gpu->code_count, i + 1);
            gpu->codes[i].code = event->eventData;
            gpu->codes[i].count++;
        }
    }
}

static void *wait_for_events(void *events)
{
    for (;;) {
        nvmlEventData_t event = { 0 };
        uint64_t began = clock_monotonic_ns();
        if (nvml.nvmlEventSetWait(events, &event, WAIT_MS) != NVML_SUCCESS) {
            if (clock_monotonic_ns() - began < RETRY_NS)
                clock_sleep(RETRY_NS);
        } else if (event.eventType & nvmlEventTypeXidCriticalError) {
            pthread_mutex_lock(&lock);
            count_event(&event);
            pthread_mutex_unlock(&lock);
        }
    }
    return NULL;
}

/* Returns how many cards it registered; those that refuse are left out. */
static size_t register_cards(const struct list *cards, nvmlEventSet_t *events,
                             const struct gpu **registered)
{
    bool skipped[GPU_LIMIT] = { false };
    size_t count = 0;
    if (NVML_CALL(nvmlEventSetCreate, events) != NVML_SUCCESS)
        return 0;
    for (size_t i = 0; i < MIN(cards->count, GPU_LIMIT); i++) {
        const struct gpu *card = cards->items[i];
        nvmlReturn_t result = skipped[i] ? NVML_ERROR_NOT_SUPPORTED
                                         : NVML_CALL(nvmlDeviceRegisterEvents, card->handle,
                                                     nvmlEventTypeXidCriticalError, *events);
        if (result == NVML_SUCCESS)
            registered[count++] = card;
        if (result != NVML_ERROR_UNKNOWN)
            continue;
        /* This error spoils the whole set, so begin again without the card. */
        skipped[i] = true;
        NVML_CALL(nvmlEventSetFree, *events);
        if (nvml.nvmlEventSetCreate(events) != NVML_SUCCESS)
            return 0;
        count = 0;
        i = SIZE_MAX;
    }
    return count;
}

void xid_watch(const struct list *cards)
{
    const struct gpu *registered[GPU_LIMIT];
    nvmlEventSet_t events;
    size_t count = nvml.nvmlEventSetWait ? register_cards(cards, &events, registered) : 0;
    pthread_mutex_lock(&lock);
    if (count && thread_start("xid", wait_for_events, events) == 0)
        for (; watched_count < count; watched_count++)
            watched[watched_count].card = registered[watched_count];
    pthread_mutex_unlock(&lock);
}

static void publish(struct watched *gpu, struct store *store)
{
    struct tags tags = { 0 };
    tags_set_all(&tags, &gpu->card->tags);
    store_set(store, M_gpu_xid_critical_errors, &tags, gpu->total);
    for (size_t i = 0; i < gpu->code_count; i++) {
        char message[48];
        snprintf(message, sizeof(message), "XID error %llu", gpu->codes[i].code);
        uint64_t unreported = gpu->codes[i].count - gpu->codes[i].reported;
        for (uint64_t n = 0; n < MIN(unreported, ERRORS_PER_CODE_AND_READ); n++)
            errors_add(&store->errors, LEVEL_ERROR, &gpu->card->tags, message);
        gpu->codes[i].reported = gpu->codes[i].count;
        tags_set_number(&tags, "xid", (long long)gpu->codes[i].code);
        store_set(store, M_gpu_xid_errors, &tags, gpu->codes[i].count);
    }
    tags_clear(&tags);
}

void xid_publish(const struct gpu *card, struct store *store)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < watched_count; i++)
        if (watched[i].card == card)
            publish(&watched[i], store);
    pthread_mutex_unlock(&lock);
}
