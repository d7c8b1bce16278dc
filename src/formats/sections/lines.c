#include "formats/sections/sections.h"

#include "analysis/line_findings.h"
#include "analysis/training_phases.h"

/* Tables are kept short, for the first screen, unless more than the usual rows are asked for. */
#define USUAL_TOP 10
#define HOST_LINES_SHOWN 3
#define CALLS_SHOWN 2
#define LEAST_SHARE 0.01
#define LEAST_PHASE_SHARE 0.0005
/* Of its line. */
#define LEAST_CALL_SHARE 0.2

/* Returns whether there is one. */
static bool add_headline(struct page *page)
{
    const struct summary *part = summary_judged(page->summary);
    const struct line *line = telling_idle_line(part);
    /* A server's top line may be its wait for requests. Its verdict names those of its steps. */
    if (!line || part->engine.name)
        return false;
    add_idle_share(part, line->ns, &page->line);
    text_add(&page->line, ": the GPU waits for the host in ");
    frame_describe(line->frame, &page->line);
    return true;
}

static void add_phases(struct page *page, const struct summary *part)
{
    struct training_phases phases = training_phases_find(part->store);
    if (!phases.is_known)
        return;
    const char *mark = part->lines.of[STACK_GPU].is_estimate ? "~" : "";
    double steps = part->store->is_steady_part ? page->summary->steps.all_steps : 1;
    /* Elsewhere, GPU time leaves them out. */
    bool has_copies = part->copies.ns > LEAST_SHARE * phases.all_ns;
    text_printf(&page->line, "GPU time%s%s:", part->store->is_steady_part ? " of a step" : "",
                has_copies ? ", with copies" : "");
    for (enum training_phase i = 0, shown = 0; i < TRAINING_PHASE_COUNT; i++)
        if (phases.ns[i] > LEAST_PHASE_SHARE * phases.all_ns)
            text_printf(&page->line, "%s %s %s%s (%s)", shown++ ? "," : "", training_phase_name(i),
                        mark, as_time(phases.ns[i] / steps).text,
                        as_percent(phases.ns[i] / phases.all_ns).text);
    page_end_paragraph(page, "");
}

static void add_figures(struct page *page, const struct line_list *list, double ns, double steps)
{
    const char *mark = list->is_estimate ? "~" : "";
    column_add(page->out, 6, as_percent(line_share(list, ns)).text);
    column_add_marked(page->out, 8, mark, as_time(ns / steps));
}

static void add_calls(struct page *page, const struct line_list *list, const struct line *line)
{
    for (size_t i = 0; i < MIN(line->calls.count, CALLS_SHOWN); i++) {
        const struct line *call = line->calls.items[i];
        if (call->ns < LEAST_CALL_SHARE * line->ns || line_share(list, call->ns) < LEAST_SHARE)
            break;
        column_add(page->out, 17, "");
        text_printf(&page->line, "in %s, %s", call->frame->function,
                    code_short_file(call->frame->file));
        if (call->ns < (1 - LEAST_CALL_SHARE) * line->ns)
            text_printf(&page->line, " (%s)", as_percent(line_share(list, call->ns)).text);
        page_end_line(page);
    }
}

static void add_table(struct page *page, const struct summary *part, enum stack_kind kind)
{
    static const char *const titles[STACK_KIND_COUNT] = {
        [STACK_GPU] = "GPU WORK LAUNCHED AT",
        [STACK_IDLE] = "GPU IDLE WHILE THE HOST IS AT",
        [STACK_WAIT] = "HOST WAITS FOR THE GPU AT",
    };
    const struct line_list *list = &part->lines.of[kind];
    bool of_steps = part->store->is_steady_part;
    const struct line *first = lines_first(list);
    if (!first || (page->top && !(line_share(list, first->ns) >= LEAST_SHARE)))
        return;
    text_printf(page->out, "\n SHARE %8s %s\n", of_steps ? "A STEP" : "TIME",
                kind == STACK_IDLE && a_gpu_is_shared(part)
                    ? "NO GPU WORK OF ITS OWN WHILE A PROCESS IS AT"
                    : titles[kind]);
    size_t most =
        page->top > USUAL_TOP || kind == STACK_GPU ? page->top : MIN(page->top, HOST_LINES_SHOWN);
    for (size_t i = 0; i < list->ranked.count; i++) {
        const struct line *line = list->ranked.items[i];
        if (page->top && (i == most || line_share(list, line->ns) < LEAST_SHARE))
            break;
        add_figures(page, list, line->ns, of_steps ? page->summary->steps.all_steps : 1);
        frame_add_row(line->frame, &page->line);
        page_end_line(page);
        add_calls(page, list, line);
    }
}

void section_top_line(struct page *page)
{
    if (add_headline(page))
        page_end_paragraph(page, "");
    add_phases(page, summary_judged(page->summary));
}

void section_host_lines(struct page *page)
{
    const struct summary *part = summary_judged(page->summary);
    size_t length = page->out->length;
    add_table(page, part, STACK_IDLE);
    add_table(page, part, STACK_WAIT);
    if (page->out->length > length)
        text_add_char(page->out, '\n');
}

void section_launching_lines(struct page *page)
{
    add_table(page, summary_judged(page->summary), STACK_GPU);
}
