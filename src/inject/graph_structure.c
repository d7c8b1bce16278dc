#include "inject/graph_structure.h"

#include "base/list.h"
#include "base/table.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODE_LIMIT 8192
/* Not FNV's usual offset basis: this one keeps the names that Graphsignal gave. */
#define FNV_START UINT64_C(0x14650fb0739d0383)
#define FNV_PRIME UINT64_C(1099511628211)

static const char *const node_words[] = {
    [CU_GRAPH_NODE_TYPE_MEMCPY] = "memcpy",
    [CU_GRAPH_NODE_TYPE_MEMSET] = "memset",
    [CU_GRAPH_NODE_TYPE_HOST] = "host",
    [CU_GRAPH_NODE_TYPE_GRAPH] = "child",
    [CU_GRAPH_NODE_TYPE_EMPTY] = "empty",
    [CU_GRAPH_NODE_TYPE_WAIT_EVENT] = "wait",
    [CU_GRAPH_NODE_TYPE_EVENT_RECORD] = "event",
    [CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL] = "semsignal",
    [CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT] = "semwait",
    [CU_GRAPH_NODE_TYPE_MEM_ALLOC] = "memalloc",
    [CU_GRAPH_NODE_TYPE_MEM_FREE] = "memfree",
};

/* The nodes that share a prefix. */
struct part {
    uint64_t nodes;
    char prefix[];
};

struct census {
    struct table by_prefix;
    struct list parts;
    struct text prefix;
};

static const char *kernel_symbol(CUgraphNode node)
{
    CUDA_KERNEL_NODE_PARAMS params = { 0 };
    const char *symbol = NULL;
    if (driver.cuGraphKernelNodeGetParams(node, &params) != CUDA_SUCCESS || !params.func ||
        driver.cuFuncGetName(&symbol, params.func) != CUDA_SUCCESS || !symbol)
        return "";
    return symbol;
}

static bool write_prefix(struct text *prefix, CUgraphNode node)
{
    CUgraphNodeType type;
    if (driver.cuGraphNodeGetType(node, &type) != CUDA_SUCCESS)
        return false;
    prefix->length = 0;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
        text_add(prefix, "kernel[name=");
        text_add(prefix, kernel_symbol(node));
        text_add(prefix, ",calls=");
    } else {
        text_add(prefix, (size_t)type < COUNT_OF(node_words) ? node_words[type] : "other");
        text_add(prefix, "[calls=");
    }
    return !prefix->failed;
}

static bool count_node(struct census *census, CUgraphNode node)
{
    if (!write_prefix(&census->prefix, node))
        return false;
    struct part *part = table_get(&census->by_prefix, census->prefix.data);
    if (!part) {
        part = calloc(1, sizeof(*part) + census->prefix.length + 1);
        if (!part || list_add(&census->parts, part) < 0) {
            free(part);
            return false;
        }
        memcpy(part->prefix, census->prefix.data, census->prefix.length);
        if (table_add(&census->by_prefix, part->prefix, part) < 0)
            return false;
    }
    part->nodes++;
    return true;
}

static bool count_nodes(struct census *census, CUgraph graph)
{
    size_t count = 0;
    if (driver.cuGraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (!count)
        return true;
    count = MIN(count, NODE_LIMIT);
    CUgraphNode *nodes = calloc(count, sizeof(*nodes));
    size_t filled = count;
    bool counted = nodes && driver.cuGraphGetNodes(graph, nodes, &filled) == CUDA_SUCCESS;
    for (size_t i = 0; counted && i < MIN(count, filled); i++)
        counted = count_node(census, nodes[i]);
    free(nodes);
    return counted;
}

static int compare_parts(const void *left, const void *right)
{
    return strcmp(((const struct part *)left)->prefix, ((const struct part *)right)->prefix);
}

static uint64_t fnv_add(uint64_t hash, const char *string)
{
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * FNV_PRIME;
    return hash;
}

bool graph_structure_name(CUgraph graph, char name[GRAPH_NAME_SIZE])
{
    /* Without the kernels' names, different graphs would pass for one. */
    if (!driver.cuGraphGetNodes || !driver.cuGraphNodeGetType ||
        !driver.cuGraphKernelNodeGetParams || !driver.cuFuncGetName)
        return false;

    struct census census = { 0 };
    bool counted = count_nodes(&census, graph);
    list_sort(&census.parts, compare_parts);
    uint64_t hash = FNV_START;
    for (size_t i = 0; i < census.parts.count; i++) {
        struct part *part = census.parts.items[i];
        char ending[24];
        snprintf(ending, sizeof(ending), "%" PRIu64 "];", part->nodes);
        hash = fnv_add(fnv_add(hash, part->prefix), ending);
        free(part);
    }
    snprintf(name, GRAPH_NAME_SIZE, "%016" PRIx64, hash);
    table_clear(&census.by_prefix);
    list_clear(&census.parts);
    text_clear(&census.prefix);
    return counted;
}
