/* streams.h: queues of work. A stream serves one thread at a time, and there is no default one. */
#ifndef FAKES_DRIVER_STREAMS_H
#define FAKES_DRIVER_STREAMS_H

#include "stand_in.h"

/* A launch, copy or memset, as it runs at once or waits in a graph. */
struct CUgraphNode_st {
    CUpti_ActivityKind kind;
    CUfunction function;
    uint64_t bytes;
    struct fake_script script;
};

struct CUstream_st {
    CUcontext context;
    uint32_t id;
    unsigned flags;
    uint64_t last_end; /* A timestamp, which runs ahead of the clock when work is not slow. */
    uint64_t ready_ns; /* When its last slow work ends. */
    CUgraph capture;
};

/* `graph` is the executable graph's id, or 0. */
void stream_run(CUstream stream, const struct CUgraphNode_st *node, uint32_t correlation,
                uint32_t graph);
void streams_end_with(CUcontext context);

#endif
