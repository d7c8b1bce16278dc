/* events.c: XID events, which reach a set once each, and only from GPUs registered with it. */
#include "steering.h"

#include <stdlib.h>

#define CARD_LIMIT 16

struct nvmlEventSet_st {
    nvmlDevice_t registered[CARD_LIMIT];
    unsigned passed; /* Entries of the `xids` list that are behind us. */
    bool spoiled;
};

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set)
{
    ENTER(NULL);
    *set = calloc(1, sizeof(**set));
    return *set ? NVML_SUCCESS : NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set)
{
    ENTER(NULL);
    free(set);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types,
                                      nvmlEventSet_t set)
{
    nvmlReturn_t result = call_enter_card(__func__, device);
    set->spoiled |= result == NVML_ERROR_UNKNOWN;
    if (result == NVML_SUCCESS && (types & nvmlEventTypeXidCriticalError))
        set->registered[device->card] = device;
    return result;
}

static bool take_event(nvmlEventSet_t set, nvmlEventData_t *event)
{
    char list[SETTING_SIZE], *cursor = list;
    setting_text(NULL, "xids", list);
    long long card, code;
    for (unsigned i = 0; setting_next_pair(&cursor, &card, &code); i++) {
        if (i < set->passed)
            continue;
        set->passed++;
        if (card < CARD_LIMIT && set->registered[card]) {
            *event = (nvmlEventData_t){ .device = set->registered[card],
                                        .eventType = nvmlEventTypeXidCriticalError,
                                        .eventData = code };
            return true;
        }
    }
    return false;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *event, unsigned timeout_ms)
{
    ENTER(NULL);
    if (set->spoiled)
        return NVML_ERROR_UNKNOWN;
    unsigned long long deadline = unix_microseconds() + timeout_ms * 1000ULL;
    while (!take_event(set, event)) {
        if (unix_microseconds() >= deadline)
            return NVML_ERROR_TIMEOUT;
        sleep_a_moment();
    }
    return NVML_SUCCESS;
}
