#include "base/proc.h"

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Columns as proc(5) numbers them. */
enum {
    COLUMN_STATE = 3,
    COLUMN_PARENT = 4,
    COLUMN_MINOR_FAULTS = 10,
    COLUMN_MAJOR_FAULTS = 12,
    COLUMN_USER = 14,
    COLUMN_SYSTEM = 15,
    COLUMN_THREADS = 20,
    COLUMN_START = 22,
    COLUMN_VIRTUAL = 23,
    COLUMN_RESIDENT = 24,
};

int proc_read_stat(pid_t pid, struct proc_stat *out)
{
    char path[32], line[1024];
    snprintf(path, sizeof(path), "/proc/%d/stat", (int)pid);
    ssize_t length = file_read_start(path, line, sizeof(line));
    if (length < 0)
        return (int)length;

    /* The second column is the process's name, which may itself hold spaces and brackets. */
    char *cursor = strrchr(line, ')');
    if (!cursor || !cursor[1] || !cursor[2])
        return -EINVAL;
    out->state = cursor[2];
    cursor += 3;
    uint64_t columns[COLUMN_RESIDENT + 1];
    for (int column = COLUMN_STATE + 1; column <= COLUMN_RESIDENT; column++)
        columns[column] = strtoull(cursor, &cursor, 10);
    out->parent = (pid_t)columns[COLUMN_PARENT];
    out->minor_faults = columns[COLUMN_MINOR_FAULTS];
    out->major_faults = columns[COLUMN_MAJOR_FAULTS];
    out->user_ticks = columns[COLUMN_USER];
    out->system_ticks = columns[COLUMN_SYSTEM];
    out->virtual_bytes = columns[COLUMN_VIRTUAL];
    out->resident_pages = columns[COLUMN_RESIDENT];
    out->threads = columns[COLUMN_THREADS];
    out->start_ticks = columns[COLUMN_START];
    return 0;
}

ssize_t proc_read_command(pid_t pid, char *words, size_t size)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/cmdline", (int)pid);
    return file_read_start(path, words, size);
}

bool proc_is_alive(const struct proc_stat *stat)
{
    /* A process whose main thread alone has ended also reads as a zombie. */
    return (stat->state != 'Z' && stat->state != 'X') || stat->threads > 1;
}

bool proc_is_stopped(const struct proc_stat *stat)
{
    return stat->state == 'T' || stat->state == 't';
}
