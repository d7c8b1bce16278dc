#include "inject/light/strata.h"

#include "base/clock.h"
#include "base/random.h"
#include "inject/core/status.h"
#include "inject/light/state.h"
#include "ledger/layout.h"

/* However little it matters, a stratum is timed again before its launches grow this manyfold. */
#define GROWTH 3
/* The mean and the spread follow about this many timings. */
#define MEMORY 16
/* As shares of the mean: the deviation assumed after one timing, and the least that is planned
 * for, since times also drift. */
#define FIRST_DEVIATION 0.5
#define LEAST_DEVIATION 0.05
/* An engine's load has changed once its usual kernel takes this many times as long as it did. */
#define CHANGE_OF_LOAD 3
#define USUAL_MEMORY 4 /* In plans. */
#define RATE_MEMORY_NS (2 * NS_PER_S)
/*
 * A program that is mostly idle would pay a whole period's budget in its short bursts. So it is
 * planned for the share of the time in which it seems to work, on the GPU or at launching.
 */
#define HOST_NS_PER_LAUNCH 50000
#define LEAST_ACTIVITY 0.05
/* More would fill the slots between two collections, and those left out are no random ones. */
#define SAMPLES_PER_S_LIMIT 4000
#define GAP_LIMIT 1e12

/* Pages of this that are never touched cost nothing. */
static struct stratum by_row[LEDGER_ROWS];
static struct stratum *_Atomic newest;
/* The worker's own: the mean time of an engine's latest kernels. 0 in any other program. */
static double usual_kernel_ns;

static void tell_shortcut(struct stratum *stratum)
{
    uint64_t due = stratum->due, stack_due = stratum->stack_due;
    stratum->counter->quiet_until =
        stratum->is_watched || stratum->lacks_name ? 0 : MIN(due, stack_due) - 1;
}

static void set_due(struct stratum *stratum, uint64_t launch)
{
    stratum->due = launch;
    tell_shortcut(stratum);
}

static void set_stack_due(struct stratum *stratum, uint64_t launch)
{
    stratum->stack_due = launch;
    tell_shortcut(stratum);
}

struct stratum *strata_newest(void)
{
    return newest;
}

void stratum_watch(struct stratum *stratum, bool on)
{
    stratum->is_watched = on;
    tell_shortcut(stratum);
}

static void enlist(struct stratum *stratum, uint32_t row, struct ledger_counter *counter,
                   uint64_t first)
{
    stratum->counter = counter;
    stratum->stack_due = light.has_stacks ? 1 : UINT64_MAX;
    set_due(stratum, first);
    stratum->row = row;
    stratum->next = newest;
    newest = stratum;
}

void strata_add(struct stratum *stratum, struct ledger_counter *counter, uint64_t first)
{
    enlist(stratum, LEDGER_NO_ROW, counter, first);
}

struct stratum *strata_of_rows(struct work_rows rows, uint64_t first)
{
    uint32_t row = work_finest_row(rows);
    struct stratum *stratum = &by_row[row];
    if (!stratum->counter) {
        stratum->lacks_name = ledger_writer_is_other(ledger, rows.named);
        stratum->named_row = rows.named;
        enlist(stratum, row, ledger_writer_counter(ledger, row), first);
    }
    return stratum;
}

static uint64_t next_gap(uint64_t gap, uint64_t counted)
{
    uint64_t most = GROWTH * MAX(counted, 1);
    gap = gap ? MIN(gap, most) : most;
    return gap == 1 ? 1 : (gap + 1) / 2 + random_quick_below(gap + 1);
}

bool stratum_afford(const struct stratum *stratum, enum expense *expense)
{
    uint64_t gap = stratum->gap, waited = stratum_counted(stratum) + 1 - stratum->attempted;
    bool is_planned = gap && 2 * waited >= gap;
    if (is_planned)
        return budget_allows(*expense = EXPENSE_ROUTINE);
    *expense = stratum->attempts ? EXPENSE_EARLY : EXPENSE_FIRST;
    return budget_allows(*expense) || budget_allows(*expense = EXPENSE_SPARE);
}

