/* server_lines.h: where in an engine's steps the GPU waits for the host. */
#ifndef ANALYSIS_SERVER_LINES_H
#define ANALYSIS_SERVER_LINES_H

#include "analysis/serving.h"

/* Adds a sentence to the evidence, if the process's stacks were sampled often enough. */
void name_step_lines(const struct summary *summary, const struct serving *serving,
                     struct text *evidence);

#endif
