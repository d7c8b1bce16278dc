/* processes.h: the CPU and memory use of the command and its descendants. */
#ifndef SOURCES_SYSTEM_PROCESSES_H
#define SOURCES_SYSTEM_PROCESSES_H

#include "store/store.h"

#include <sys/types.h>

/* Start from { .root = pid }. */
struct processes {
    pid_t root;
    struct list live;
    struct list ended;  /* Oldest first. */
    struct text others; /* The machine's pids at the last search, as an ascending array. */
};

/* For a process that is known to belong to the run, whoever its parent is by now. */
void processes_follow(struct processes *processes, pid_t pid);
/* Follows the new children of those that it follows. */
void processes_search(struct processes *processes);
void processes_sample(struct processes *processes, struct store *store);
/* This costs more. */
void processes_sample_threads(struct processes *processes, struct store *store);
void processes_clear(struct processes *processes);

#endif
