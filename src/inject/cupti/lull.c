#include "inject/cupti/lull.h"

#include "base/clock.h"
#include "base/thread.h"

/* Bounded, since the call that we wait for may itself be waiting for one that we hold up. */
#define HOLD_NS (50 * NS_PER_MS)
#define RETRY_NS (5 * HOLD_NS)
/* The first switch sets CUPTI up on the GPU, which can take long if others use it too. */
#define SWITCH_HOLD_NS (5 * NS_PER_S)

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int calls;
    bool wanted;
    uint64_t hold_until_ns; /* 0: calls are not held up. */
} lull = { .lock = PTHREAD_MUTEX_INITIALIZER };

static _Thread_local bool in_call;

void lull_init(void)
{
    condition_init(&lull.changed);
}

static void hold_calls(void)
{
    lull.hold_until_ns = clock_monotonic_ns() + HOLD_NS;
}

void lull_begin(void)
{
    pthread_mutex_lock(&lull.lock);
    lull.wanted = true;
    for (hold_calls(); lull.calls; hold_calls())
        condition_wait_until(&lull.changed, &lull.lock, clock_monotonic_ns() + RETRY_NS);
    lull.hold_until_ns = clock_monotonic_ns() + SWITCH_HOLD_NS;
    pthread_mutex_unlock(&lull.lock);
}

void lull_end(void)
{
    pthread_mutex_lock(&lull.lock);
    lull.wanted = false;
    lull.hold_until_ns = 0;
    pthread_cond_broadcast(&lull.changed);
    pthread_mutex_unlock(&lull.lock);
}

void lull_enter_call(void)
{
    if (in_call)
        return;
    in_call = true;
    pthread_mutex_lock(&lull.lock);
    while (lull.hold_until_ns && clock_monotonic_ns() < lull.hold_until_ns)
        condition_wait_until(&lull.changed, &lull.lock, lull.hold_until_ns);
    lull.calls++;
    pthread_mutex_unlock(&lull.lock);
}

void lull_leave_call(void)
{
    if (!in_call)
        return;
    in_call = false;
    pthread_mutex_lock(&lull.lock);
    if (--lull.calls == 0 && lull.wanted) {
        hold_calls(); /* Or this thread's next call would come before ours has woken. */
        pthread_cond_broadcast(&lull.changed);
    }
    pthread_mutex_unlock(&lull.lock);
}
