/*
 * cancellation.h: keeps pthread_cancel() from ending a thread of the program's inside our code.
 * It would die in a call that the program takes to be safe, and leave our locks held.
 */
#ifndef BASE_CANCELLATION_H
#define BASE_CANCELLATION_H

#include <pthread.h>

static inline int cancellation_disable(void)
{
    int previous;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous);
    return previous;
}

static inline void cancellation_restore(const int *previous)
{
    pthread_setcancelstate(*previous, NULL);
}

/* To the end of the block. Needed around whatever waits, or opens, reads or closes a file. */
#define DEFER_CANCELLATION                                                                         \
    __attribute__((cleanup(cancellation_restore), unused)) int cancel_state = cancellation_disable()

#endif
