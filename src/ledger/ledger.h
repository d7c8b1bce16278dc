/*
 * ledger.h: what a CUDA process records about itself, in the terms that its writer and its reader
 * share. layout.h says how it lies in memory.
 */
#ifndef LEDGER_LEDGER_H
#define LEDGER_LEDGER_H

#include <stdint.h>

/* A longer name is cut to this length, and gets '#' and 16 hex digits that hash all of it. */
#define LEDGER_NAME_MAX 16384
#define LEDGER_STORED_NAME_MAX (LEDGER_NAME_MAX + 17)
#define LEDGER_DEVICES 64
#define LEDGER_NOTICES 12
#define LEDGER_NOTICE_SIZE 640
#define LEDGER_TAGS 10

/* A row adds up the records of one name within a family. */
enum ledger_family {
    LEDGER_KERNEL,
    LEDGER_GRAPH,
    LEDGER_MEMCPY,
    LEDGER_MEMSET,
    LEDGER_FAMILY_COUNT,
};

enum ledger_wait {
    LEDGER_WAIT_CONTEXT,
    LEDGER_WAIT_STREAM,
    LEDGER_WAIT_EVENT,
    LEDGER_WAIT_STREAM_EVENT,
    LEDGER_WAIT_COUNT,
};

enum ledger_loss {
    LEDGER_LOSS_DROPPED,    /* CUPTI had no buffer for the record. */
    LEDGER_LOSS_INVALID,    /* Its timestamps cannot be true. */
    LEDGER_LOSS_UNFINISHED, /* The work still ran when the process ended. */
    LEDGER_LOSS_NAME,       /* Its time counts under "other", since no name was left. */
    LEDGER_LOSS_COUNT,
};

enum ledger_tracing {
    LEDGER_TRACING_NEVER, /* Nothing was measured; a notice says why. */
    LEDGER_TRACING_ON,
    LEDGER_TRACING_BROKEN, /* It was on, until CUPTI failed or another tool took it. */
};

struct ledger_totals {
    uint64_t count;
    uint64_t nanoseconds;
    uint64_t bytes;
    uint64_t shortest;
    uint64_t longest;
};

struct ledger_device {
    uint8_t uuid[16]; /* All zero until the driver has told. */
    uint8_t is_mig;
    uint8_t used;
};

/* The slow-changing facts, published as a whole. */
struct ledger_status {
    uint64_t complete_until_ns; /* Monotonic: all work that ended before it is in the totals. */
    uint32_t tracing;           /* enum ledger_tracing */
    uint32_t node_mode;
    uint32_t cupti_version;
    uint32_t device_count;
    uint32_t notice_count;
    uint32_t command_size;
    uint32_t title_size;
    struct ledger_device devices[LEDGER_DEVICES]; /* By CUDA ordinal. */
    struct {
        char key[32];
        char value[256];
    } tags[LEDGER_TAGS];
    char cupti_path[1024];
    char command[4096]; /* As /proc gives it, at the start and now: words between NULs. */
    char title[4096];
    char notices[LEDGER_NOTICES][LEDGER_NOTICE_SIZE];
};

#endif
