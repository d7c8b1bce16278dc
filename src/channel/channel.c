#include "channel/channel.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

/* Processes that start together wait here until the sidecar accepts them. */
#define BACKLOG 4096
#define FLAG_LISTENING 0x10000

union one_descriptor {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

void channel_create(struct channel *channel)
{
    char unique[13];
    random_hex(unique, sizeof(unique));
    channel->owner = geteuid();
    snprintf(channel->name, sizeof(channel->name), "graphsignal.%u.%d.%s", channel->owner,
             (int)getpid(), unique);
    random_hex(channel->key, sizeof(channel->key));
}

void channel_format(const struct channel *channel, char text[CHANNEL_TEXT_SIZE])
{
    snprintf(text, CHANNEL_TEXT_SIZE, "%s:%s", channel->name, channel->key);
}

int channel_parse(struct channel *channel, const char *text)
{
    if (!text || sscanf(text, "%63[^:]:%32s", channel->name, channel->key) != 2 ||
        sscanf(channel->name, "graphsignal.%u.", &channel->owner) != 1)
        return -EINVAL;
    return 0;
}

size_t channel_find_runs(struct channel *found, size_t size)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        return 0;
    char line[512], prefix[32];
    snprintf(prefix, sizeof(prefix), " @graphsignal.%u.", geteuid());
    size_t count = 0;
    while (fgets(line, sizeof(line), sockets)) {
        const char *name = strstr(line, prefix);
        struct channel run = { .owner = geteuid() };
        unsigned long flags;
        /* Accepted connections are listed under the same name. */
        if (!name || sscanf(line, "%*s %*s %*s %lx", &flags) != 1 || !(flags & FLAG_LISTENING) ||
            sscanf(name, " @%63s", run.name) != 1)
            continue;
        if (count < size)
            found[count] = run;
        count++;
    }
    fclose(sockets);
    return count;
}

pid_t channel_launcher(const struct channel *channel)
{
    int pid = 0;
    sscanf(channel->name, "graphsignal.%*u.%d.", &pid);
    return pid;
}

static int open_socket(const struct channel *channel, struct sockaddr_un *address, socklen_t *size)
{
    size_t length = strlen(channel->name);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(address->sun_path + 1, channel->name, length);
    *size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    return fd_keep_off_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

static int close_with(int fd, int err)
{
    close(fd);
    return err;
}

int channel_listen(const struct channel *channel)
{
    struct sockaddr_un address;
    socklen_t size;
    int fd = open_socket(channel, &address, &size);
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, BACKLOG) < 0))
        return close_with(fd, -errno);
    return fd;
}

int channel_connect(const struct channel *channel)
{
    struct sockaddr_un address;
    socklen_t size;
    int fd = open_socket(channel, &address, &size);
    if (fd < 0)
        return fd;
    if (connect(fd, (struct sockaddr *)&address, size) < 0)
        return close_with(fd, -errno);

    /*
     * Once a run has ended, anyone may take its name. Root is trusted, and inside a user namespace
     * of its own a process sees the owner as itself.
     */
    struct ucred peer;
    if (channel_peer(fd, &peer) < 0 ||
        (peer.uid != channel->owner && peer.uid != geteuid() && peer.uid != 0))
        return close_with(fd, -EPERM);
    return fd;
}

int channel_peer(int socket, struct ucred *out)
{
    socklen_t size = sizeof(*out);
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, out, &size) < 0 ? -errno : 0;
}

int channel_pair(int sockets[2])
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return -errno;
    sockets[0] = fd_keep_off_stdio(sockets[0]);
    sockets[1] = fd_keep_off_stdio(sockets[1]);
    if (sockets[0] >= 0 && sockets[1] >= 0)
        return 0;
    fd_close(&sockets[0]);
    fd_close(&sockets[1]);
    return -EMFILE;
}

int channel_send(int socket, const void *message, size_t size, int fd)
{
    union one_descriptor control = { .space = { 0 } };
    struct iovec part = { (void *)message, size };
    struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
    if (fd >= 0) {
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(sizeof(fd));
        memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
        header.msg_control = &control;
        header.msg_controllen = sizeof(control);
    }
    return sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int channel_receive(int socket, void *message, size_t size, int *fd)
{
    union one_descriptor control;
    struct iovec part = { message, size };
    /* Room for exactly one descriptor, or none: the kernel closes those that do not fit. */
    struct msghdr header = { .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = fd ? &control : NULL,
                             .msg_controllen = fd ? CMSG_LEN(sizeof(int)) : 0 };
    if (fd)
        *fd = -1;
    ssize_t received = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* A peer that left without reading our last message is reported once, ahead of its own. */
    if (received < 0 && errno == ECONNRESET)
        received = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (received < 0)
        return errno == EINTR ? -EAGAIN : -errno;

    const struct cmsghdr *attached = CMSG_FIRSTHDR(&header);
    if (fd && attached && attached->cmsg_type == SCM_RIGHTS &&
        attached->cmsg_len >= CMSG_LEN(sizeof(int)))
        memcpy(fd, CMSG_DATA(attached), sizeof(*fd));
    if ((size_t)received == size && !(header.msg_flags & MSG_TRUNC))
        return 0;
    if (fd)
        fd_close(fd);
    return received ? -EBADMSG : -ECONNRESET;
}

int channel_await(int socket, void *message, size_t size, int timeout_ms)
{
    uint64_t deadline = clock_monotonic_ns() + (uint64_t)timeout_ms * NS_PER_MS;
    int err;
    while ((err = channel_receive(socket, message, size, NULL)) == -EAGAIN &&
           (timeout_ms = clock_ms_until(deadline)) > 0)
        poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, timeout_ms);
    return err;
}
