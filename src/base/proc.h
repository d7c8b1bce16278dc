/* proc.h: what /proc says about a process. Failures are negative errno values. */
#ifndef BASE_PROC_H
#define BASE_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_stat {
    char state;
    pid_t parent;
    uint64_t minor_faults;
    uint64_t major_faults;
    uint64_t user_ticks;
    uint64_t system_ticks;
    uint64_t threads;
    uint64_t virtual_bytes;
    uint64_t resident_pages;
    uint64_t start_ticks; /* Since boot. With the pid, it identifies a process. */
};

int proc_read_stat(pid_t pid, struct proc_stat *out);
/* The start of its words, which NULs part, as file_read_start() gives it. */
ssize_t proc_read_command(pid_t pid, char *words, size_t size);
/* False for a zombie. */
bool proc_is_alive(const struct proc_stat *stat);
bool proc_is_stopped(const struct proc_stat *stat);

#endif
