/*
 * replays.h: the replays that auto mode traces node by node.
 *
 * Each must still count once for its graph, with the time from its first node's start to its last
 * one's end. Its records carry the number of the call that launched it, and may come in several
 * buffers. All of these but the first are called under the ledger's lock.
 */
#ifndef INJECT_REPLAYS_H
#define INJECT_REPLAYS_H

#include "inject/activity.h"
#include "inject/graph_bindings.h"

#include <stdbool.h>

bool replays_have_room(void);
void replays_begin(uint32_t correlation, struct graph_rows rows);
/* When the launch has returned; one that failed is forgotten. */
void replays_launched(uint32_t correlation, bool succeeded);
/* False if the node's replay is not one of these. */
bool replays_add_node(const struct activity *node);
/* Counts those launched before this monotonic time, since all their records are in. */
void replays_close(uint64_t complete_until_ns);

#endif
