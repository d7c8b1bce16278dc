#include "formats/sections/sections.h"

#include <math.h>

static const char *mark_of(const struct batch_row *row)
{
    return row->sampled ? "~" : "";
}

/* A whole phase that has no time may well be the largest. */
static int compare_times(const void *left, const void *right)
{
    const struct batch_row *a = left, *b = right;
    bool a_leads = isnan(a->mean_ns) && !a->kind.size, b_leads = isnan(b->mean_ns) && !b->kind.size;
    return a_leads != b_leads ? b_leads - a_leads
                              : (a->rank_ns < b->rank_ns) - (a->rank_ns > b->rank_ns);
}

/* Fills an empty list with the `most` rows that take the most time. */
static void find_largest(struct page *page, size_t most, struct list *out)
{
    page->out->failed |= list_add_all(out, &page->summary->batches.rows) < 0;
    list_sort(out, compare_times);
    out->count = MIN(out->count, most);
}

static bool holds(const struct list *list, const void *item)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

static void add_row(struct page *page, const struct batch_row *row, int share_width)
{
    double share = ratio(batch_row_ns(row), page->summary->batches.gpu_ns);
    column_add_marked(page->out, share_width, mark_of(row), as_percent(share));
    text_printf(&page->line, "%s: %s step%s, ", batch_label_of(row->kind).text,
                as_count(row->steps).text, row->steps == 1 ? "" : "s");
    if (isnan(row->mean_ns))
        text_add(&page->line, "time unknown");
    else
        text_printf(&page->line, "%s%s", mark_of(row), as_time(row->mean_ns).text);
    if (row->margin_ns > 0)
        text_printf(&page->line, " %s", as_margin(row->margin_ns / row->mean_ns).text);
    if (row->kind.phase != PHASE_DECODE && row->mean_tokens > 0 &&
        round(row->mean_tokens) != row->kind.size)
        text_printf(&page->line, ", mean %s tokens", as_count(row->mean_tokens).text);
    page_end_line(page);
}

static void add_phases(struct page *page)
{
    static const char *const names[PHASE_COUNT] = { "decode", "prefill", "phase unknown" };
    const struct batch_table *table = &page->summary->batches;
    bool all_have_times = true;
    for (enum batch_phase phase = 0; phase < PHASE_COUNT; phase++) {
        double share = ratio(batch_table_phase_ns(table, phase), table->gpu_ns);
        bool lacks_times = batch_table_steps_without_time(table, phase) > 0;
        all_have_times &= !lacks_times;
        if (!isnan(share))
            text_printf(&page->line, "%s %s %s%s%s",
                        page->line.length ? "," : "Of GPU time:", names[phase],
                        lacks_times ? "at least " : "", summary_mark(page->summary),
                        as_percent(share).text);
    }
    if (page->line.length)
        text_printf(&page->line, ". The rest is %ssampling and other work. ",
                    all_have_times && !table->skipped ? "" : "steps without a time, ");
}

static void add_notes(struct page *page)
{
    const struct batch_table *table = &page->summary->batches;
    add_phases(page);
    if (table->processes > 1)
        text_printf(&page->line, "These are the steps of process %s, one of %zu that have some. ",
                    table->pid ? table->pid : "-", table->processes);
    if (table->skipped > 0)
        text_printf(&page->line, "Steps left out as incomplete or unclear: %s. ",
                    as_count(table->skipped).text);
    if (table->from_totals)
        text_add(&page->line, "The run has only totals, which tell little of prefill. ");
    if (!page->line.length)
        return;
    page->line.data[--page->line.length] = '\0';
    page_end_paragraph(page, "");
}

void section_batches(struct page *page)
{
    const struct batch_table *table = &page->summary->batches;
    if (table->speculates)
        text_add(page->out, "\nSGLang's batch sizes are unknown under speculative decoding.\n");
    if (!table->rows.count)
        return;
    struct list shown = { 0 };
    find_largest(page, page_rows_shown(page, &table->rows), &shown);
    text_add(page->out, "\n  SHARE BATCH: STEPS, AND GPU TIME OF ONE FORWARD PASS\n");
    for (size_t i = 0; i < table->rows.count; i++)
        if (shown.count == table->rows.count || holds(&shown, table->rows.items[i]))
            add_row(page, table->rows.items[i], 7);
    page_add_left_out(page, &table->rows);
    add_notes(page);
    list_clear(&shown);
}

void brief_batches(struct page *page)
{
    struct list shown = { 0 };
    find_largest(page, BRIEF_ROWS, &shown);
    for (size_t i = 0; i < shown.count; i++)
        add_row(page, shown.items[i], 8);
    list_clear(&shown);
}
