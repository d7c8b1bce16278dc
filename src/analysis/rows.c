#include "analysis/rows.h"

#include <stdlib.h>
#include <string.h>

struct row *rows_find(const struct rows *rows, const char *name)
{
    return table_get(&rows->by_name, name);
}

static struct row *row_for(struct rows *rows, const struct frame *measured)
{
    struct row *row = rows_find(rows, measured->name);
    if (row || !(row = calloc(1, sizeof(*row))))
        return row;
    *row = (struct row){ .name = measured->name, .measured = measured };
    if (list_add(&rows->ranked, row) < 0) {
        free(row);
        return NULL;
    }
    return table_add(&rows->by_name, row->name, row) == 0 ? row : NULL;
}

struct row *rows_add(struct rows *rows, const struct frame *frame, double scale)
{
    if (!frame->samples)
        return NULL;
    rows->measured.names = &rows->names;
    struct frame *measured = profile_frame(&rows->measured, frame->name);
    struct row *row = measured ? row_for(rows, measured) : NULL;
    if (!row) {
        rows->failed = true;
        return NULL;
    }
    void *only = (void *)frame;
    profile_add_all(&rows->measured, &(struct profile){ .frames = { &only, 1, 1 } });
    row->ns += (double)frame->value * scale;
    row->calls += (double)frame->samples * scale;
    row->bytes += (double)frame->bytes * scale;
    row->estimated |= scale != 1;
    rows->ns += (double)frame->value * scale;
    rows->calls += (double)frame->samples * scale;
    return row;
}

void rows_add_profile(struct rows *rows, const struct profile *profile, double scale)
{
    for (size_t i = 0; profile && i < profile->frames.count; i++)
        rows_add(rows, profile->frames.items[i], scale);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->ns != b->ns)
        return a->ns > b->ns ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return strcmp(a->name, b->name);
}

void rows_rank(struct rows *rows)
{
    list_sort(&rows->ranked, compare_rows);
}

void rows_describe_kernels(struct rows *rows)
{
    for (size_t i = 0; i < rows->ranked.count; i++)
        rows->failed |= symbol_describe(&rows_at(rows, i)->symbol, rows_at(rows, i)->name) < 0;
}

void rows_clear(struct rows *rows)
{
    for (size_t i = 0; i < rows->ranked.count; i++) {
        struct row *row = rows_at(rows, i);
        symbol_clear(&row->symbol);
        if (row->kernels)
            rows_clear(row->kernels);
        free(row->kernels);
        free(row);
    }
    list_clear(&rows->ranked);
    table_clear(&rows->by_name);
    profile_clear(&rows->measured);
    table_clear(&rows->names);
    *rows = (struct rows){ 0 };
}

const char *row_label(const struct row *row)
{
    return row->symbol.short_name ? row->symbol.short_name : row->name;
}

void row_variants(const struct row *row, struct rows *out)
{
    /* Launches inside graphs have no variants, so they are left out of the scale. */
    const struct profile *variants = row->measured->variants;
    double measured_ns = 0;
    for (size_t i = 0; variants && i < variants->frames.count; i++)
        measured_ns += (double)((const struct frame *)variants->frames.items[i])->value;
    bool scaled = row->estimated && measured_ns > 0;
    rows_add_profile(out, variants, scaled ? (row->ns - row->in_graphs_ns) / measured_ns : 1);
    rows_rank(out);
}

void row_contents(const struct row *row, struct rows *out)
{
    rows_add_profile(out, row->measured->contents, 1);
    rows_describe_kernels(out);
    rows_rank(out);
}
