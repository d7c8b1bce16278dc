// Replays a graph of the shape that the argument names, and prints how often `count` has run.
#include "common.cuh"

#include <string>
#include <unistd.h>

constexpr int REPLAYS = 200;

__device__ int counted;

extern "C" __global__ void count()
{
    counted++;
}

extern "C" __global__ void count_to_three(cudaGraphConditionalHandle again)
{
    cudaGraphSetConditional(again, ++counted % 3 != 0);
}

static void add_conditional(cudaGraph_t graph, cudaGraphConditionalNodeType type)
{
    cudaGraphNodeParams node = { cudaGraphNodeTypeConditional };
    auto &condition = node.conditional;
    CHECK(
        cudaGraphConditionalHandleCreate(&condition.handle, graph, 1, cudaGraphCondAssignDefault));
    condition.type = type;
    condition.size = 1;
    cudaGraphNode_t added;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&added, graph, nullptr, nullptr, 0, &node));
#else
    CHECK(cudaGraphAddNode(&added, graph, nullptr, 0, &node));
#endif
    void *arguments[] = { &condition.handle };
    cudaKernelNodeParams kernel = { (void *)count_to_three, 1, 1, 0, arguments };
    CHECK(cudaGraphAddKernelNode(&added, condition.phGraph_out[0], nullptr, 0, &kernel));
}

static cudaGraph_t build(const std::string &shape, cudaStream_t stream)
{
    cudaGraph_t plain = capture(stream, [&] {
        if (shape == "host-first")
            CHECK(cudaLaunchHostFunc(
                stream, [](void *) {}, nullptr));
        count<<<1, 1, 0, stream>>>();
    });
    if (shape == "host-first")
        return plain;
    cudaGraph_t graph;
    cudaGraphNode_t child;
    CHECK(cudaGraphCreate(&graph, 0));
    if (shape == "nested")
        CHECK(cudaGraphAddChildGraphNode(&child, graph, nullptr, 0, plain));
    else if (shape != "empty")
        add_conditional(graph, shape == "if" ? cudaGraphCondTypeIf : cudaGraphCondTypeWhile);
    return graph;
}

int main(int, char **argv)
{
    cudaStream_t stream = new_stream();
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, build(argv[1], stream), 0));
    for (int i = 0; i < REPLAYS; i++) {
        CHECK(cudaGraphLaunch(executable, stream));
        usleep(1000);
    }
    CHECK(cudaStreamSynchronize(stream));
    int result;
    CHECK(cudaMemcpyFromSymbol(&result, counted, sizeof(result)));
    printf("%d\n", result);
}
