#include "sources/cuda/door.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/list.h"
#include "base/secret.h"

#include <errno.h>
#include <event2/event.h>
#include <stdlib.h>
#include <unistd.h>

/* Anyone may connect and stay silent. One of ours that is turned away comes again. */
#define WAITING_LIMIT 128
/* Left for HTTP clients, the saved run, /proc and NVML. */
#define SPARE_DESCRIPTORS 16
#define ACCEPTS_AT_ONCE 4096
#define ACCEPT_PAUSE_NS (100 * NS_PER_MS)

struct door {
    struct event_base *base;
    const struct run *run;
    door_callback *admit;
    void *context;
    struct event *listening;
    struct event *pause;
    struct list waiting; /* The events of connections that have not spoken, oldest first. */
    bool turning_away;
};

/* Some sandboxes answer with the asker's own credentials, which tell nothing. */
static bool identify(int socket, struct ucred *peer)
{
    return channel_peer(socket, peer) == 0 && peer->pid != getpid();
}

/* A CUDA process proves itself with the key, since it may have changed its user. */
static bool is_welcome(const struct door *door, struct visitor *visitor)
{
    struct ucred peer;
    bool known = identify(visitor->socket, &peer);
    visitor->pid = known && peer.pid > 0 ? peer.pid : visitor->hello.pid;
    visitor->hello.key[sizeof(visitor->hello.key) - 1] = '\0';
    if (!visitor->hello.request)
        return visitor->pid > 0 && secret_matches(door->run->channel.key, visitor->hello.key);
    fd_close(&visitor->ledger_fd);
    return known && peer.uid == door->run->channel.owner;
}

static bool hand_on(struct door *door, struct visitor *visitor)
{
    if (door->turning_away) {
        fd_close(&visitor->ledger_fd);
        visitor->hello.error = EMFILE;
    }
    if (door->admit(door->context, visitor))
        return true;
    /* Otherwise it would come again and again, and be counted as lost each time. */
    channel_send(visitor->socket, &CONTROL_DISMISSAL, sizeof(struct control), -1);
    return false;
}

/* Returns false if it has not spoken yet; otherwise the socket is no longer the caller's. */
static bool hear(struct door *door, int socket)
{
    struct visitor visitor = { .socket = socket };
    int err = channel_receive(socket, &visitor.hello, sizeof(visitor.hello), &visitor.ledger_fd);
    if (err == -EAGAIN)
        return false;
    if (err || !is_welcome(door, &visitor))
        fd_close(&visitor.ledger_fd);
    else if (hand_on(door, &visitor))
        return true;
    close(socket);
    return true;
}

static int stop_waiting(struct door *door, size_t index)
{
    struct event *event = list_remove_at(&door->waiting, index);
    int socket = event_get_fd(event);
    event_free(event);
    return socket;
}

/* One of ours may just have spoken, and then ended. If it speaks later, it learns to come again. */
static void send_oldest_away(struct door *door)
{
    int socket = stop_waiting(door, 0);
    shutdown(socket, SHUT_RD);
    if (!hear(door, socket))
        close(socket);
}

static void on_first_message(evutil_socket_t socket, short events, void *context);

static void hear_or_wait(struct door *door, int socket)
{
    if (hear(door, socket))
        return;
    if (door->waiting.count == WAITING_LIMIT)
        send_oldest_away(door);
    struct event *event = event_new(door->base, socket, EV_READ, on_first_message, door);
    if (event && event_add(event, NULL) == 0 && list_add(&door->waiting, event) == 0)
        return;
    if (event)
        event_free(event);
    close(socket);
}

static void on_first_message(evutil_socket_t socket, short events, void *context)
{
    (void)events;
    struct door *door = context;
    for (size_t i = 0; i < door->waiting.count; i++) {
        if (event_get_fd(door->waiting.items[i]) == socket) {
            hear_or_wait(door, stop_waiting(door, i));
            return;
        }
    }
}

/* Each brings its ledger too, which the kernel would drop if there were no descriptor for it. */
static bool has_room(const struct door *door)
{
    return door->turning_away || fd_are_free(SPARE_DESCRIPTORS + door->waiting.count + 2);
}

/* Returns false if someone must stay in the socket's queue, where a ledger is safe. */
static bool accept_one(struct door *door)
{
    while (door->waiting.count && !has_room(door))
        send_oldest_away(door);
    if (!has_room(door))
        return false;
    int socket = accept4(door->run->channel_socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0)
        return errno == EAGAIN || errno == ECONNABORTED;
    hear_or_wait(door, socket);
    return true;
}

static void accept_all(struct door *door)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE && fd_is_readable(door->run->channel_socket); i++) {
        if (accept_one(door))
            continue;
        /* The socket stays readable, and the loop would spin on it. */
        struct timeval pause = clock_timeval(ACCEPT_PAUSE_NS);
        event_del(door->listening);
        event_add(door->pause, &pause);
        return;
    }
}

static void on_connection(evutil_socket_t socket, short events, void *door)
{
    (void)socket, (void)events;
    accept_all(door);
}

static void on_pause_over(evutil_socket_t socket, short events, void *context)
{
    (void)socket, (void)events;
    event_add(((struct door *)context)->listening, NULL);
}

int door_open(struct door **out, struct event_base *base, const struct run *run,
              door_callback *admit, void *context)
{
    struct door *door = calloc(1, sizeof(*door));
    if (!door)
        return -ENOMEM;
    *door = (struct door){ .base = base, .run = run, .admit = admit, .context = context };
    door->listening =
        event_new(base, run->channel_socket, EV_READ | EV_PERSIST, on_connection, door);
    door->pause = evtimer_new(base, on_pause_over, door);
    if (!door->listening || !door->pause || event_add(door->listening, NULL) < 0) {
        door_close(door);
        return -ENOMEM;
    }
    *out = door;
    return 0;
}

void door_close(struct door *door)
{
    if (!door)
        return;
    while (door->waiting.count)
        close(stop_waiting(door, 0));
    list_clear(&door->waiting);
    if (door->listening)
        event_free(door->listening);
    if (door->pause)
        event_free(door->pause);
    free(door);
}

void door_admit_waiting(struct door *door)
{
    for (size_t left = door->waiting.count; left; left--)
        hear_or_wait(door, stop_waiting(door, 0));
    accept_all(door);
}

bool door_is_blocked(const struct door *door)
{
    return event_pending(door->pause, EV_TIMEOUT, NULL) &&
           fd_is_readable(door->run->channel_socket);
}

void door_turn_away_blocked(struct door *door)
{
    door->turning_away = !has_room(door);
    door_admit_waiting(door);
    door->turning_away = false;
}
