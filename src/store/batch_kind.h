/* batch_kind.h: the steps of an engine that share a frame, such as "prefill up to 512". */
#ifndef STORE_BATCH_KIND_H
#define STORE_BATCH_KIND_H

#include <stdbool.h>
#include <stdint.h>

#define TAG_ENGINE "engine"
/* The launches within forward passes, and the others. */
#define FRAME_FORWARD "forward"
#define FRAME_REST "rest"
/* Why steps are in no frame. */
#define SKIPPED_INCOMPLETE "incomplete"
#define SKIPPED_UNCLEAR "unclear"
#define SKIPPED_SPECULATION "speculation"

enum batch_phase {
    PHASE_DECODE,
    PHASE_PREFILL, /* It has prompt tokens, and perhaps requests that decode beside them. */
    PHASE_UNKNOWN,
    PHASE_COUNT,
};

struct batch_kind {
    enum batch_phase phase;
    uint32_t size; /* Tokens for prefill, else requests; 0 if unknown. */
    bool is_bound; /* The batches may be smaller. */
};

struct batch_name {
    char text[32];
};

const char *batch_phase_name(enum batch_phase phase);
/* By phase, and then by size. */
int batch_kind_compare(struct batch_kind a, struct batch_kind b);
struct batch_name batch_kind_name(struct batch_kind kind);
/* False if it is not such a name. */
bool batch_kind_parse(const char *name, struct batch_kind *out);

#endif
