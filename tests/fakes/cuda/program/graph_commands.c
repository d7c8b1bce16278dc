/* graph_commands.c: capturing, updating, replaying and destroying graphs. */
#include "program/gpu.h"

static CUgraph capture(words commands)
{
    CUstream stream = gpu_stream(commands);
    CUgraph graph;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    script_run(commands);
    CHECK(cuStreamEndCapture(stream, &graph));
    return graph;
}

static void destroy(words arguments)
{
    CUgraphExec *executable = gpu_graph(arguments[0]);
    if (*executable)
        CHECK(cuGraphExecDestroy(*executable));
    *executable = NULL;
}

/* Odd numbers take the other form of the call, so that tests meet both. */
static void instantiate(words arguments)
{
    destroy(arguments);
    CUgraph graph = capture(arguments + 1);
    CUgraphExec *executable = gpu_graph(arguments[0]);
    CHECK(
        script_number(arguments[0]) % 2
            ? cuGraphInstantiateWithParams(executable, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){ 0 })
            : cuGraphInstantiateWithFlags(executable, graph, 0));
    CHECK(cuGraphDestroy(graph));
}

static CUgraphExec existing_graph(const char *number)
{
    CUgraphExec executable = *gpu_graph(number);
    if (!executable)
        script_fail("this thread has no graph %s", number);
    return executable;
}

/* A graph of another shape is refused, and the old one stays. */
static void update(words arguments)
{
    CUgraph graph = capture(arguments + 1);
    CUgraphExecUpdateResultInfo info;
    cuGraphExecUpdate(existing_graph(arguments[0]), graph, &info);
    CHECK(cuGraphDestroy(graph));
}

static void replay(words arguments)
{
    CUstream stream = gpu_stream(arguments);
    CUgraphExec executable = existing_graph(arguments[0]);
    for (uint64_t left = script_option(arguments, "count", 1); left; left--)
        CHECK(cuGraphLaunch(executable, stream));
}

const struct command graph_commands[] = {
    { "graph", instantiate, 1, BLOCK },
    { "update", update, 1, BLOCK },
    { "replay", replay, 1, " count= device=" },
    { "destroy", destroy, 1, "" },
    { 0 },
};
