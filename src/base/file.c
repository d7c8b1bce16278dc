#include "base/file.h"

#include "base/cancellation.h"
#include "base/macros.h"
#include "base/random.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t file_read_start(const char *path, char *buffer, size_t size)
{
    buffer[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    size_t length = 0;
    ssize_t got = 0;
    while (length < size - 1 && (got = read(fd, buffer + length, size - 1 - length)) > 0)
        length += (size_t)got;
    ssize_t result = got < 0 ? -errno : (ssize_t)length;
    buffer[length] = '\0';
    close(fd);
    return result;
}

int file_write_all(int fd, const void *data, size_t size)
{
    for (const char *next = data; size;) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno != EINTR)
            return -errno;
        if (written > 0) {
            next += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

/* In the same folder, since a rename does not cross file systems. */
static int create_beside(const char *path, char temporary[PATH_MAX], mode_t mode)
{
    char suffix[13];
    random_hex(suffix, sizeof(suffix));
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash - path) + 1 : 0;
    if (snprintf(temporary, PATH_MAX, "%.*s.graphsignal-%s", folder_length, path, suffix) >=
        PATH_MAX)
        return -ENAMETOOLONG;
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd < 0 ? -errno : fd;
}

int file_replace(const char *path, const void *data, size_t size, mode_t mode)
{
    char temporary[PATH_MAX];
    int fd = create_beside(path, temporary, mode);
    if (fd < 0)
        return fd;

    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(fd, old.st_mode & 0777);
    int err = file_write_all(fd, data, size);
    if (!err && fdatasync(fd) < 0 && errno != EINVAL)
        err = -errno;
    if (close(fd) < 0 && !err)
        err = -errno;
    if (!err && rename(temporary, path) < 0)
        err = -errno;
    if (err)
        unlink(temporary);
    return err;
}

int file_check_replaceable(const char *path)
{
    if (access(path, W_OK) < 0 && errno != ENOENT)
        return -errno;
    char temporary[PATH_MAX];
    int fd = create_beside(path, temporary, 0600);
    if (fd < 0)
        return fd;
    close(fd);
    unlink(temporary);
    return 0;
}

int fd_keep_off_stdio(int fd)
{
    if (fd < 0)
        return -errno;
    if (fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        moved = -errno;
    close(fd);
    return moved;
}

void fd_close(int *fd)
{
    DEFER_CANCELLATION;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* It takes none to find out, and starts with the highest numbers, which are used last. */
bool fd_are_free(size_t count)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t found = 0;
    for (int next = (int)MIN(limit.rlim_cur, INT_MAX); next > 0 && found < count;) {
        struct pollfd some[32];
        size_t size = 0;
        while (size < COUNT_OF(some) && next > 0)
            some[size++] = (struct pollfd){ .fd = --next };
        if (poll(some, size, 0) < 0)
            return true; /* The caller's own attempt will tell. */
        for (size_t i = 0; i < size; i++)
            found += some[i].revents == POLLNVAL;
    }
    return found >= count;
}

bool fd_is_readable(int fd)
{
    return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

static void close_unless_kept(int fd, const int *keep, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keep[i] == fd)
            return;
    if (fd > STDERR_FILENO)
        close(fd);
}

void fd_close_inherited(const int *keep, size_t count, int stdio)
{
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < stdio; fd++)
        if (null < 0 || dup2(null, fd) < 0)
            close(fd);

    DIR *open_fds = opendir("/proc/self/fd");
    if (!open_fds) {
        for (int fd = 0; fd < 1024; fd++)
            close_unless_kept(fd, keep, count);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(open_fds));) {
        uint64_t fd;
        if (string_to_u64(entry->d_name, INT_MAX, &fd) == 0 && (int)fd != dirfd(open_fds))
            close_unless_kept((int)fd, keep, count);
    }
    closedir(open_fds);
}
