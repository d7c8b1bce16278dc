/* sidecar_link.h: this process's connection to the sidecar. One thread at a time. */
#ifndef INJECT_SIDECAR_LINK_H
#define INJECT_SIDECAR_LINK_H

#include "channel/settings.h"

/* False if this process belongs to no run, or to one that has ended. */
bool sidecar_link_open(void);
/* Hands over the ledger, or the errno that kept us from making one. */
void sidecar_link_greet(int ledger_error);
/*
 * Waits up to `timeout_ms` for a control, and returns true if *control was replaced. Connects and
 * greets again if the sidecar is new, or the workload closed our socket. When the run has ended,
 * the control says to pause.
 */
bool sidecar_link_receive(struct control *control, int timeout_ms);
/* The same in every process of the run. */
uint64_t sidecar_link_seed(void);
void sidecar_link_close(void);

#endif
