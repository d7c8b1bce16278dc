/* door.h: accepts connections on the run's socket, and lets in those that belong to it. */
#ifndef SOURCES_CUDA_DOOR_H
#define SOURCES_CUDA_DOOR_H

#include "channel/messages.h"
#include "channel/run.h"

struct door;
struct event_base;

struct visitor {
    int socket;
    int ledger_fd; /* Or -1. */
    pid_t pid;
    struct hello_message hello;
};

/* Takes `ledger_fd`. Returns true if it took the socket too. */
typedef bool door_callback(void *context, const struct visitor *visitor);

/* Returns 0 or a negative errno. */
int door_open(struct door **out, struct event_base *base, const struct run *run,
              door_callback *admit, void *context);
/* Accepts NULL. */
void door_close(struct door *door);
/* Deals at once with all who have come, without the event loop. */
void door_admit_waiting(struct door *door);
/* Whether someone waits outside, for want of descriptors. */
bool door_is_blocked(const struct door *door);
/* At the end of a run: hands those on without their ledgers, so that they count as lost. */
void door_turn_away_blocked(struct door *door);

#endif
