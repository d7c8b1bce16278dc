/* executables.c: executable graphs, and the ways in which a tool makes their launch crash. */
#include "base/clock.h"
#include "driver/call.h"
#include "driver/graphs.h"

#include <sched.h>
#include <stdlib.h>

struct CUgraphExec_st {
    uint32_t id;
    bool always_traced; /* Graph trace was on throughout its instantiation. */
    bool ever_traced;
    uint32_t detaches; /* The tool's count at that time. */
    size_t node_count;
    struct CUgraphNode_st nodes[];
};

static _Atomic int launches_under_way;
static _Atomic uint64_t replays_end_ns; /* Of the latest slow one. */

static bool traces_graphs(struct fake_tool_state state)
{
    return state.graph_trace_switches % 2;
}

uint32_t fake_cuda_executable_id(CUgraphExec executable)
{
    return executable->id;
}

static void copy_nodes(CUgraphExec executable, CUgraph graph)
{
    for (size_t i = 0; i < graph->node_count; i++)
        executable->nodes[i] = graph->nodes[i];
}

static CUresult instantiate(CUgraphExec *out, CUgraph graph)
{
    struct fake_tool_state before = attached_tool()->state();
    CUgraphExec executable =
        malloc(sizeof(*executable) + graph->node_count * sizeof(*graph->nodes));
    if (!executable)
        return CUDA_ERROR_OUT_OF_MEMORY;
    copy_nodes(executable, graph);
    sched_yield(); /* The real call is slow, which gives other threads time to switch. */
    bool switched = attached_tool()->state().graph_trace_switches != before.graph_trace_switches;

    executable->id = graph_next_id();
    executable->always_traced = traces_graphs(before) && !switched;
    executable->ever_traced = traces_graphs(before) || switched;
    executable->detaches = before.detaches;
    executable->node_count = graph->node_count;
    *out = executable;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags)
{
    ENTER(call, cuGraphInstantiateWithFlags, out, graph, flags);
    return call_exit(&call, instantiate(out, graph));
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *out, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *params)
{
    ENTER(call, cuGraphInstantiateWithParams, out, graph, params);
    return call_exit(&call, instantiate(out, graph));
}

/* Kernels and sizes may change; the number and kinds of the nodes may not. */
CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                              CUgraphExecUpdateResultInfo *info)
{
    ENTER(call, cuGraphExecUpdate_v2, executable, graph, info);
    bool fits = executable->node_count == graph->node_count;
    for (size_t i = 0; fits && i < graph->node_count; i++)
        fits = executable->nodes[i].kind == graph->nodes[i].kind;
    if (fits)
        copy_nodes(executable, graph);
    *info = (CUgraphExecUpdateResultInfo){
        .result = fits ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
    };
    return call_exit(&call, fits ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER(call, cuGraphExecDestroy, executable);
    free(executable);
    return call_exit(&call, CUDA_SUCCESS);
}

bool fake_cuda_is_replaying(void)
{
    return launches_under_way || clock_unix_ns() < replays_end_ns;
}

static void run_as_one(CUgraphExec executable, CUstream stream, uint32_t correlation)
{
    struct CUgraphNode_st whole = { .kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE };
    for (size_t i = 0; i < executable->node_count; i++) {
        whole.script.duration_ns += executable->nodes[i].script.duration_ns;
        whole.script.slow |= executable->nodes[i].script.slow;
    }
    stream_run(stream, &whole, correlation, executable->id);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    ENTER(call, cuGraphLaunch, executable, stream);
    struct fake_tool_state state = attached_tool()->state();
    if (executable->ever_traced && executable->detaches != state.detaches)
        fake_cuda_crash("a graph instantiated under graph trace was launched after cuptiFinalize");
    if (traces_graphs(state) && !executable->always_traced)
        fake_cuda_crash("a graph instantiated without graph trace was launched under it");
    if (!traces_graphs(state) && executable->ever_traced && state.traces_kernels)
        fake_cuda_crash("a graph instantiated under graph trace was launched by nodes");

    launches_under_way++;
    if (traces_graphs(state))
        run_as_one(executable, stream, call.data.correlationId);
    else
        for (size_t i = 0; i < executable->node_count; i++)
            stream_run(stream, &executable->nodes[i], call.data.correlationId, executable->id);
    if (!traces_graphs(state) && state.traces_kernels != attached_tool()->state().traces_kernels)
        fake_cuda_crash("kernels were switched on or off during a launch by nodes");
    if (stream->ready_ns > replays_end_ns)
        replays_end_ns = stream->ready_ns;
    launches_under_way--;
    return call_exit(&call, CUDA_SUCCESS);
}
