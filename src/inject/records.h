/* records.h: adds CUPTI's activity records to the ledger. */
#ifndef INJECT_RECORDS_H
#define INJECT_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Before the first record: none can be older than this moment. */
void records_start(void);
/* Around a time without node mode. Nodes that reach into it are left out; as a loss, unless paused.
 */
void records_nodes_end(bool is_pause);
void records_nodes_resume(void);
/* From now on, a record without an end is work that had not finished, and not a bad record. */
void records_expect_unfinished(void);
/* At most this much has CUPTI leaked for the launches recorded so far. */
uint64_t records_leaked_bytes(void);
/* From any thread. */
void records_add(uint8_t *buffer, size_t valid_size);

#endif
