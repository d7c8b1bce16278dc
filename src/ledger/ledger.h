/*
 * ledger.h: what a CUDA process records about itself, in the terms that its writer and its reader
 * share. layout.h says how it lies in memory.
 */
#ifndef LEDGER_LEDGER_H
#define LEDGER_LEDGER_H

#include "ledger/families.h"
#include "ledger/holding.h"

#include <stdbool.h>
#include <stdint.h>

/* A longer name is cut to this length, and gets '#' and 16 hex digits that hash all of it. */
#define LEDGER_NAME_MAX 16384
#define LEDGER_STORED_NAME_MAX (LEDGER_NAME_MAX + 17)
#define LEDGER_DEVICES 64
#define LEDGER_NOTICES 12
#define LEDGER_NOTICE_SIZE 640
#define LEDGER_TAGS 10
#define LEDGER_THREADS 64

#define LEDGER_OPEN_WAITS 64
#define LEDGER_NO_ROW UINT32_MAX
#define LEDGER_NO_PLACE UINT64_MAX
/* A million records a second reach this in 2,000 years. */
#define LEDGER_COUNT_MAX (UINT64_C(1) << 56)

/* What tells a part from its siblings. All zeros stand for those that got no row of their own. */
union ledger_detail {
    uint32_t words[8];
    struct {
        uint32_t grid[3];
        uint32_t block[3];
        uint32_t registers;
        uint32_t shared_bytes;
    } kernel_shape;
    struct {
        uint64_t fewest_blocks;
        uint64_t most_blocks;
    } kernel_size;
    struct {
        uint64_t grids_hash;
        uint64_t blocks;    /* Of all its kernels together. */
        uint32_t kv_writes; /* Its nodes that write an engine's KV cache, and the tokens of each. */
        uint32_t tokens;
    } graph_shape;
    enum {
        LEDGER_COPY_UNSTAGED, /* No host memory, or managed memory. */
        LEDGER_COPY_PINNED,
        LEDGER_COPY_PAGEABLE,
    } copy_memory;     /* In light mode, the next word tells sizes apart. */
    uint32_t name_row; /* For nodes, kernels in graphs and frames: the row that has the name. */
    struct {
        uint32_t caller_row; /* An earlier stack, or LEDGER_NO_ROW. Never 0. */
        uint32_t line;       /* 0 if it is not known. */
    } stack;
    uint32_t device_number; /* For memory: the CUDA ordinal plus 1. */
};

/* The `device` of a thread's sample. Its `nanoseconds` are the time that it stands for. */
enum ledger_sample_flag {
    LEDGER_SAMPLE_LEADS = 1 << 0, /* Of the threads sampled at that moment, it drives the GPU. */
    LEDGER_SAMPLE_WAITS = 1 << 1, /* It stood in a call that waits for the GPU. */
};

#define LEDGER_DEVICE_BITS 10
#define LEDGER_EXTENT_BITS 20

/* What the size of an engine's batch is read from; see engines/batch_signs.h. 0 if too large. */
static inline __attribute__((always_inline)) uint32_t ledger_extent(uint32_t grid_x,
                                                                    uint32_t block_y)
{
    uint64_t extent = (uint64_t)grid_x * block_y;
    return extent >> LEDGER_EXTENT_BITS ? 0 : (uint32_t)extent;
}

/* One kernel, replay, copy, memset or wait, as the ring of recent ones holds it. */
struct ledger_event {
    uint64_t start_ns; /* Unix time. */
    uint64_t nanoseconds;
    uint32_t row;  /* The most detailed one that counts it; LEDGER_NO_ROW for a wait. */
    uint32_t lane; /* The stream; for a wait or a range, the thread. */
    /* The CUDA ordinal, unchecked; for a wait, its enum ledger_wait. */
    uint32_t device : LEDGER_DEVICE_BITS;
    uint32_t is_node : 1;
    uint32_t is_taped : 1; /* A sample whose `extent` is the low bits of its place on the tape. */
    uint32_t extent : LEDGER_EXTENT_BITS;
    uint32_t more_copies : 30; /* A batch of copies is one event. */
    uint32_t
        is_mark : 1; /* Light mode's note of a launch on the host, whose number is `nanoseconds`. */
    uint32_t is_sample : 1; /* It is one of the few that light mode has timed. */
};

