/* newer_glibc.c: what a distribution's static libraries call, and glibc 2.28 lacks. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* From glibc 2.36. Like the original, it has no way to fail but to abort. */
void arc4random_buf(void *buffer, size_t size)
{
    for (char *next = buffer; size;) {
        ssize_t filled = getrandom(next, size, 0);
        if (filled < 0 && errno != EINTR) { /* An old kernel, or a strict seccomp filter. */
            int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
            if (fd < 0 || (filled = read(fd, next, size)) <= 0)
                abort();
            close(fd);
        }
        if (filled > 0) {
            next += filled;
            size -= (size_t)filled;
        }
    }
}

uint32_t arc4random(void)
{
    uint32_t value;
    arc4random_buf(&value, sizeof(value));
    return value;
}
