#include "inject/own_work.h"

#include <graphsignal/probe_abi.h>
#include <stdatomic.h>

/* Stream ids count up from 1. Pages of this that are never touched cost nothing. */
#define STREAM_BITS (1u << 22)

static _Atomic uint64_t streams[STREAM_BITS / 64];
static _Thread_local bool thread_is_ours;

void own_work_add_stream(CUstream stream)
{
    unsigned long long id;
    if (driver.cuStreamGetId && driver.cuStreamGetId(stream, &id) == CUDA_SUCCESS &&
        id < STREAM_BITS)
        atomic_fetch_or(&streams[id / 64], UINT64_C(1) << id % 64);
}

bool own_work_includes(const struct activity *activity)
{
    return activity->bytes == sizeof(graphsignal_instrument_data) &&
           activity->stream < STREAM_BITS &&
           atomic_load(&streams[activity->stream / 64]) >> activity->stream % 64 & 1;
}

void own_work_set_thread(bool ours)
{
    thread_is_ours = ours;
}

bool own_work_has_thread(void)
{
    return thread_is_ours;
}
