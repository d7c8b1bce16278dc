/* threads.h: where one process's threads ran, and how long they waited for a CPU. */
#ifndef SOURCES_SYSTEM_THREADS_H
#define SOURCES_SYSTEM_THREADS_H

#include "store/store.h"

#include <sys/types.h>

/* Start from { 0 }. */
struct threads {
    struct list all;
    struct table by_id;
    char main_name[16];
    unsigned numbered; /* How many have a frame of their own for lack of a name. */
};

/* Adds what is new since the last call. */
void threads_sample(struct threads *threads, pid_t pid, const struct tags *tags,
                    struct store *store);
void threads_clear(struct threads *threads);

#endif
