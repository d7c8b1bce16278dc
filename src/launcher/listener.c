#include "launcher/listener.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* A restarted server's old run may still be saving itself. */
#define BUSY_PATIENCE_NS (2 * NS_PER_S)
#define BUSY_RETRY_NS (50 * NS_PER_MS)
#define PORTS_TRIED 256
#define BACKLOG 2048

static in_port_t *port_of(struct sockaddr *address)
{
    return address->sa_family == AF_INET ? &((struct sockaddr_in *)address)->sin_port
                                         : &((struct sockaddr_in6 *)address)->sin6_port;
}

/* Leaves the port that it got in the address. */
static int listen_on(struct addrinfo *host, uint16_t port)
{
    int fd =
        fd_keep_off_stdio(socket(host->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd < 0)
        return fd;
    *port_of(host->ai_addr) = htons(port);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (bind(fd, host->ai_addr, host->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0 &&
        getsockname(fd, host->ai_addr, &host->ai_addrlen) == 0)
        return fd;
    int err = -errno;
    close(fd);
    return err;
}

static int listen_on_named_port(struct addrinfo *host, uint16_t port)
{
    uint64_t deadline = clock_monotonic_ns() + BUSY_PATIENCE_NS;
    int fd;
    while ((fd = listen_on(host, port)) == -EADDRINUSE && clock_monotonic_ns() < deadline)
        clock_sleep(BUSY_RETRY_NS);
    return fd;
}

static int listen_on_free_port(struct addrinfo *host, uint16_t first)
{
    int fd = -EADDRINUSE;
    for (int i = 0; i < PORTS_TRIED && fd == -EADDRINUSE; i++)
        fd = listen_on(host, (uint16_t)(first + i));
    return fd;
}

int listener_open(const struct settings *settings)
{
    const char *name = settings->listen_host;
    unsigned wanted = settings->listen_port;
    struct addrinfo *host;
    struct addrinfo hints = { .ai_family = strchr(name, ':') ? AF_INET6 : AF_INET,
                              .ai_socktype = SOCK_STREAM };
    int lookup = getaddrinfo(name, NULL, &hints, &host);
    if (lookup) {
        log_message("cannot listen on %s:%u: %s", name, wanted, gai_strerror(lookup));
        return -EADDRNOTAVAIL;
    }
    int fd = settings->listen_port_named ? listen_on_named_port(host, settings->listen_port)
                                         : listen_on_free_port(host, settings->listen_port);
    unsigned port = ntohs(*port_of(host->ai_addr));
    freeaddrinfo(host);

    if (fd < 0)
        log_message("cannot listen on %s:%u: %s", name, wanted, strerror(-fd));
    else if (!wanted)
        log_message("listening on %s:%u", name, port);
    else if (port != wanted)
        log_message("port %u is busy; listening on %s:%u", wanted, name, port);
    return fd;
}
