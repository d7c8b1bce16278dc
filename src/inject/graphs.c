#include "inject/graphs.h"

#include "inject/callbacks.h"
#include "inject/graph_bindings.h"
#include "inject/graph_structure.h"
#include "inject/status.h"

/* Graph trace records carry this id. Before CUDA 12.3, one function served both kinds of graph. */
static bool executable_id(CUgraphExec executable, uint32_t *id)
{
    if (!executable)
        return false;
    if (cupti.cuptiGetGraphExecId)
        return cupti.cuptiGetGraphExecId(executable, id) == CUPTI_SUCCESS;
    return cupti.cuptiGetGraphId((CUgraph)executable, id) == CUPTI_SUCCESS;
}

/* At a call's exit the driver holds no lock, and the caller still holds the source graph. */
static void bind(CUgraphExec executable, CUgraph source, uint32_t correlation)
{
    uint32_t id;
    char name[GRAPH_NAME_SIZE];
    if (!executable_id(executable, &id) || !graph_structure_name(source, name))
        return;
    ledger_writer_lock(ledger);
    graph_bindings_set(id, correlation, ledger_writer_row(ledger, LEDGER_GRAPH, name));
    ledger_writer_unlock(ledger);
}

void graphs_on_instantiate(const CUpti_CallbackData *call)
{
    /* Every form of the call starts with the same two parameters. */
    const cuGraphInstantiateWithFlags_params *params = call->functionParams;
    if (call_succeeded(call))
        bind(*params->phGraphExec, params->hGraph, call->correlationId);
}

void graphs_on_update(const CUpti_CallbackData *call)
{
    const cuGraphExecUpdate_v2_params *params = call->functionParams;
    if (call_succeeded(call))
        bind(params->hGraphExec, params->hGraph, call->correlationId);
}

void graphs_on_destroy(const CUpti_CallbackData *call)
{
    const cuGraphExecDestroy_params *params = call->functionParams;
    uint32_t id;
    if (call->callbackSite != CUPTI_API_ENTER || !executable_id(params->hGraphExec, &id))
        return;
    ledger_writer_lock(ledger);
    graph_bindings_retire(id);
    ledger_writer_unlock(ledger);
}
