/*
 * graph_switch.h: turns CUPTI's graph trace on and off without crashing the workload.
 *
 * With it on, a replay gives one record; with it off, one for each node. A graph that was
 * instantiated while it was off crashes the process when it is launched with it on. So it first
 * goes on only while no graph lives, and from then on it is held on during every instantiation.
 * Other switches are made on entry to a launch, when no other graph call is under way.
 */
#ifndef INJECT_GRAPH_SWITCH_H
#define INJECT_GRAPH_SWITCH_H

#include <stdbool.h>

void graph_switch_init(void);
/* CUPTI has been absent, so there may be graphs that we do not know of. */
void graph_switch_lose_sight(void);
/* Turns it on for the first time, if it has not been. Returns NULL, or why that cannot be. */
const char *graph_switch_start(void);
/* Why graph_switch_start() would refuse, or NULL. */
const char *graph_switch_obstacle(void);
bool graph_switch_was_ever_on(void);

/* From the callbacks. An exit without its entry is ignored. */
void graph_switch_enter_instantiation(void);
void graph_switch_leave_instantiation(bool made_graph);
void graph_switch_note_destruction(void);
/* Returns whether the launch is traced as a whole, which may not be what was wanted. */
bool graph_switch_enter_launch(bool want_on);
void graph_switch_enter_update(void);
/* After a launch or an update. */
void graph_switch_leave_call(void);

#endif
