/* sidecar_link.h: this process's connection to the sidecar. One thread at a time. */
#ifndef INJECT_SIDECAR_LINK_H
#define INJECT_SIDECAR_LINK_H

#include <stdbool.h>

/* False if this process belongs to no run, or to one that has ended. */
bool sidecar_link_open(void);
/* Hands over the ledger, or the errno that kept us from making one. */
void sidecar_link_greet(int ledger_error);
/* Connects and greets again if the sidecar is new, or the workload closed our socket. */
void sidecar_link_check(void);
void sidecar_link_close(void);

#endif
