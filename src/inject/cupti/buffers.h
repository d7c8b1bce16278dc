/* buffers.h: the pool of buffers that CUPTI fills with records. Its memory is never given back. */
#ifndef INJECT_CUPTI_BUFFERS_H
#define INJECT_CUPTI_BUFFERS_H

#include "inject/cupti/cupti_api.h"

#define BUFFER_SIZE ((size_t)128 << 10)

struct buffer_usage {
    size_t lent;                 /* How many CUPTI holds. */
    uint64_t oldest_lent_ns;     /* Monotonic; UINT64_MAX if it holds none. */
    uint64_t records_since;      /* How many have come back or been dropped since then. */
    uint64_t overflowed_backlog; /* If the latest flushes dropped records: those and a full pool. */
    bool exhausted;              /* An old CUPTI wanted more than the limit, and had to get it. */
    bool saw_foreign;            /* CUPTI returned a buffer that another tool lent it. */
};

/* Makes CUPTI use the pool. The function is called inside CUPTI, after each buffer that it gets. */
CUptiResult buffers_register(void (*after_lending)(void));
struct buffer_usage buffers_usage(void);
/* After every flush. */
void buffers_note_dropped(size_t records);
/* Rises with every request for a buffer and every return of one. */
uint64_t buffers_traffic(void);

#endif
