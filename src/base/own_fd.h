/*
 * own_fd.h: a descriptor inside someone else's process, which may close it and reuse the number.
 * It remembers the file behind the number, so that we never use or close one that is not ours.
 */
#ifndef BASE_OWN_FD_H
#define BASE_OWN_FD_H

#include <sys/types.h>

struct own_fd {
    int number;
    dev_t device;
    ino_t inode;
};

/* A negative `fd` means none. */
void own_fd_set(struct own_fd *own, int fd);
/* The descriptor if it is still ours, else -1. */
int own_fd_get(const struct own_fd *own);
void own_fd_close(struct own_fd *own);

#endif
