/* thread.h: background threads, and waits that follow the monotonic clock. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a detached thread that takes none of the process's signals. Returns 0 or -errno. */
int thread_start(const char *name, void *(*run)(void *), void *argument);

void condition_init(pthread_cond_t *condition);
/* Returns false once the monotonic deadline has passed. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns);

#endif
