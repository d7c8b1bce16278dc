/* file.h: files and descriptors. Failures are negative errno values. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Reads up to size - 1 bytes and adds a NUL. Returns how many were read. */
ssize_t file_read_start(const char *path, char *buffer, size_t size);
int file_write_all(int fd, const void *data, size_t size);

/* Readers see the old content or the new, never a part. `mode` is for a file that is new. */
int file_replace(const char *path, const void *data, size_t size, mode_t mode);
/* Whether file_replace() would work. It leaves the file as it is. */
int file_check_replaceable(const char *path);

/*
 * Takes a call's result and keeps it off 0, 1 and 2, where a process that closed one of those
 * would write into it. Returns the descriptor, or -errno for a result of -1.
 */
int fd_keep_off_stdio(int fd);
/* Closes a descriptor that is not negative, and makes it -1. */
void fd_close(int *fd);
/* Whether this many more can be opened. */
bool fd_are_free(size_t count);
/* At once; for a listening socket, whether someone waits. */
bool fd_is_readable(int fd);
/* Closes every descriptor above 2 but those listed, and points the first `stdio` at /dev/null. */
void fd_close_inherited(const int *keep, size_t count, int stdio);

#endif
