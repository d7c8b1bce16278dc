/* batch_table.h: an engine's steps by phase and batch size. NaN stands for unknown. */
#ifndef ANALYSIS_BATCH_TABLE_H
#define ANALYSIS_BATCH_TABLE_H

#include "analysis/rows.h"
#include "analysis/units.h"
#include "store/batch_kind.h"
#include "store/store.h"

/* Its times are the GPU's, for one forward pass. */
struct batch_row {
    struct batch_kind kind;
    double steps;
    double mean_ns;
    double margin_ns;    /* Of the mean; 0 unless it is light mode's estimate. */
    double deviation_ns; /* These three are unknown in light mode. */
    double median_ns;
    double p99_ns;
    double mean_tokens; /* With a graph's padding. */
    double rank_ns; /* Of all its steps; with no time of their own, a guess that is never shown. */
    bool sampled;
};

/* Ranks run the same steps, so it is of one process: the one that they kept busy for longest. */
struct batch_table {
    const char *engine; /* NULL if the run shows no engine's steps. */
    const char *pid;
    const struct series
        *series;      /* That has the rows as its frames; NULL if they are from totals. */
    size_t processes; /* That have steps. */
    struct list rows; /* By phase, and then by size. */
    double gpu_ns;    /* All of that process. */
    double skipped;   /* Its steps that are in no row. */
    bool speculates;  /* So no step can be told. */
    bool from_totals; /* The run has no record of single steps. */
};

/* `kernels` are the run's. The table points into the store. Returns 0 or -ENOMEM. */
int batch_table_make(struct batch_table *table, const struct store *store,
                     const struct rows *kernels);
void batch_table_clear(struct batch_table *table);

/* Adds a row with that count, and with the frame's times unless it is NULL. NULL without memory. */
struct batch_row *batch_table_add(struct batch_table *table, struct batch_kind kind, double steps,
                                  const struct frame *times);
/* NULL if it has none. */
const struct batch_row *batch_table_find(const struct batch_table *table, struct batch_kind kind);
/* Whether they are of one engine: SGLang's forward pass includes the logits, and vLLM's does not.
 */
bool batch_tables_are_alike(const struct batch_table *first, const struct batch_table *second);
/* The time of all steps of a phase that have one. */
double batch_table_phase_ns(const struct batch_table *table, enum batch_phase phase);
double batch_table_steps_without_time(const struct batch_table *table, enum batch_phase phase);
/* Whether it tells enough to take the place of the table of graphs. */
bool batch_table_has_times(const struct batch_table *table);

static inline double batch_row_ns(const struct batch_row *row)
{
    return row->steps * row->mean_ns;
}

/* Such as "decode, batch 32". */
struct batch_label {
    char text[64];
};
struct batch_label batch_label_of(struct batch_kind kind);

#endif
