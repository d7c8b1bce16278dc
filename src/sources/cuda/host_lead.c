#include "sources/cuda/host_lead.h"

#include "base/macros.h"

#include <math.h>

/* Of a step. A change of the lead is spread out, so that it makes no step look odd. */
#define LARGEST_CORRECTION 0.15

static double latest_ns(const struct host_lead *lead)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < HOST_LEAD_LAGS; i++)
        longest = MAX(longest, lead->lags_ns[i]);
    return (double)longest;
}

void host_lead_note(struct host_lead *lead, uint64_t lag_ns)
{
    lead->lags_ns[lead->count++ % HOST_LEAD_LAGS] = lag_ns;
    if (lead->count <= HOST_LEAD_LAGS)
        lead->settled_ns = latest_ns(lead);
}

void host_lead_wait(struct host_lead *lead, uint64_t wait_ns)
{
    for (size_t i = 0; i < HOST_LEAD_LAGS; i++)
        lead->lags_ns[i] -= MIN(lead->lags_ns[i], wait_ns);
}

uint64_t host_lead_correct(struct host_lead *lead, uint64_t step_ns, uint64_t long_ns)
{
    /* Even a host that waits in each step leads by up to a step, according to where it is. */
    double change_ns = latest_ns(lead) - lead->settled_ns;
    double excess_ns = fmax(0, fabs(change_ns) - (double)long_ns);
    double correction_ns =
        copysign(fmin(excess_ns, LARGEST_CORRECTION * (double)step_ns), change_ns);
    lead->settled_ns += correction_ns;
    return correction_ns != 0 ? (uint64_t)((double)step_ns + correction_ns) : step_ns;
}
