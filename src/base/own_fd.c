#include "base/own_fd.h"

#include "base/file.h"

#include <sys/stat.h>

void own_fd_set(struct own_fd *own, int fd)
{
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0)
        *own = (struct own_fd){ fd, file.st_dev, file.st_ino };
    else
        own->number = -1;
}

int own_fd_get(const struct own_fd *own)
{
    struct stat file;
    if (own->number >= 0 && fstat(own->number, &file) == 0 && file.st_dev == own->device &&
        file.st_ino == own->inode)
        return own->number;
    return -1;
}

void own_fd_close(struct own_fd *own)
{
    own->number = own_fd_get(own);
    fd_close(&own->number);
}
