/* graph_structure.h: names a graph by what it is made of, alike in every capture and every run. */
#ifndef INJECT_GRAPH_STRUCTURE_H
#define INJECT_GRAPH_STRUCTURE_H

#include "inject/driver.h"

#define GRAPH_NAME_SIZE 17

/* docs/metrics.md gives the rule. Only reads from the driver; false if that fails. */
bool graph_structure_name(CUgraph graph, char name[GRAPH_NAME_SIZE]);

#endif
