/* source.h: the CUDA processes of a run, from their first message to their last record. */
#ifndef SOURCES_CUDA_SOURCE_H
#define SOURCES_CUDA_SOURCE_H

#include "channel/run.h"
#include "sources/cuda/progress.h"
#include "sources/gpu_users.h"
#include "store/store.h"

/* Beyond this many, the oldest merge into the series of process.pid="exited". */
#define FINISHED_PROCESSES_KEPT 128

struct cuda_source;
struct event_base;

/* Returns 0 or a negative errno. */
int cuda_source_open(struct cuda_source **out, struct event_base *base, const struct run *run,
                     struct store *store);
/* Accepts NULL. */
void cuda_source_close(struct cuda_source *source);

/* Brings the store up to date. */
void cuda_source_read(struct cuda_source *source);
/* The same, when the command has ended. Returns how many processes still run. */
size_t cuda_source_read_last(struct cuda_source *source);

/* Has every process publish its totals at its next step, and not at the end of its second. */
void cuda_source_ask_for_flush(struct cuda_source *source);
/* A recording begins or ends now. What is held back, such as idle time, must stay on its side. */
void cuda_source_note_recording_edge(struct cuda_source *source);
/* Of all live processes, as last read. */
struct cuda_progress cuda_source_progress(const struct cuda_source *source);

/* These two count only processes that have started CUDA. */
size_t cuda_source_running(const struct cuda_source *source);
bool cuda_source_saw_process(const struct cuda_source *source);

const struct gpu_users *cuda_source_gpus(const struct cuda_source *source);
struct requests *cuda_source_requests(const struct cuda_source *source);

#endif