uint64_t stratum_note_attempt(struct stratum *stratum, enum expense expense, uint64_t cost_ns)
{
    uint64_t counted = stratum_counted(stratum), usual = stratum->cost_ns;
    budget_spend(expense, cost_ns);
    /* The first runs cold, and tells little of the next. */
    stratum->cost_ns = stratum->attempts > 1 ? (3 * usual + cost_ns) / 4 : cost_ns;
    stratum->attempts++;
    set_due(stratum, counted + next_gap(stratum->gap, counted));
    uint64_t before = atomic_exchange(&stratum->attempted, counted);
    return counted - MIN(counted, before);
}

/* Not to the very next launch, which would favour those that follow a pause. */
void stratum_postpone(struct stratum *stratum)
{
    uint64_t counted = stratum_counted(stratum);
    uint64_t within = stratum->attempts ? next_gap(stratum->gap, counted) / 2 : counted / 4;
    set_due(stratum, counted + 2 + random_quick_below(within));
}

bool stratum_stack_is_planned(const struct stratum *stratum)
{
    uint64_t gap = stratum->stack_gap, read = stratum->stack_read;
    return gap && 2 * (stratum_counted(stratum) - read) >= gap;
}

uint64_t stratum_note_stack(struct stratum *stratum)
{
    uint64_t counted = stratum_counted(stratum), before = stratum->stack_read;
    set_stack_due(stratum, counted + next_gap(stratum->stack_gap, counted));
    while (before < counted &&
           !atomic_compare_exchange_weak(&stratum->stack_read, &before, counted))
        continue;
    return counted - MIN(counted, before);
}

void stratum_postpone_stack(struct stratum *stratum)
{
    uint64_t counted = stratum_counted(stratum);
    set_stack_due(stratum, counted + next_gap(stratum->stack_gap, counted));
}

void stratum_add_failure(struct stratum *stratum, uint64_t launches)
{
    stratum->orphans += launches;
    uint64_t counted = stratum_counted(stratum);
    if (stratum->timings.timed)
        return;
    stratum->attempts = 0; /* Its next is a first timing again. */
    set_due(stratum, counted + 1 + random_quick_below(counted / 4));
}

uint64_t stratum_add_timing(struct stratum *stratum, uint64_t launches, double nanoseconds)
{
    struct ledger_timings *timings = &stratum->timings;
    launches += stratum->orphans;
    stratum->orphans = 0;
    double weight = (double)launches, share = (double)MAX(launches, 1);
    double surprise = timings->timed ? nanoseconds - timings->mean : FIRST_DEVIATION * nanoseconds;
    timings->timed++;
    double memory = (double)MIN(timings->timed, MEMORY);
    stratum->spread += (surprise * surprise - stratum->spread) / memory;
    stratum->recent_weight = MIN(stratum->recent_weight, (MEMORY - 1) * share) + share;

    timings->covered += launches;
    timings->nanoseconds += weight * nanoseconds;
    timings->variance += weight * (share - 1) * MAX(surprise * surprise, stratum->spread);
    timings->mean += (nanoseconds - timings->mean) * share / stratum->recent_weight;
    timings->mean_variance = stratum->spread * share / stratum->recent_weight;
    if (!stratum->has_averages) {
        if (timings->timed == 1 || nanoseconds < (double)timings->shortest)
            timings->shortest = (uint64_t)nanoseconds;
        timings->longest = MAX(timings->longest, (uint64_t)nanoseconds);
    }

    stratum->usual_when_timed_ns = usual_kernel_ns;
    stratum->mean_ns = (uint64_t)timings->mean + 1;
    stratum->is_uneven =
        timings->timed >= MEMORY && stratum->spread > timings->mean * timings->mean / 100;
    ledger_writer_lock(ledger);
    ledger_writer_set_timings(ledger, stratum->row, timings);
    ledger_writer_unlock(ledger);
    return launches;
}

/*
 * An engine's attention and products keep one shape for batches of any size. One that was short and
 * even under a lighter load would hardly be timed again, so the plan takes it for unknown.
 */
static bool is_stale(const struct stratum *stratum)
{
    return stratum->is_kernel && usual_kernel_ns > CHANGE_OF_LOAD * stratum->usual_when_timed_ns;
}

