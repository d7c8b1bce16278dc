/* messages.h: what the processes of a run tell each other. All of them come from one build. */
#ifndef CHANNEL_MESSAGES_H
#define CHANNEL_MESSAGES_H

#include "channel/channel.h"

#include <stdint.h>

/* From a CUDA process to the sidecar, with its ledger's descriptor, on every new connection. */
struct hello_message {
    char key[CHANNEL_KEY_SIZE];
    int32_t pid;        /* As the process knows it; used where the kernel does not tell. */
    int32_t error;      /* The errno that kept it from making a ledger, or 0. */
    uint64_t ledger_id; /* Tells a process that comes back from a new one. */
};

/* From the launcher to the sidecar, when the command has ended. */
struct end_message {
    int32_t wait_status;
};

/* From the sidecar to the launcher, which alone holds the user's stderr. */
struct report_message {
    enum {
        REPORT_TEXT, /* A line for the user. */
        REPORT_DONE, /* The run is saved and the port is free. */
    } kind;
    char text[1024];
};

#endif