/* A sample's mark tells for how many `nanoseconds` after its launch it waited for the GPU. */
static inline bool ledger_event_is_lag(const struct ledger_event *event)
{
    return event->is_mark && event->is_sample;
}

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
    LEDGER_LOSS_RANGE, /* A range nested too deep or never ended, or work not charged to its own. */
    LEDGER_LOSS_PROBE_VALUE, /* A gauge that is not finite. */
    LEDGER_LOSS_PROBE_NAME,  /* A name that is not UTF-8. */
    LEDGER_LOSS_PROBE_LIMIT, /* A frame, bin or instrument that found no room. */
    LEDGER_LOSS_STACK_LIMIT, /* A stack that was too deep, or found no room. */
    LEDGER_LOSS_STACK_TORN,  /* A sample of a stack that changed while it was read. */
    LEDGER_LOSS_COUNT,
};

enum ledger_tracing {
    LEDGER_TRACING_NEVER, /* Nothing was measured: it is paused, or a notice says why. */
    LEDGER_TRACING_ON,
    LEDGER_TRACING_PAUSED, /* It was on, and is paused. */
    LEDGER_TRACING_BROKEN, /* It was on, until CUPTI failed or another tool took it. */
};

struct ledger_totals {
    uint64_t count;
    uint64_t nanoseconds;
    uint64_t bytes;
    uint64_t shortest;
    uint64_t longest;
};

/* Light mode's launches in one row. Any thread adds to these without a lock. */
struct ledger_counter {
    _Atomic uint64_t count;
    _Atomic uint64_t bytes;
    _Atomic uint64_t
        quiet_until; /* The writer's own: below this count, a launch is only counted. */
};

/* What the timed ones among those say. */
struct ledger_timings {
    uint64_t timed;
    uint64_t covered;   /* The launches that they stand for. */
    double nanoseconds; /* An estimate of the time of those, and its variance. */
    double variance;
    double mean; /* The same for one launch of the rest. */
    double mean_variance;
    uint64_t shortest;
    uint64_t longest;
};

/* Where a thread stands. Times are monotonic. */
struct ledger_thread {
    uint64_t seen_since_ns;    /* Each look since then found it at this stack, with no launch. */
    uint64_t waiting_since_ns; /* 0 unless it waits for the GPU. */
    uint32_t id;               /* 0 if it is not known. */
    uint32_t stack_row;
    uint32_t last_row;            /* Of what it last launched, which only light mode knows. */
    uint16_t looks_with_launches; /* 0 if it was never seen to launch. */
    uint8_t wait;                 /* enum ledger_wait */
    uint8_t is_main;
    char name[16];
};

/* The threads that use CUDA, then the other Python threads. */
struct ledger_census {
    uint64_t taken_ns; /* 0: there has been none. */
    uint32_t count;
    uint16_t left_out;
    uint16_t has_stacks;
    struct ledger_thread threads[LEDGER_THREADS];
};

struct ledger_device {
    uint8_t uuid[16]; /* All zero until the driver has told. */
    uint8_t is_mig;
    uint8_t used;
};

/* The slow-changing facts, published as a whole. */
struct ledger_status {
    uint64_t complete_until_ns; /* Monotonic: all work that ended before it is in the totals. */
    uint64_t elapsed_ns;        /* Since CUDA started in the process. */
    uint64_t traced_ns;         /* The part of that with tracing on. */
    uint64_t leaked_bytes;      /* An estimate of what CUPTI has leaked. */
    uint64_t probes_refused;
    uint64_t sampled_ns[LEDGER_DEVICES]; /* Tells how estimated time is divided among GPUs. */
    uint32_t has_cuda;
    uint16_t has_probes;
    uint16_t has_ranges;
    uint32_t control_number; /* The latest control that it has acted on. */
    uint32_t control_failed; /* That asked for tracing, and a notice says why there is none. */
    uint32_t tracing;        /* enum ledger_tracing */
    uint32_t node_mode;
    uint32_t is_light;
    uint32_t has_estimates; /* It has recorded in light mode. */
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
    char mode_obstacle[256]; /* Why it cannot have the graph mode asked for, or "". */
    char cupti_path[1024];
    char command[4096]; /* As /proc gives it, at the start and now: words between NULs. */
    char title[4096];
    char notices[LEDGER_NOTICES][LEDGER_NOTICE_SIZE];
};

#endif