static double deviation(const struct stratum *stratum)
{
    double own = MAX(__builtin_sqrt(stratum->spread), LEAST_DEVIATION * stratum->timings.mean) + 1;
    return is_stale(stratum) ? MAX(own, usual_kernel_ns) : own;
}

/* Not by the rates, in which the many launches of a lighter load would linger for seconds. */
static void follow_usual_kernel(void)
{
    double launches = 0, nanoseconds = 0;
    for (const struct stratum *stratum = newest; stratum; stratum = stratum->next) {
        if (stratum->is_kernel && stratum->timings.timed) {
            double more = (double)(stratum_counted(stratum) - stratum->counted_when_planned);
            launches += more;
            nanoseconds += more * stratum->timings.mean;
        }
    }
    if (launches > 0)
        usual_kernel_ns += (nanoseconds / launches - usual_kernel_ns) / USUAL_MEMORY;
}

/* Returns false if nothing was launched. */
static bool follow_rates(uint64_t passed_ns)
{
    static double memory_ns;
    bool any = false;
    for (const struct stratum *stratum = newest; stratum && !any; stratum = stratum->next)
        any = stratum_counted(stratum) != stratum->counted_when_planned;
    if (!any)
        return false; /* A plan for an idle program would time all of its next burst. */
    memory_ns = MIN(memory_ns + (double)passed_ns, (double)RATE_MEMORY_NS);
    for (struct stratum *stratum = newest; stratum; stratum = stratum->next) {
        uint64_t counted = stratum_counted(stratum);
        double rate = (double)(counted - stratum->counted_when_planned) / (double)passed_ns;
        stratum->rate += (rate - stratum->rate) * MIN(1, (double)passed_ns / memory_ns);
        if (is_stale(stratum)) /* Or the plan would save its budget for the load that has gone. */
            stratum->rate = MIN(stratum->rate, rate);
        stratum->counted_when_planned = counted;
    }
    return true;
}

static void set_gap(struct stratum *stratum, _Atomic uint64_t *gap, _Atomic uint64_t *due,
                    double launches)
{
    *gap = (uint64_t)MIN(MAX(launches + 0.5, 1), GAP_LIMIT);
    uint64_t counted = stratum_counted(stratum);
    if (*due <= counted + 2 * *gap + 1)
        return;
    *due = counted + 1 + random_quick_below(*gap);
    tell_shortcut(stratum);
}

void stratum_plan_stacks(struct stratum *stratum, double launches)
{
    set_gap(stratum, &stratum->stack_gap, &stratum->stack_due, launches);
}

double strata_plan(void)
{
    static uint64_t planned_ns;
    uint64_t now = clock_monotonic_ns(), passed_ns = now - planned_ns;
    bool is_first = !planned_ns;
    planned_ns = now;
    if (light.shortcut->taped)
        follow_usual_kernel();
    if (is_first || !passed_ns || !(budget_routine_share() > 0) || !follow_rates(passed_ns))
        return 0;

    double demand = 0, crowd = 0, activity = 0;
    for (const struct stratum *stratum = newest; stratum; stratum = stratum->next) {
        if (stratum->timings.timed && stratum->cost_ns) {
            demand += stratum->rate * deviation(stratum) * __builtin_sqrt((double)stratum->cost_ns);
            crowd += stratum->rate * deviation(stratum) / __builtin_sqrt((double)stratum->cost_ns);
        }
        if (stratum_is_launched(stratum))
            activity += stratum->rate * (stratum->timings.mean + HOST_NS_PER_LAUNCH);
    }
    activity = MIN(MAX(activity, LEAST_ACTIVITY), 1);
    double price = demand / (budget_routine_share() * activity);
    price = MAX(price, crowd * NS_PER_S / SAMPLES_PER_S_LIMIT);
    for (struct stratum *stratum = newest; stratum; stratum = stratum->next)
        if (stratum->timings.timed && stratum->cost_ns)
            set_gap(stratum, &stratum->gap, &stratum->due,
                    price * __builtin_sqrt((double)stratum->cost_ns) / deviation(stratum));
    return activity;
}
