/* process.h: carries one CUDA process's ledger into the store. */
#ifndef SOURCES_CUDA_PROCESS_H
#define SOURCES_CUDA_PROCESS_H

#include "ledger/ledger.h"
#include "sources/cuda/progress.h"
#include "sources/gpu_users.h"
#include "store/store.h"

struct cuda_process;

/* Makes the loss counters appear, at 0. */
void cuda_process_declare_losses(struct store *store);

/* Takes the descriptor, also on failure. Returns 0 or a negative errno. */
int cuda_process_open(struct cuda_process **out, int ledger_fd, pid_t pid, pid_t root);
/* Before the first read: what marks its steps, or NULL to find that. */
void cuda_process_name_step(struct cuda_process *process, const char *pattern);
/* Accepts NULL. */
void cuda_process_close(struct cuda_process *process);

/* Adds what is new. `peers` is how many processes of the run live, this one included. */
void cuda_process_read(struct cuda_process *process, size_t peers, struct store *store,
                       struct gpu_users *gpus);
/* Only what keeps its ring of events from overflowing. Returns how many events there were. */
size_t cuda_process_drain(struct cuda_process *process, struct store *store);
/* The last read, of a process that has ended. */
void cuda_process_finish(struct cuda_process *process, struct store *store, struct gpu_users *gpus);

/*
 * A closed socket alone proves nothing, since a workload may close every descriptor. But such a
 * process has exec'd if its ledger then stays silent for `silence_ns`.
 */
bool cuda_process_has_ended(struct cuda_process *process, bool connected, uint64_t silence_ns);
/* Whether it has run its exit handlers. */
bool cuda_process_has_exited(const struct cuda_process *process);
/* Of one that has ended: whether it is gone without having run its exit handlers. */
bool cuda_process_has_died(struct cuda_process *process);
/* As last read. */
const struct ledger_status *cuda_process_status(const struct cuda_process *process);
struct cuda_progress cuda_process_progress(const struct cuda_process *process);
void cuda_process_note_recording_edge(struct cuda_process *process);
uint64_t cuda_process_records(const struct cuda_process *process);
pid_t cuda_process_pid(const struct cuda_process *process);
/* Its pid and rank tags. */
const struct tags *cuda_process_tags(const struct cuda_process *process);

#endif
