#include "cupti/faults.h"

#include "cupti/buffers.h"
#include "cupti/callbacks.h"

#include <stdatomic.h>
#include <string.h>

struct faults faults;

static void fail_fatally(void)
{
    CUpti_StateData state = { .notification = { CUPTI_ERROR_UNKNOWN, "a scripted failure" } };
    callbacks_notify(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
    cuptiFinalize();
}

bool fake_cupti_fault(const char *name, uint64_t count)
{
    if (strcmp(name, "hang-flush") == 0)
        faults.hang_flush = count;
    else if (strcmp(name, "keep-buffers") == 0)
        faults.keep_buffers = count;
    else if (strcmp(name, "guard-records") == 0)
        faults.guard_records = count;
    else if (strcmp(name, "odd-records") == 0)
        faults.odd_records = count;
    else if (strcmp(name, "borrow-names") == 0)
        faults.borrow_names = count;
    else if (strcmp(name, "slow-switches") == 0)
        faults.slow_switches = count;
    else if (strcmp(name, "slow-enable") == 0)
        faults.slow_enable = count;
    else if (strcmp(name, "unreadable-record") == 0)
        faults.unreadable += count;
    else if (strcmp(name, "drop") == 0)
        faults.dropped += count;
    else if (strcmp(name, "foreign-buffer") == 0)
        buffers_complete_foreign();
    else if (strcmp(name, "fatal-error") == 0)
        fail_fatally();
    else
        return false;
    return true;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = atomic_exchange(&faults.dropped, 0);
    return CUPTI_SUCCESS;
}
