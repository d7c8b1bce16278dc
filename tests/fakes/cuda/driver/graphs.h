/* graphs.h: capturing a stream into a graph, and reading the graph back. */
#ifndef FAKES_DRIVER_GRAPHS_H
#define FAKES_DRIVER_GRAPHS_H

#include "driver/streams.h"

struct CUgraph_st {
    uint32_t id;
    struct CUgraphNode_st *nodes;
    size_t node_count;
};

CUresult graph_add_node(CUgraph graph, const struct CUgraphNode_st *node);
/* Graphs and executable graphs never share an id. */
uint32_t graph_next_id(void);

#endif
