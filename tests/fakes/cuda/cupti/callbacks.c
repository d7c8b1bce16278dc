#include "cupti/callbacks.h"

#include "base/clock.h"
#include "cupti/faults.h"
#include "cupti/library.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define ID_LIMIT CUPTI_DRIVER_TRACE_CBID_SIZE

static struct CUpti_Subscriber_st {
    _Atomic bool taken;
    _Atomic CUpti_CallbackFunc callback;
    void *_Atomic context;
    _Atomic bool enabled[CUPTI_CB_DOMAIN_SIZE][ID_LIMIT];
} slot;
static _Atomic bool is_subscribing;

void callbacks_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (is_subscribing && domain == CUPTI_CB_DOMAIN_DRIVER_API &&
        id == CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy)
        fake_cuda_crash("a graph was destroyed while another thread was in cuptiSubscribe");
    if (!slot.enabled[domain][id])
        return;
    /* GCC makes a plain load of a call through an atomic pointer. */
    CUpti_CallbackFunc callback = atomic_load(&slot.callback);
    callback(slot.context, domain, id, data);
}

static void enable_domain(CUpti_CallbackDomain domain, bool enable)
{
    for (int id = 0; id < ID_LIMIT; id++)
        slot.enabled[domain][id] = enable;
}

void callbacks_reset(void)
{
    for (int domain = 0; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
        enable_domain(domain, false);
    slot.taken = false;
}

void callbacks_at_exit(void)
{
    if (is_subscribing)
        fake_cuda_crash("CUPTI's exit handler ran while another thread was in cuptiSubscribe");
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *context)
{
    CUptiResult result = library_attach();
    if (result != CUPTI_SUCCESS)
        return result;
    if (atomic_exchange(&slot.taken, true))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    const char *milliseconds = getenv("FAKE_CUPTI_SUBSCRIBE_MS");
    if (milliseconds) {
        is_subscribing = true;
        fputs("stand-in CUPTI: subscribing\n", stderr);
        clock_sleep(strtoull(milliseconds, NULL, 10) * NS_PER_MS);
        is_subscribing = false;
    }
    slot.callback = callback;
    slot.context = context;
    *subscriber = &slot;
    return CUPTI_SUCCESS;
}

static bool is_subscribed(CUpti_SubscriberHandle subscriber)
{
    return subscriber == &slot && slot.taken;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    if (!is_subscribed(subscriber))
        return CUPTI_ERROR_INVALID_PARAMETER;
    callbacks_reset();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    CUpti_CallbackId first_unknown =
        library_version < VERSION_13_0 ? CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize_v2 : ID_LIMIT;
    if (!is_subscribed(subscriber) || domain >= CUPTI_CB_DOMAIN_SIZE || id >= first_unknown)
        return CUPTI_ERROR_INVALID_PARAMETER;
    static _Atomic bool is_switching;
    if (atomic_exchange(&is_switching, true)) {
        fputs("stand-in CUPTI: a subscriber must serialize cuptiEnableCallback\n", stderr);
        abort();
    }
    if (faults.slow_switches)
        clock_sleep(10 * NS_PER_MS);
    slot.enabled[domain][id] = enable;
    is_switching = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    if (!is_subscribed(subscriber) || domain >= CUPTI_CB_DOMAIN_SIZE)
        return CUPTI_ERROR_INVALID_PARAMETER;
    enable_domain(domain, enable);
    return CUPTI_SUCCESS;
}

/* It knows the calls that submit work, and one that does not. */
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
#define NAME(function) [CUPTI_DRIVER_TRACE_CBID_##function] = #function
    static const char *const names[ID_LIMIT] = {
        NAME(cuLaunchKernel),      NAME(cuGraphLaunch),        NAME(cuMemcpyAsync),
        NAME(cuMemcpyPeerAsync),   NAME(cuMemcpyDtoHAsync_v2), NAME(cuMemsetD8Async),
        NAME(cuStreamSynchronize),
    };
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API && id < ID_LIMIT ? names[id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}
