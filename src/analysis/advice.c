#include "analysis/advice.h"

#include "analysis/coverage.h"
#include "analysis/host.h"
#include "analysis/idleness.h"
#include "analysis/line_findings.h"

#include <string.h>

/* Below this, graphs may have run in a warm-up alone. */
#define SOME_GRAPHS_SHARE 0.05
#define AFTER_COMPILING                                                                            \
    "This run includes compiling, so first look at its steady part alone, with `graphsignal "      \
    "record`. "
#define MEASURE_GAPS "`graphsignal mode node` measures the gaps, and slows the run."
#define MORE_CPUS                                                                                  \
    "the run more CPUs, or fewer threads and neighbours (OMP_NUM_THREADS, loader workers)."

const char *advise_on_launches(const struct summary *summary)
{
    if (graphs_share(summary) >= SOME_GRAPHS_SHARE)
        return summary->engine.name
                   ? "The engine uses CUDA graphs already, and launches the rest between replays. "
                     "More requests at once spread that cost."
                   : "It uses CUDA graphs already. Move the launches between replays into them, "
                     "put more work into each, or use larger batches.";
    if (summary->mode && strcmp(summary->mode, "node") == 0)
        return summary->engine.name
                   ? "Node mode does not tell whether the engine uses CUDA graphs, as most do. "
                     "More requests at once spread the cost of launches."
                   : "Node mode does not tell which kernels run in CUDA graphs. If these do not, "
                     "capture the step in one or fuse small kernels; else use larger batches.";
    if (summary->engine.name)
        return "Turn on the engine's CUDA graphs, or serve more requests at once.";
    return "Capture the step in a CUDA graph, fuse small kernels (torch.compile), or use larger "
           "batches.";
}

const char *advise_on_idleness(const struct summary *summary)
{
    if (loaders_are_the_limit(summary))
        return "Give the loader more workers (num_workers) if CPUs are free, or make a sample "
               "cheaper: prepare it ahead, or decode and augment on the GPU.";
    if (summary->engine.name && !starts_midway(summary->store))
        return "A server idles while it starts and when it has no requests. Look at it under load "
               "alone: `graphsignal record -o load.json -- COMMAND`.";
    if (may_lack_requests(summary))
        return "The server had no request for a part of the time. Send it more load.";
    if (summary->engine.running.mean > 0)
        return "The server had requests, so the GPU waits for the engine's work on the host. More "
               "requests at once spread that cost, and a CPU with faster cores lowers it.";
    if (host_compilers(summary->store) && !summary->store->is_steady_part)
        return AFTER_COMPILING "If the GPU still idles, find what the host does between steps.";
    if (one_line_idles_most(summary) && !idles_while_launching(summary) &&
        (summary->store->is_steady_part || starts_midway(summary->store)))
        return "Make that line faster, run it less often, or queue the GPU's next work before it, "
               "so that the two overlap.";
    if (summary->store->is_steady_part && summary->lines.of[STACK_IDLE].ns > 0)
        return "Shorten the lines at which the GPU idles; `graphsignal report` lists them. If they "
               "only launch work, use larger batches, CUDA graphs or torch.compile.";
    if (summary->sampled && summary->store->is_steady_part)
        return "Find what the host does in a step (launching, loading data, "
               "sleeping). " MEASURE_GAPS;
    if (summary->sampled && starts_midway(summary->store))
        return "Find what the host does meanwhile (launching, loading data, "
               "sleeping). " MEASURE_GAPS;
    if (summary->sampled)
        return "Leave loading out with `graphsignal report --window 30s`. If it is still idle, "
               "`graphsignal mode node` measures the gaps, and slows the run.";
    return "Find what the host does meanwhile (loading data, slow code between launches, "
           "sleeping, waiting for requests); `graphsignal trace` shows where the gaps fall.";
}

const char *advise_on_host_thread(const struct summary *summary)
{
    if (!summary->engine.name && summary->lines.of[STACK_IDLE].is_known)
        return "Shorten the lines at which the GPU idles, or put more work into each replay.";
    return summary->engine.name
               ? "That thread's work for each step sets the pace, so faster kernels gain little. "
                 "Serve more requests at once, or use a CPU with faster cores."
               : "Find what that thread does between replays with a CPU profiler, such as py-spy, "
                 "or put more work into each replay.";
}

const char *advise_on_starvation(const struct summary *summary)
{
    if (host_compilers(summary->store))
        return AFTER_COMPILING "If threads still wait, give " MORE_CPUS;
    return "Give " MORE_CPUS;
}

const char *advise_on_hidden_time(const struct summary *summary)
{
    return summary->sampled
               ? "Start the run again with --cuda-graph-trace auto instead of --light. That times "
                 "every kernel, and slows each replay."
               : "Start the run again with --cuda-graph-trace auto, which slows each replay.";
}
