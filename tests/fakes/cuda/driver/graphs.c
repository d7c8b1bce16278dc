#include "driver/graphs.h"

#include "base/macros.h"
#include "driver/call.h"

#include <stdlib.h>

uint32_t graph_next_id(void)
{
    static _Atomic uint32_t last_id;
    return ++last_id;
}

uint32_t fake_cuda_graph_id(CUgraph graph)
{
    return graph->id;
}

CUresult graph_add_node(CUgraph graph, const struct CUgraphNode_st *node)
{
    CUgraphNode nodes = realloc(graph->nodes, (graph->node_count + 1) * sizeof(*nodes));
    if (!nodes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    graph->nodes = nodes;
    nodes[graph->node_count++] = *node;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    ENTER(call, cuStreamBeginCapture_v2, stream, mode);
    if (stream->capture)
        return call_exit(&call, CUDA_ERROR_ILLEGAL_STATE);
    if (!(stream->capture = calloc(1, sizeof(*stream->capture))))
        return call_exit(&call, CUDA_ERROR_OUT_OF_MEMORY);
    stream->capture->id = graph_next_id();
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    ENTER(call, cuStreamEndCapture, stream, graph);
    *graph = stream->capture;
    stream->capture = NULL;
    return call_exit(&call, *graph ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(call, cuGraphDestroy, graph);
    free(graph->nodes);
    free(graph);
    return call_exit(&call, CUDA_SUCCESS);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    *count = nodes ? MIN(*count, graph->node_count) : graph->node_count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = &graph->nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    if (node->function)
        *type = CU_GRAPH_NODE_TYPE_KERNEL;
    else if (node->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        *type = CU_GRAPH_NODE_TYPE_MEMSET;
    else
        *type = CU_GRAPH_NODE_TYPE_MEMCPY;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *params)
{
    *params = (CUDA_KERNEL_NODE_PARAMS){ .func = node->function };
    return node->function ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
