/*
 * strata.h: decides which launches are timed, and keeps what their timings say.
 *
 * A stratum is the launches of one row, which tend to take equally long: a kernel in one shape, a
 * graph, or copies of one size. Each is timed after a random number of launches, since a fixed one
 * would lock onto the program's period. That number follows Neyman's allocation: it is smaller
 * where times vary more, which lowers the error of the total most. A timing stands for the launches
 * since the one before it, so the estimate stays fair when rates or durations change.
 */
#ifndef INJECT_LIGHT_STRATA_H
#define INJECT_LIGHT_STRATA_H

#include "inject/account/work.h"
#include "inject/light/budget.h"
#include "ledger/writer.h"

#include <stdatomic.h>

struct stratum {
    struct ledger_counter *counter;
    _Atomic uint64_t due;       /* The number of the next launch to time, from 1. */
    _Atomic uint64_t stack_due; /* The same for its stack; see stack_samples.h. */
    _Atomic uint64_t attempted; /* That of the launch that was last tried. */
    _Atomic uint64_t gap;       /* The mean number of launches between timings; 0 until planned. */
    _Atomic uint64_t cost_ns;   /* Of one timing. */
    _Atomic uint64_t mean_ns;   /* 0 until it is timed. */
    uint32_t row;               /* Or LEDGER_NO_ROW. */
    uint32_t named_row;
    _Atomic uint32_t attempts;
    _Atomic uint32_t timeouts; /* Of the gate, since one last opened in time. */
    bool lacks_name;
    bool has_averages;      /* Each timing is the mean of several launches, and so no extreme. */
    _Atomic bool is_kernel; /* That the program launches by itself. */
    _Atomic bool is_watched;
    _Atomic bool is_uneven;      /* Its times differ by more than a tenth. */
    _Atomic uint64_t stack_read; /* The number of the launch whose stack was last read. */
    _Atomic uint64_t stack_gap;
    struct stratum_stacks *_Atomic stacks; /* See stack_times.c. */

    /* The worker's own. */
    const struct pattern *pattern; /* For a graph whose twin has been timed. */
    struct ledger_timings timings;
    double spread; /* The variance of one launch's time, lately. */
    double recent_weight;
    double usual_when_timed_ns; /* What an engine's usual kernel took at its latest timing. */
    uint64_t orphans; /* Launches whose timing came to nothing. The next stands for them too. */
    double rate;      /* Launches for each nanosecond, lately. */
    uint64_t counted_when_planned;
    struct stratum *next;
};

/* Under the ledger's lock: that of the finer row. Its launches are timed from number `first` on. */
struct stratum *strata_of_rows(struct work_rows rows, uint64_t first);
/* Under the ledger's lock, for a zeroed one that has no row, and lasts as long as the process. */
void strata_add(struct stratum *stratum, struct ledger_counter *counter, uint64_t first);

static inline uint64_t stratum_counted(const struct stratum *stratum)
{
    return atomic_load_explicit(&stratum->counter->count, memory_order_relaxed);
}

static inline bool stratum_is_due(const struct stratum *stratum)
{
    return stratum_counted(stratum) + 1 >=
           atomic_load_explicit(&stratum->due, memory_order_relaxed);
}

/* Unlike the one above, for a launch that has been counted. */
static inline bool stratum_stack_is_due(const struct stratum *stratum)
{
    return stratum_counted(stratum) >=
           atomic_load_explicit(&stratum->stack_due, memory_order_relaxed);
}

/* Whether it counts the program's calls, and not the kernels or twins of a graph. */
static inline bool stratum_is_launched(const struct stratum *stratum)
{
    return stratum->row != LEDGER_NO_ROW && !stratum->has_averages;
}

/* While on, none of its launches takes the shortcut, so each comes to samples.c. */
void stratum_watch(struct stratum *stratum, bool on);

/* For one that is due. If the budget allows a timing, returns what it counts as. */
bool stratum_afford(const struct stratum *stratum, enum expense *expense);
/*
 * One of these follows for each launch that was due: the first once it is counted, the second
 * before. The first returns how many launches its timing stands for.
 */
uint64_t stratum_note_attempt(struct stratum *stratum, enum expense expense, uint64_t cost_ns);
void stratum_postpone(struct stratum *stratum);

/* Whether so many launches have passed since its last stack that the plan allows the next. */
bool stratum_stack_is_planned(const struct stratum *stratum);
/* Like the two above, for a launch's stack. Both come once it is counted. */
uint64_t stratum_note_stack(struct stratum *stratum);
void stratum_postpone_stack(struct stratum *stratum);

/* The rest are the worker's. Returns `launches`, with those of attempts that came to nothing. */
uint64_t stratum_add_timing(struct stratum *stratum, uint64_t launches, double nanoseconds);
void stratum_add_failure(struct stratum *stratum, uint64_t launches);
/* Returns the share of the time in which the program seems to work, or 0 if it made no plan. */
double strata_plan(void);
/* Sets the mean number of launches from one stack to the next. */
void stratum_plan_stacks(struct stratum *stratum, double launches);
struct stratum *strata_newest(void);

#endif
