#include "analysis/communication.h"

#include "analysis/host.h"
#include "analysis/units.h"

#include <math.h>
#include <string.h>

#define DOMINANT_SHARE 0.30
#define LEAST_GAIN 0.15
/* Fewer may be the barriers and broadcasts of a start. */
#define LEAST_CALLS 20

/* Time in a collective includes the wait for other ranks, so we judge the one that waited least. */
struct communication {
    const struct rank *rank; /* NULL if no collective was seen. */
    size_t ranks;            /* Those with collectives. */
    double exposed_share;    /* Of its busy time, at least. */
};

static struct communication communication_of(const struct summary *summary)
{
    struct communication found = { 0 };
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const struct rank *rank = summary->ranks.items[i];
        if (!(rank->collective_calls > 0) || strcmp(rank->pid, PID_EXITED) == 0)
            continue;
        double share = fmin(1, fmax(0, ratio(rank->exposed.least_ns, rank->busy_ns)));
        if (!found.ranks++ || share < found.exposed_share) {
            found.rank = rank;
            found.exposed_share = share;
        }
    }
    return found;
}

static struct rank_step divided(const struct rank *rank, double steps)
{
    return (struct rank_step){ ratio(rank->collective_ns, steps),
                               { ratio(rank->exposed.least_ns, steps),
                                 ratio(rank->exposed.most_ns, steps) } };
}

static double steps_of(const struct summary *summary, const char *pid)
{
    const struct step_summary *steps = &summary->steps;
    for (size_t i = 0; steps->source == STEPS_TIMED && i < steps->processes.count; i++) {
        const struct tags *process = steps->processes.items[i];
        const struct series *times =
            series_find(&summary->store->metrics, M_cuda_steps_nanoseconds, process);
        if (times && tags_has(process, TAG_PID, pid))
            return (double)profile_samples(&times->profile);
    }
    return steps->count;
}

struct rank_step communication_per_step(const struct summary *summary, const struct rank *rank)
{
    const struct summary *steady = summary->steady;
    for (size_t i = 0; steady && i < steady->ranks.count; i++) {
        const struct rank *same = steady->ranks.items[i];
        if (strcmp(same->pid, rank->pid) == 0)
            return divided(same, steps_of(summary, rank->pid));
    }
    /* An engine's count of steps is that of all its replicas together. */
    bool is_all_steps = summary->steps.source == STEPS_ENGINE && !isnan(summary->steps.gpu_ns) &&
                        !host_process_is_replica(summary->store, rank->pid);
    return divided(rank, is_all_steps ? summary->steps.count : NAN);
}

double gain_by_hiding_communication(const struct summary *summary)
{
    const struct rank *rank = communication_of(summary).rank;
    return rank ? ratio(rank->exposed.most_ns, fmax(rank->traced_ns, rank->busy_ns)) : NAN;
}

void find_exposed_communication(const struct summary *summary, struct text *evidence)
{
    struct communication found = communication_of(summary);
    const struct rank *rank = found.rank;
    if (!rank || summary->engine.name || found.exposed_share < DOMINANT_SHARE ||
        rank->collective_calls < LEAST_CALLS || isnan(rank->collective_ns) ||
        !(rank->exposed.least_ns >= LEAST_GAIN * rank->traced_ns))
        return;
    text_printf(evidence, "For %s%s of its busy time, the GPU of ",
                isnan(exposed_ns(rank->exposed)) ? "at least " : "",
                as_percent(found.exposed_share).text);
    if (rank->rank)
        text_printf(evidence, "rank %s", rank->rank);
    else
        text_printf(evidence, "pid %s", rank->pid);
    text_add(evidence, " runs collectives and nothing else.");
    text_add(evidence, found.ranks > 1
                           ? " No other rank here has a smaller share. It still includes waits for "
                             "ranks that are late in turn, or that are not in this report."
                           : " That includes its waits for the other ranks, which are not in this "
                             "report.");
}

const char *advise_on_communication(const struct summary *summary)
{
    if (communication_of(summary).ranks < 2)
        return "Give `graphsignal report` the files of all ranks, to tell a late rank from slow "
               "links.";
    return "Overlap collectives with compute, or do more work for each (larger batches, gradient "
           "accumulation without syncing). `nvidia-smi topo -m` shows how the GPUs are joined.";
}
