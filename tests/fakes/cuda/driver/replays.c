/* replays.c: launching executable graphs, and the ways in which a tool makes that go wrong. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"
#include "driver/executables.h"
#include "driver/streams.h"

#define EMPTY_NODE_NS 700 /* As on hardware. */

struct replay {
    struct submission submission;
    CUgraphExec executable;
    bool is_by_nodes;
    uint64_t result; /* A sum, since nodes side by side run in any order. */
};

/* How far a replay has come. */
struct progress {
    uint64_t time;
    uint64_t depth;
};

static _Atomic int launches_under_way;
static _Atomic uint64_t replays_end_ns; /* Of the latest slow one. */

bool fake_cuda_is_replaying(void)
{
    return launches_under_way || clock_unix_ns() < replays_end_ns;
}

static struct progress run_graph(struct replay *replay, CUgraph graph, struct progress from);

static struct progress run_node(struct replay *replay, CUgraphNode node, struct progress from)
{
    const struct work *work = &node->work;
    if (node->child)
        return run_graph(replay, node->child, from);
    if (node->is_disabled)
        return from;
    if (work->function)
        function_check(work->function);
    replay->submission.node = (uint32_t)node->index;
    if (replay->is_by_nodes && work->kind)
        stream_record(&replay->submission, work, from.time);
    if (work->role != ROLE_PROGRAM) {
        if (!replay->submission.stream->is_stuck)
            work_run_timer(work, from.time);
        return (struct progress){ from.time + (work->role == ROLE_EMPTY ? EMPTY_NODE_NS : 0),
                                  from.depth };
    }
    replay->result += hash_u64(hash_u64(hash_u64(work_hash(work)) + from.depth) +
                               replay->executable->future_value);
    return (struct progress){ from.time + work->script.duration_ns, from.depth + 1 };
}

static struct progress run_graph(struct replay *replay, CUgraph graph, struct progress from)
{
    struct progress last = from;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        struct progress at = from;
        for (size_t j = 0; j < node->edge_count; j++) {
            CUgraphNode before = node->edges[j].from;
            bool has_gap = before->work.role != ROLE_PROGRAM || node->work.role != ROLE_PROGRAM;
            at.time = MAX(at.time, before->end + (has_gap ? settings.graph_gap_ns : 0));
            at.depth = MAX(at.depth, before->depth);
        }
        at = run_node(replay, node, at);
        node->end = at.time;
        node->depth = at.depth;
        last = (struct progress){ MAX(last.time, at.time), MAX(last.depth, at.depth) };
    }
    return last;
}

static bool is_slow(CUgraphNode node)
{
    return node->work.script.slow;
}

static void run(CUgraphExec executable, CUstream stream, uint32_t correlation, bool is_by_nodes)
{
    bool is_programs = executable->graph->lineage;
    struct work whole = { .kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
                          .role = is_programs ? ROLE_PROGRAM : ROLE_EMPTY,
                          .script.slow = graph_count(executable->graph, is_slow) };
    struct replay replay = { stream_begin(stream, &whole, correlation, executable->id), executable,
                             is_by_nodes, 0 };
    uint64_t start = replay.submission.start;
    stream->last_end = run_graph(&replay, executable->graph, (struct progress){ start, 0 }).time;
    whole.script.duration_ns = stream->last_end - start;
    if (!is_by_nodes)
        stream_record(&replay.submission, &whole, start);
    if (is_programs)
        work_add_to_result(replay.result);
}

static void check_tracing(CUgraphExec executable, struct fake_tool_state state)
{
    if (executable->ever_traced && executable->detaches != state.detaches)
        fake_cuda_crash("a graph instantiated under graph trace was launched after cuptiFinalize");
    if (traces_graphs(state) && !executable->always_traced)
        fake_cuda_crash("a graph instantiated without graph trace was launched under it");
    if (!traces_graphs(state) && executable->ever_traced && state.traces_kernels)
        fake_cuda_crash("a graph instantiated under graph trace was launched by nodes");
}

/* CUDA puts the launches of one executable in order, but not those of it and its twin. */
static void check_order(CUgraphExec executable, CUstream stream, uint32_t correlation)
{
    struct fake_lineage *lineage = executable->graph->lineage;
    if (!lineage)
        return;
    struct mark last = { lineage->last_launch.stream, lineage->last_launch.correlation };
    if (last.stream && last.stream != stream->id &&
        lineage->last_launch.executable != executable->id && !order_includes(&stream->order, last))
        fake_cuda_crash("a graph and its twin ran at once, on two streams");
    lineage->last_launch.executable = executable->id;
    lineage->last_launch.stream = stream->id;
    lineage->last_launch.correlation = correlation;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    ENTER(call, cuGraphLaunch, executable, stream);
    stream = stream_named(stream);
    if (stream->capture.graph)
        fake_cuda_crash("a graph was launched into a capture");
    struct fake_tool_state state = attached_tool()->state();
    check_tracing(executable_checked(executable), state);
    check_order(executable, stream, call.data.correlationId);
    if (executable->is_twin)
        fake_cuda_census()->twin_launches++;

    launches_under_way++;
    run(executable, stream, call.data.correlationId, !traces_graphs(state));
    if (settings.graph_launch_ms)
        clock_sleep(settings.graph_launch_ms * NS_PER_MS);
    if (!traces_graphs(state) && state.traces_kernels != attached_tool()->state().traces_kernels)
        fake_cuda_crash("kernels were switched on or off during a launch by nodes");
    if (stream->ready_ns > replays_end_ns)
        replays_end_ns = stream->ready_ns;
    launches_under_way--;
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream)
{
    ENTER(call, cuGraphUpload, executable, stream);
    executable_checked(executable);
    return call_exit(&call, CUDA_SUCCESS);
}
