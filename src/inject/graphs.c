#include "inject/graphs.h"

#include "base/clock.h"
#include "inject/callbacks.h"
#include "inject/graph_structure.h"
#include "inject/graph_switch.h"
#include "inject/replays.h"
#include "inject/status.h"

#include <stdatomic.h>

static struct schedule windows;
static _Atomic enum launch_policy policy;

void graphs_init(const struct schedule *auto_windows)
{
    windows = *auto_windows;
    graph_switch_init();
}

void graphs_set_policy(enum launch_policy wanted)
{
    atomic_store(&policy, wanted);
}

/* Records carry this id. Before CUDA 12.3, one function served both kinds of graph. */
static bool executable_id(CUgraphExec executable, uint32_t *id)
{
    if (!executable)
        return false;
    if (cupti.cuptiGetGraphExecId)
        return cupti.cuptiGetGraphExecId(executable, id) == CUPTI_SUCCESS;
    return cupti.cuptiGetGraphId((CUgraph)executable, id) == CUPTI_SUCCESS;
}

static struct graph_rows add_rows(const struct graph_structure *structure)
{
    struct graph_rows rows = { .graph = ledger_writer_row(ledger, LEDGER_GRAPH, structure->name) };
    rows.shape = ledger_writer_part(ledger, LEDGER_GRAPH_SHAPE, rows.graph, &structure->shape);
    for (size_t i = 0; i < structure->parts.count && rows.graph != LEDGER_GRAPH; i++) {
        const struct graph_part *part = structure->parts.items[i];
        union ledger_detail node = { .words = {
                                         ledger_writer_row(ledger, LEDGER_KERNEL, part->label) } };
        ledger_writer_set(ledger, ledger_writer_part(ledger, LEDGER_GRAPH_NODE, rows.graph, &node),
                          &(struct ledger_totals){ .count = part->nodes });
    }
    return rows;
}

/* At a call's exit the driver holds no lock, and the caller still holds the source graph. */
static void bind(CUgraphExec executable, CUgraph source, uint32_t correlation)
{
    uint32_t id;
    struct graph_structure structure = { 0 };
    if (graph_switch_was_ever_on() && executable_id(executable, &id) &&
        graph_structure_read(source, &structure)) {
        ledger_writer_lock(ledger);
        graph_bindings_set(id, correlation, add_rows(&structure));
        struct graph_history *history = graph_bindings_history(id);
        if (history)
            history->has_conditional = structure.has_conditional;
        ledger_writer_unlock(ledger);
    }
    graph_structure_clear(&structure);
}

void graphs_on_instantiate(const CUpti_CallbackData *call)
{
    if (call->callbackSite == CUPTI_API_ENTER) {
        graph_switch_enter_instantiation();
        return;
    }
    graph_switch_leave_instantiation(call_succeeded(call));
    /* Every form of the call starts with the same two parameters. */
    const cuGraphInstantiateWithFlags_params *params = call->functionParams;
    if (call_succeeded(call))
        bind(*params->phGraphExec, params->hGraph, call->correlationId);
}

void graphs_on_update(const CUpti_CallbackData *call)
{
    if (call->callbackSite == CUPTI_API_ENTER) {
        graph_switch_enter_update();
        return;
    }
    graph_switch_leave_call();
    const cuGraphExecUpdate_v2_params *params = call->functionParams;
    if (call_succeeded(call))
        bind(params->hGraphExec, params->hGraph, call->correlationId);
}

static bool should_sample(uint32_t graph, bool in_window)
{
    if (!replays_have_room() || !(in_window || replays_are_open()))
        return false;
    ledger_writer_lock(ledger);
    bool should = replays_should_sample(graph, in_window);
    ledger_writer_unlock(ledger);
    return should;
}

/* Returns true if the launch is now one of replays.h. */
static bool enter_launch(const CUpti_CallbackData *call)
{
    enum launch_policy now = atomic_load(&policy);
    const cuGraphLaunch_params *params = call->functionParams;
    uint32_t id = 0;
    bool has_id = executable_id(params->hGraph, &id);
    bool in_window = now == LAUNCH_SAMPLED && schedule_is_open(&windows, clock_monotonic_ns());
    bool by_nodes =
        now == LAUNCH_BY_NODES || (now == LAUNCH_SAMPLED && should_sample(id, in_window));
    bool sampled = !graph_switch_enter_launch(!by_nodes) && now != LAUNCH_BY_NODES && has_id;
    ledger_writer_lock(ledger);
    if (sampled)
        replays_begin(id, call->correlationId, in_window);
    else
        replays_note_other_launch(id);
    ledger_writer_unlock(ledger);
    return sampled;
}

void graphs_on_launch(const CUpti_CallbackData *call)
{
    static _Thread_local bool sampled;
    if (call->callbackSite == CUPTI_API_ENTER) {
        sampled = enter_launch(call);
        return;
    }
    graph_switch_leave_call();
    if (sampled) {
        ledger_writer_lock(ledger);
        replays_launched(call->correlationId, call_succeeded(call));
        ledger_writer_unlock(ledger);
    }
    sampled = false;
}

void graphs_on_destroy(const CUpti_CallbackData *call)
{
    const cuGraphExecDestroy_params *params = call->functionParams;
    uint32_t id;
    if (call_succeeded(call))
        graph_switch_note_destruction();
    if (call->callbackSite != CUPTI_API_ENTER || !executable_id(params->hGraphExec, &id))
        return;
    ledger_writer_lock(ledger);
    graph_bindings_retire(id);
    ledger_writer_unlock(ledger);
}
