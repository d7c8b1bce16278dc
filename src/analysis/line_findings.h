/* line_findings.h: what stacks add to the findings on an idle GPU. */
#ifndef ANALYSIS_LINE_FINDINGS_H
#define ANALYSIS_LINE_FINDINGS_H

#include "analysis/summary.h"

/* Then a process's idle time is not the GPU's. */
bool a_gpu_is_shared(const struct summary *summary);
/* The line at which most idle time falls, if that is enough to speak of; else NULL. */
const struct line *telling_idle_line(const struct summary *summary);
/* Whether that line holds most of the idle time; and whether it also makes most of the waits. */
bool one_line_idles_most(const struct summary *summary);
bool syncing_line_idles_most(const struct summary *summary);
/* Of the time: the host's waits, and the GPU's idleness at their lines. NaN if unknown. */
double share_at_waiting_lines(const struct summary *summary);
/* Adds "81.0% of the step", with a mark if it is an estimate. */
void add_idle_share(const struct summary *summary, double ns, struct text *out);

/* Each adds a sentence to a finding's evidence, if it knows the line. */
void name_idle_line(const struct summary *summary, struct text *evidence);
void name_syncing_line(const struct summary *summary, struct text *evidence);

#endif
