#include "inject/own_work.h"

#include "inject/cupti_api.h"

#include <graphsignal/probe_abi.h>
#include <stdatomic.h>

/* Stream ids count up from 1. Pages of this that are never touched cost nothing. */
#define STREAM_BITS (1u << 22)

static _Atomic uint64_t streams[STREAM_BITS / 64];
static _Atomic bool has_cupti;
static _Thread_local bool thread_is_ours;

void own_work_start(void)
{
    has_cupti = cupti.cuptiGetStreamIdEx != NULL;
}

/* CUPTI numbers streams in its own way, which is not that of cuStreamGetId(). */
void own_work_add_stream(CUstream stream)
{
    uint32_t id;
    if (has_cupti && cupti.cuptiGetStreamIdEx(NULL, stream, 0, &id) == CUPTI_SUCCESS &&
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
