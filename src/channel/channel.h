/*
 * channel.h: the unix socket of a run.
 *
 * Its name is abstract, so it leaves no file behind and a process that changes its user or root
 * still reaches it. Anyone can connect to such a socket: the key, which only the workload's
 * environment holds, is the proof of belonging to the run. Failures are negative errno values.
 */
#ifndef CHANNEL_CHANNEL_H
#define CHANNEL_CHANNEL_H

#include <stddef.h>
#include <sys/socket.h>
#include <sys/types.h>

#define VARIABLE_CHANNEL "GRAPHSIGNAL_CHANNEL"
#define CHANNEL_KEY_SIZE 33
#define CHANNEL_TEXT_SIZE 128

struct channel {
    char name[64];
    uid_t owner;
    char key[CHANNEL_KEY_SIZE];
};

/* A new name and key for a run that this process launches. */
void channel_create(struct channel *channel);
/* To and from the value of VARIABLE_CHANNEL. */
void channel_format(const struct channel *channel, char text[CHANNEL_TEXT_SIZE]);
int channel_parse(struct channel *channel, const char *text);

/* Finds this user's runs, without their keys. Returns how many; at most `size` are filled in. */
size_t channel_find_runs(struct channel *found, size_t size);
pid_t channel_launcher(const struct channel *channel);

/* Both return a non-blocking descriptor. -EPERM: the socket is not its owner's. */
int channel_listen(const struct channel *channel);
int channel_connect(const struct channel *channel);
int channel_peer(int socket, struct ucred *out);
/* Two connected, blocking sockets that carry messages like the channel's. */
int channel_pair(int sockets[2]);

/* One whole message, with a descriptor unless `fd` is negative. Never blocks, never signals. */
int channel_send(int socket, const void *message, size_t size, int fd);
/*
 * Receives a message of exactly `size` bytes. *fd gets its descriptor or -1; NULL discards it.
 * -EAGAIN: none has come. -ECONNRESET: the peer is gone. -EBADMSG: it had another size.
 */
int channel_receive(int socket, void *message, size_t size, int *fd);
/* The same without a descriptor, waiting up to `timeout_ms`. -EAGAIN: the time ran out. */
int channel_await(int socket, void *message, size_t size, int timeout_ms);

#endif
