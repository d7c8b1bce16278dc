#include "analysis/line_findings.h"

#include "analysis/idleness.h"
#include "analysis/units.h"

#include <math.h>
#include <string.h>

#define TELLING_SHARE 0.10
#define MOST 0.5

bool a_gpu_is_shared(const struct summary *summary)
{
    for (size_t i = 0; i < summary->gpus.count; i++)
        if (((const struct gpu *)summary->gpus.items[i])->shared)
            return true;
    return false;
}

/* Another process may fill the time that one leaves, and a server's line may wait for requests. */
const struct line *telling_idle_line(const struct summary *summary)
{
    const struct line_list *idle = &summary->lines.of[STACK_IDLE];
    const struct line *line = lines_first(idle);
    if (!line || line->count < FEWEST_IDLE_SAMPLES || may_lack_requests(summary))
        return NULL;
    double others_ns = a_gpu_is_shared(summary) ? summary_busy_share(summary) * idle->whole_ns : 0;
    return line_share(idle, line->ns - others_ns) >= TELLING_SHARE ? line : NULL;
}

void add_idle_share(const struct summary *summary, double ns, struct text *out)
{
    const struct line_list *idle = &summary->lines.of[STACK_IDLE];
    text_printf(out, "%s%s of the %s", idle->is_estimate ? "~" : "",
                as_percent(line_share(idle, ns)).text,
                summary->store->is_steady_part ? "step" : "time");
}

void name_idle_line(const struct summary *summary, struct text *evidence)
{
    const struct line *line = telling_idle_line(summary);
    if (!line)
        return;
    text_add(evidence, " The line with most idle time, ");
    add_idle_share(summary, line->ns, evidence);
    text_add(evidence, ", is ");
    frame_describe(line->frame, evidence);
    text_add_char(evidence, '.');
}

/* The line that makes most of the waits, or NULL. */
static const struct line *syncing_line(const struct summary *summary)
{
    const struct line_list *waits = &summary->lines.of[STACK_WAIT];
    for (size_t i = 0; i < waits->ranked.count; i++) {
        const struct line *line = waits->ranked.items[i];
        if (line->frame != &no_stack && line->count > MOST * waits->count)
            return line;
    }
    return NULL;
}

void name_syncing_line(const struct summary *summary, struct text *evidence)
{
    const struct line *line = syncing_line(summary);
    if (!line) {
        name_idle_line(summary, evidence);
        return;
    }
    text_add(evidence, " Most of the waits are in ");
    frame_describe(line->frame, evidence);
    text_add_char(evidence, '.');
}

double share_at_waiting_lines(const struct summary *summary)
{
    const struct line_list *waits = &summary->lines.of[STACK_WAIT];
    const struct line_list *idle = &summary->lines.of[STACK_IDLE];
    if (!syncing_line(summary) || !idle->is_known)
        return NAN;
    double idle_ns = 0;
    for (size_t i = 0; i < waits->ranked.count; i++) {
        const struct line *waiting = waits->ranked.items[i];
        const struct line *idling = table_get(&idle->by_key, waiting->key);
        idle_ns += idling ? idling->ns : 0;
    }
    return line_share(idle, idle_ns) + line_share(waits, waits->ns);
}

bool one_line_idles_most(const struct summary *summary)
{
    const struct line *line = telling_idle_line(summary);
    return line && line->ns > MOST * summary->lines.of[STACK_IDLE].ns;
}

bool syncing_line_idles_most(const struct summary *summary)
{
    const struct line *syncing = syncing_line(summary), *idling = telling_idle_line(summary);
    return syncing && idling && strcmp(syncing->key, idling->key) == 0 &&
           one_line_idles_most(summary);
}
