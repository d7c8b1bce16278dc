#include "base/thread.h"

#include "base/cancellation.h"
#include "base/clock.h"

#include <errno.h>
#include <signal.h>

int thread_start(const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int err = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (err)
        return -err;
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return 0;
}

void condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns)
{
    DEFER_CANCELLATION;
    struct timespec deadline = clock_timespec(deadline_ns);
    return pthread_cond_timedwait(condition, lock, &deadline) != ETIMEDOUT;
}
