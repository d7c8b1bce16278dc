/*
 * buffers.h: borrows a buffer for each launching thread, and gives them back: the full ones from a
 * thread of its own, the others inside a flush. As in CUPTI, the client is called with locks held.
 */
#ifndef FAKES_CUPTI_BUFFERS_H
#define FAKES_CUPTI_BUFFERS_H

#include "stand_in.h"

/* Room for a record, to be filled before buffers_end_record(). NULL: the record is dropped. */
uint8_t *buffers_begin_record(size_t size, uint64_t ready_ns);
void buffers_end_record(void);

/* Gives the client a buffer that it never lent. */
void buffers_complete_foreign(void);
/* Forgets the client. Buffers that it has not flushed never come back. */
void buffers_reset(void);

#endif
