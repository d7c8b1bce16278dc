/* rows.h: the frames of one kind, summed over processes and ranked. Start from { 0 }. */
#ifndef ANALYSIS_ROWS_H
#define ANALYSIS_ROWS_H

#include "analysis/symbol.h"
#include "store/profile.h"

struct row {
    const char *name;
    /* These three are scaled up where only a part was measured. */
    double ns;
    double calls;
    double bytes;
    bool estimated;
    const struct frame *measured; /* Not scaled: extremes, durations, variants and contents. */
    struct symbol symbol;         /* Of a kernel; else empty. */
    double in_graphs_ns;          /* Of a kernel: the part of `ns` estimated from traced replays. */
    struct rows *kernels;         /* Of a graph: those measured inside it; or NULL. */
    double traced_replays;        /* Of a graph: the replays that those came from. */
};

struct rows {
    struct list ranked;
    double ns;
    double calls;
    bool failed; /* Memory ran out. */
    struct table by_name;
    struct table names;
    struct profile measured;
};

static inline struct row *rows_at(const struct rows *rows, size_t index)
{
    return rows->ranked.items[index];
}

/* Adds a frame, times `scale`. Returns its row; NULL if it has no samples or memory ran out. */
struct row *rows_add(struct rows *rows, const struct frame *frame, double scale);
void rows_add_profile(struct rows *rows, const struct profile *profile, double scale);
/* NULL if there is none. */
struct row *rows_find(const struct rows *rows, const char *name);
/* Puts the largest time first. */
void rows_rank(struct rows *rows);
void rows_describe_kernels(struct rows *rows);
void rows_clear(struct rows *rows);

/* A kernel's short name; else the name. */
const char *row_label(const struct row *row);
/* Fills empty rows with a row's variants, ranked and scaled as the row is. */
void row_variants(const struct row *row, struct rows *out);
/* The same for a graph's nodes: `calls` is their number, and the most numerous come first. */
void row_contents(const struct row *row, struct rows *out);

#endif
