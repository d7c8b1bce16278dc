/* status.h: this process's ledger, and the facts and notices that are published in it. */
#ifndef INJECT_STATUS_H
#define INJECT_STATUS_H

#include "base/macros.h"
#include "ledger/writer.h"

/* Set once by status_open(), before any thread or callback of ours exists. */
extern struct ledger_writer *ledger;

int status_open(void);

/* Changes are made between these two, and published by the second. Nothing may block in between. */
struct ledger_status *status_edit(void);
void status_publish(void);

/* A line for `errors`. Each format is reported once. */
void status_notice(const char *format, ...) PRINTF_LIKE(1);

/* True in a forked child, which shares the parent's ledger but none of our threads or locks. */
bool status_is_forked(void);
void status_mark_forked(void);

#endif
