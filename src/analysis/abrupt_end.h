/* abrupt_end.h: whether it means anything that a CUDA process ended without its exit handlers. */
#ifndef ANALYSIS_ABRUPT_END_H
#define ANALYSIS_ABRUPT_END_H

#include "analysis/summary.h"

/* Our notice of the first such process, or NULL. */
const struct error *abrupt_end_notice(const struct store *store);
/* An engine that is told to stop kills its own workers. They are idle, so nothing is lost. */
bool abrupt_end_is_routine(const struct summary *summary);
/* Fills an empty list with the errors, but for those of a routine stop. Returns 0 or -ENOMEM. */
int errors_worth_telling(const struct summary *summary, struct list *errors);
/* Whether it only says that an engine is gone, just after its server was told to stop. */
bool error_is_echo_of_stop(const struct store *store, const struct error *error);
/* Whether the run's SIGKILL is just how its engine, as SGLang does, ends when it is told to. */
bool killed_itself_to_stop(const struct store *store);

#endif
