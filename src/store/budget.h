/* budget.h: the memory for detail: a third each for distributions, history and the timeline. */
#ifndef STORE_BUDGET_H
#define STORE_BUDGET_H

#include "base/macros.h"

#include <stddef.h>

#define BUDGET_PER_PROCESS ((size_t)12 << 20)
#define BUDGET_PROCESSES_MAX 8

struct budget {
    size_t processes; /* The most CUDA processes that have run at once. */
    size_t distribution_bytes;
};

static inline size_t budget_share(const struct budget *budget)
{
    return BUDGET_PER_PROCESS / 3 * MAX(1, MIN(budget->processes, BUDGET_PROCESSES_MAX));
}

#endif
