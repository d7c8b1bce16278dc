/*
 * batches.h: adds up the steps of an engine's process by phase and batch size. Until the process
 * launches a kernel that begins such a step, it keeps nothing. Start from { 0 }.
 */
#ifndef SOURCES_CUDA_BATCHES_H
#define SOURCES_CUDA_BATCHES_H

#include "ledger/reader.h"
#include "sources/cuda/batch_estimates.h"
#include "sources/cuda/batch_split.h"
#include "sources/cuda/busy.h"
#include "store/store.h"

struct batches {
    struct store *store;
    const struct tags *tags;

    /* Traced launches come late and in any order, and wait until nothing can come before them. */
    struct batch_walk traced;
    struct batch_launch *waiting;
    size_t count;
    size_t capacity;
    bool is_engine;
    uint64_t latest_ns;
    uint64_t lossy_until_ns; /* Launches that ended before it may have lost a neighbour. */
    size_t pauses_passed;

    /* Light mode's are read from the ledger's tape. */
    struct batch_walk counted;
    struct batch_estimates estimates;
    struct batch_split split;
    uint64_t next_place;
    uint64_t tape_grew_ns;
};

/* Before each reading. `tags` are the process's. */
void batches_begin(struct batches *batches, struct store *store, const struct tags *tags);
/* Any event of the ring. It has its time on the run's clock. */
void batches_add(struct batches *batches, const struct ledger_sighting *sighting,
                 const struct ledger_event *event, const struct pauses *pauses);
/* Some records are missing, of the work that has come so far or just after it. */
void batches_note_loss(struct batches *batches);
/* No traced work that is yet to come ended before `until_ns`, which is UINT64_MAX at the end. */
void batches_settle(struct batches *batches, uint64_t until_ns, const struct pauses *pauses);
/* Returns how many launches there were. `is_stopped`: light mode has paused or ended. */
size_t batches_read_tape(struct batches *batches, struct ledger_reader *reader, bool is_stopped);
/* How much longer than other work the latest step may take to be counted. */
uint64_t batches_delay_ns(const struct batches *batches);
void batches_clear(struct batches *batches);

#endif
