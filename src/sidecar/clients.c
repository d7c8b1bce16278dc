#include "sidecar/clients.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/own_fd.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define CLIENTS_MAX 256
/* Left for the saved run, /proc and NVML. */
#define SPARE_DESCRIPTORS 8
/* Twice the largest request. */
#define UNREAD_MAX 32768
/* While others wait, a connection that has had this long makes room. */
#define TURN_NS NS_PER_S
#define RETRY_NS (10 * NS_PER_MS)
#define ACCEPT_PAUSE_NS (100 * NS_PER_MS)

struct clients {
    struct evconnlistener *listener;
    struct event *next;
    struct bufferevent *newcomer; /* It gets its socket only after we have made it. */
    /* Oldest first. libevent does not say when it closes one, so they are checked when needed. */
    struct client {
        struct own_fd socket;
        uint64_t since_ns;
    } all[CLIENTS_MAX];
    size_t count;
};

/* libevent goes on reading while a reply waits for a client that does not take it. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *stream)
{
    (void)change;
    if (evbuffer_get_length(input) <= UNREAD_MAX)
        return;
    bufferevent_disable(stream, EV_READ);
    bufferevent_trigger_event(stream, BEV_EVENT_READING | BEV_EVENT_ERROR,
                              BEV_TRIG_DEFER_CALLBACKS);
}

static void forget_closed(struct clients *clients)
{
    size_t kept = 0;
    for (size_t i = 0; i < clients->count; i++)
        if (own_fd_get(&clients->all[i].socket) >= 0)
            clients->all[kept++] = clients->all[i];
    clients->count = kept;
}

/* Most descriptors are for CUDA processes. */
static bool has_room(const struct clients *clients)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    return clients->count < MIN(CLIENTS_MAX, limit.rlim_cur / 4) &&
           fd_are_free(SPARE_DESCRIPTORS + 1);
}

/* libevent sees the end of the socket, and frees the connection. */
static void end_long_turns(struct clients *clients)
{
    uint64_t now = clock_monotonic_ns();
    for (size_t i = 0; i < clients->count && now - clients->all[i].since_ns > TURN_NS; i++)
        shutdown(clients->all[i].socket.number, SHUT_RDWR);
}

static void enrol_newcomer(struct clients *clients)
{
    struct client *client = &clients->all[clients->count++];
    own_fd_set(&client->socket, bufferevent_getfd(clients->newcomer));
    client->since_ns = clock_monotonic_ns();
    bufferevent_decref(clients->newcomer);
    clients->newcomer = NULL;
}

static void on_next(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct clients *clients = context;
    if (clients->newcomer)
        enrol_newcomer(clients);
    if (!has_room(clients))
        forget_closed(clients);
    if (has_room(clients)) {
        evconnlistener_enable(clients->listener);
        return;
    }
    if (fd_is_readable(evconnlistener_get_fd(clients->listener)))
        end_long_turns(clients);
    struct timeval retry = clock_timeval(RETRY_NS);
    event_add(clients->next, &retry);
}

/* One for each turn of the loop, so that a crowd cannot keep it from the ledgers either. */
static struct bufferevent *on_accept(struct event_base *base, void *context)
{
    struct clients *clients = context;
    evconnlistener_disable(clients->listener);
    event_active(clients->next, EV_TIMEOUT, 0);
    struct bufferevent *stream = bufferevent_socket_new(base, -1, 0);
    if (!stream || clients->newcomer || clients->count == CLIENTS_MAX)
        return stream;
    evbuffer_add_cb(bufferevent_get_input(stream), on_input, stream);
    bufferevent_incref(stream);
    return clients->newcomer = stream;
}

static void on_pause_over(evutil_socket_t unused, short events, void *listener)
{
    (void)unused, (void)events;
    evconnlistener_enable(listener);
}

/* Out of descriptors, the socket stays readable, and the loop would spin on it. */
static void on_accept_error(struct evconnlistener *listener, void *unused)
{
    (void)unused;
    struct timeval pause = clock_timeval(ACCEPT_PAUSE_NS);
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_pause_over, listener,
                        &pause) == 0)
        evconnlistener_disable(listener);
}

int clients_open(struct clients **out, struct evhttp *server, struct evconnlistener *listener)
{
    struct clients *clients = calloc(1, sizeof(*clients));
    if (!clients ||
        !(clients->next = evtimer_new(evconnlistener_get_base(listener), on_next, clients))) {
        free(clients);
        return -ENOMEM;
    }
    clients->listener = listener;
    evconnlistener_set_error_cb(listener, on_accept_error);
    evhttp_set_bevcb(server, on_accept, clients);
    *out = clients;
    return 0;
}

void clients_close(struct clients *clients)
{
    if (!clients)
        return;
    if (clients->newcomer)
        bufferevent_decref(clients->newcomer);
    event_free(clients->next);
    free(clients);
}
