/*
 * replays.h: the replays that auto mode traces node by node.
 *
 * Each must still count once for its graph, with the time from its first node's start to its last
 * one's end. Its records carry the number of the call that launched it, and may come in several
 * buffers.
 *
 * A graph goes on writing its nodes' timestamps to where its last launch by nodes put them. So once
 * it is launched as a whole again, whatever CUPTI has not yet read of that launch is overwritten.
 * So after a window each graph is launched by nodes once more. That replay gives no kernels, and if
 * it was overwritten it counts with the time of a neighbour.
 *
 * All of these but the first two are called under the ledger's lock.
 */
#ifndef INJECT_REPLAYS_H
#define INJECT_REPLAYS_H

#include "inject/activity.h"
#include "inject/graph_bindings.h"

#include <stdbool.h>

bool replays_have_room(void);
bool replays_are_open(void);
bool replays_should_sample(uint32_t graph, bool in_window);
void replays_begin(uint32_t graph, uint32_t correlation, bool in_window);
/* Before a launch that is not one of these. */
void replays_note_other_launch(uint32_t graph);
void replays_note_duration(uint32_t graph, uint64_t nanoseconds);
/* When the launch has returned; one that failed is forgotten. */
void replays_launched(uint32_t correlation, bool succeeded);
/* True if the node's times cannot be trusted; its replay has then taken note of it. */
bool replays_take_overwritten(const struct activity *node);
/* False if the node's replay is not one of these. */
bool replays_add_node(const struct activity *node);
/* Counts those launched before this monotonic time, since all their records are in. */
void replays_close(uint64_t complete_until_ns);

#endif
