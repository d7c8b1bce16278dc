#include "analysis/host_limits.h"

#include "analysis/coverage.h"
#include "analysis/host.h"
#include "analysis/idleness.h"
#include "analysis/line_findings.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <math.h>

#define FEWEST_SYNCS 1000
#define LAUNCHES_PER_SYNC 20
#define MOSTLY_GRAPHS 0.5
#define SOME_IDLE_SHARE 0.15
#define MUCH_IDLE_SHARE 0.3
/* A thread that polls for requests is busy too, but leaves longer gaps than one that prepares. */
#define STEP_GAP_NS (5.0 * NS_PER_MS)

static double calls_of(const struct rows *rows, const char *name)
{
    const struct row *row = rows_find(rows, name);
    return row ? row->calls : 0;
}

/* A wait for an event is left out: programs that use one have mostly queued more work. */
static double syncs_of(const struct summary *summary)
{
    return calls_of(&summary->waits, "stream") + calls_of(&summary->waits, "context");
}

/*
 * Long gaps that are far fewer than the waits have another cause. And the host's other lines will
 * take as long as before, so no more can be won than the time at those that wait.
 */
double gain_by_fewer_syncs(const struct summary *summary)
{
    double long_share = gain_by_closing_gaps(summary);
    double long_gaps = long_share * active_ns(summary) / mean_long_gap_ns(summary);
    double other_share = long_gaps < syncs_of(summary) / 2 ? long_share : 0;
    return fmin(gain_by_no_idleness(summary) - other_share, share_at_waiting_lines(summary));
}

void find_host_syncs(const struct summary *summary, struct text *evidence)
{
    double syncs = syncs_of(summary);
    double launches = launches_of(summary), idle = idle_share(summary);
    if (syncs < FEWEST_SYNCS || launches > LAUNCHES_PER_SYNC * syncs ||
        !(summary->gpu_ns > 0 && summary->gpu_ns < LONG_GAP_NS * syncs) ||
        !(idle >= (summary->sampled ? MUCH_IDLE_SHARE : SOME_IDLE_SHARE)))
        return;
    /* Where the host waits that seldom, the GPU idles for another reason. */
    if (syncs * STEP_GAP_NS < active_ns(summary))
        return;
    text_printf(evidence,
                "The host waited for the GPU %s times, once for every %s launches, and the GPU "
                "idles %s %s of the time.",
                as_count(syncs).text, as_number(launches / syncs, 1, "").text,
                summary->sampled ? "at least" : "about", as_percent(idle).text);
    const struct row *reads = rows_find(&summary->copies, "device_to_host");
    if (reads && reads->calls >= syncs / 2 && reads->bytes < SMALL_COPY_BYTES * reads->calls)
        text_printf(evidence, " It read from the GPU %s times, %s on average.",
                    as_count(reads->calls).text, as_bytes(reads->bytes / reads->calls).text);
}

static bool has_only_gaps_of_steps(const struct summary *summary)
{
    if (summary->sampled)
        return !summary->engine.name || summary->engine.running.mean >= FLAT_OUT_SHARE;
    return !(mean_long_gap_ns(summary) > STEP_GAP_NS);
}

void find_host_thread(const struct summary *summary, struct text *evidence)
{
    struct busy_thread thread = host_busiest_thread(summary);
    double active = active_ns(summary), idle = idle_share(summary);
    /* Of a whole run, all the rest of its time may have gone to imports and loading. */
    double other_ns = starts_midway(summary->store) ? 0 : fmax(0, summary->duration_ns - active);
    if (!thread.pid || !(graphs_share(summary) >= MOSTLY_GRAPHS) || !(idle >= MUCH_IDLE_SHARE) ||
        !(thread.cpu_ns - other_ns >= FLAT_OUT_SHARE * active) ||
        !has_only_gaps_of_steps(summary) || summary->coverage < 1 ||
        (summary->sampled && !starts_midway(summary->store)))
        return;
    text_printf(evidence,
                "The GPU idles about %s of the time, though %s of its work runs in graphs. Thread "
                "%s of pid %s ran for %s of %s, apart from waits for the GPU.",
                as_percent(idle).text, as_percent(graphs_share(summary)).text, thread.name,
                thread.pid, as_time(thread.cpu_ns).text, as_time(summary->duration_ns).text);
    admit_overhead(summary, evidence);
}

double gain_by_faster_thread(const struct summary *summary)
{
    return fmin(1 - working_share(summary), gain_by_no_idleness(summary));
}
