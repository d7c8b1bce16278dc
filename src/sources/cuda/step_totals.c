#include "sources/cuda/step_totals.h"

#include "base/clock.h"

#define LAUNCH_NS (5 * NS_PER_US)
/* A step holds other work if it has so many times the launches and the time of an ordinary one. */
#define MORE_LAUNCHES 1.25
#define MORE_TIME 1.5
/* With the usual launches, it is a pause if it takes so many times as long, and a second more. */
#define PAUSE_FACTOR 20
#define STALL_FACTOR 2
/* Shorter steps would only crowd the work out of the timeline. */
#define SHORTEST_TRACED_NS (200 * NS_PER_US)

/* The series that steps add to. Each is looked up when it is first needed. */
struct targets {
    const struct step_owner *owner;
    struct series *series[METRIC_COUNT];
};

static struct series *target(struct targets *targets, enum metric metric)
{
    if (!targets->series[metric])
        targets->series[metric] =
            series_of(&targets->owner->store->metrics, metric, targets->owner->tags);
    return targets->series[metric];
}

uint32_t step_entry_key(const struct step_log *log, const struct step_entry *entry)
{
    return entry->kind == ENTRY_LAUNCH ? log->rows[entry->row].whole
           : entry->kind == ENTRY_MARK ? entry->row
                                       : RHYTHM_NO_KEY;
}

uint64_t step_entry_work_ns(const struct step_entry *entry)
{
    return entry->kind == ENTRY_OTHER || entry->kind == ENTRY_LAG
               ? 0
               : entry->nanoseconds + LAUNCH_NS * entry->count;
}

static bool is_step_series_of(const struct series *series, const void *pid)
{
    return metric_is_of_steps(series->name) && tags_has(&series->tags, TAG_PID, pid);
}

void step_totals_restart(struct step_totals *totals, struct step_log *log,
                         const struct rhythm *rhythm, const struct step_owner *owner)
{
    struct store *store = owner->store;
    const char *pid = tags_get(owner->tags, TAG_PID);
    if (pid)
        series_remove_if(&store->metrics, is_step_series_of, pid);
    for (size_t i = 0; i < log->row_count; i++)
        log->rows[i].frame->step_samples = log->rows[i].frame->step_value = 0;
    *totals = (struct step_totals){ .device = totals->device,
                                    .traced_until_ns = totals->traced_until_ns,
                                    .edge_ns = totals->edge_ns,
                                    .revision = totals->revision + 1 };
    store_add(store, M_cuda_step_revisions, owner->tags, 1);
    if (!rhythm)
        return;
    totals->rhythm = *rhythm;
    store_set(store, M_cuda_step_markers, owner->tags, rhythm->stride);
    store_set(store, M_cuda_warmup_nanoseconds, owner->tags,
              rhythm->from_ns - MIN(rhythm->from_ns, store->start_ns));
}

/* A kernel's tally has its mean at that moment, and the analysis will know a better one. */
static void credit(const struct step_row *row, const struct step_entry *entry)
{
    bool is_guess = entry->kind == ENTRY_TALLY && ledger_family_has(row->family, LEDGER_IS_BUSY);
    row->frame->step_samples += entry->count;
    row->frame->step_value += is_guess ? 0 : entry->nanoseconds;
}

/* A tally spans several steps, and counts only if all of them do. */
static bool tally_counts(struct step_totals *totals, const struct step_entry *entry)
{
    if (entry->end_ns != totals->tallies_ns[0]) {
        totals->tallies_ns[1] = totals->tallies_ns[0];
        totals->tallies_ns[0] = entry->end_ns;
    }
    return totals->tallies_ns[1] >= totals->unbroken_from_ns;
}

static bool is_marked_by_range(const struct step_totals *totals, const struct step_log *log)
{
    return log->rows[totals->rhythm.key].family == LEDGER_RANGE;
}

/* Returns how many steps the credited work stands for. */
static double credit_work(struct step_totals *totals, const struct step_log *log, size_t end)
{
    double tallied = 0;
    bool is_traced = false;
    for (size_t i = totals->first; i < end; i++) {
        const struct step_entry *entry = &log->entries[i];
        if (entry->kind == ENTRY_MARK || entry->kind == ENTRY_LAG ||
            (entry->kind == ENTRY_TALLY && !tally_counts(totals, entry)))
            continue;
        const struct step_row *row = &log->rows[entry->row];
        is_traced |= entry->kind == ENTRY_LAUNCH;
        if (entry->kind == ENTRY_TALLY && entry->row == totals->rhythm.key)
            tallied += (double)entry->count / totals->rhythm.stride;
        credit(row, entry);
        if (row->whole != entry->row)
            credit(&log->rows[row->whole], entry);
        totals->work_ns += step_entry_work_ns(entry);
    }
    /* A range has no tally of its own. */
    return is_traced || is_marked_by_range(totals, log) ? 1 : tallied;
}

/* The union of intervals that come latest end first. */
struct cover {
    uint64_t from_ns;
    uint64_t ns;
};

static void cover_add(struct cover *cover, uint64_t start_ns, uint64_t end_ns)
{
    cover->from_ns = MIN(cover->from_ns, end_ns);
    cover->ns += cover->from_ns - MIN(cover->from_ns, start_ns);
    cover->from_ns = MIN(cover->from_ns, start_ns);
}

static bool is_own_launch(const struct step_totals *totals, const struct step_entry *entry)
{
    return entry->kind == ENTRY_LAUNCH && entry->device == totals->device;
}

/*
 * Backwards, since the entries are in the order of their ends. It reaches from one step's last
 * launch to the next one's, because a range may end while a kernel runs.
 */
static void add_busy_time(struct step_totals *totals, const struct step_log *log, size_t end,
                          struct targets *targets)
{
    while (end > totals->first && !is_own_launch(totals, &log->entries[end - 1]))
        end--;
    struct series *gaps =
        end > totals->first ? target(targets, M_cuda_step_idle_gap_nanoseconds) : NULL;
    if (!gaps)
        return;
    uint64_t began_ns = totals->covered_until_ns ? totals->covered_until_ns : totals->began_ns;
    totals->covered_until_ns = log->entries[end - 1].end_ns;
    struct cover busy = { .from_ns = totals->covered_until_ns }, compute = busy;
    bool has_collective = false;
    for (size_t i = end; i-- > totals->first;) {
        const struct step_entry *entry = &log->entries[i];
        if (!is_own_launch(totals, entry))
            continue;
        if (entry->end_ns < busy.from_ns)
            histogram_record(&gaps->histogram, busy.from_ns - entry->end_ns);
        uint64_t start_ns = MAX(entry->end_ns - entry->nanoseconds, began_ns);
        cover_add(&busy, start_ns, entry->end_ns);
        if (log->rows[log->rows[entry->row].whole].frame->is_collective)
            has_collective = true;
        else
            cover_add(&compute, start_ns, entry->end_ns);
    }
    if (busy.from_ns > began_ns)
        histogram_record(&gaps->histogram, busy.from_ns - began_ns);
    series_add_number(target(targets, M_cuda_step_busy_nanoseconds), busy.ns);
    if (has_collective)
        series_add_number(target(targets, M_cuda_step_exposed_collective_nanoseconds),
                          busy.ns - compute.ns);
}

static struct frame *step_frame(const struct step_totals *totals, const struct step_log *log,
                                struct targets *targets)
{
    const struct step_row *marker = &log->rows[log->rows[totals->rhythm.key].whole];
    struct series *series = target(targets, M_cuda_steps_nanoseconds);
    return series ? profile_frame(&series->profile, marker->frame->name) : NULL;
}

static void add_time(struct step_totals *totals, struct frame *frame, uint64_t marked_ns,
                     const struct step_owner *owner)
{
    struct store *store = owner->store;
    uint64_t ns = host_lead_correct(&totals->lead, marked_ns, totals->rhythm.long_ns);
    frame_add(frame, &(struct frame){ .value = ns, .samples = 1, .shortest = ns, .longest = ns });
    distribution_add(&frame->durations, ns, 1);
    /* The timeline may have it from an earlier rhythm. */
    if (totals->began_ns < totals->traced_until_ns || totals->rhythm.median_ns < SHORTEST_TRACED_NS)
        return;
    totals->traced_until_ns = totals->began_ns + marked_ns;
    struct timeline_event event = {
        .track = { (uint32_t)owner->pid, 0, TIMELINE_STEPS_LANE },
        .label = timeline_label(&store->timeline, &store->metrics.names, M_cuda_steps_nanoseconds,
                                frame, NULL),
        .start_ns = totals->began_ns,
        .nanoseconds = marked_ns,
    };
    timeline_add(&store->timeline, &event, budget_share(&store->budget));
}

/* A range ends on the host. If that runs ahead, one step waits for the work of many. */
static bool is_interruption(const struct step_totals *totals, const struct step_log *log,
                            size_t end, uint64_t ns)
{
    const struct rhythm *rhythm = &totals->rhythm;
    uint64_t backlog_ns = 0;
    for (size_t i = totals->first; is_marked_by_range(totals, log) && i < end; i++)
        if (is_own_launch(totals, &log->entries[i]))
            backlog_ns += step_entry_work_ns(&log->entries[i]);
    return (!backlog_ns && totals->beats > MORE_LAUNCHES * rhythm->length &&
            (double)ns > MORE_TIME * (double)rhythm->median_ns) ||
           ns > PAUSE_FACTOR * rhythm->long_ns + NS_PER_S + backlog_ns;
}

static void note_steady(struct step_totals *totals, uint64_t end_ns)
{
    if (!totals->span_count ||
        totals->spans[(totals->span_count - 1) % STEADY_SPANS_KEPT].end != totals->began_ns)
        totals->spans[totals->span_count++ % STEADY_SPANS_KEPT].start = totals->began_ns;
    totals->spans[(totals->span_count - 1) % STEADY_SPANS_KEPT].end = end_ns;
}

bool step_totals_are_steady(const struct step_totals *totals, uint64_t from_ns, uint64_t until_ns)
{
    for (size_t i = 0; i < MIN(totals->span_count, STEADY_SPANS_KEPT); i++)
        if (totals->spans[i].start <= from_ns && until_ns <= totals->spans[i].end)
            return true;
    return false;
}

/* A recording would get all of that step, with the time that passed before it began. */
static bool was_stalled_at_edge(const struct step_totals *totals, uint64_t end_ns)
{
    return totals->edge_ns <= end_ns &&
           totals->edge_ns > totals->began_ns + STALL_FACTOR * totals->rhythm.long_ns;
}

/* `*frame` is the steps' own, which is looked up when it is first needed. */
static void close_step(struct step_totals *totals, const struct step_log *log, size_t end,
                       struct targets *targets, struct frame **frame)
{
    const struct step_owner *owner = targets->owner;
    uint64_t end_ns = log->entries[end - 1].end_ns, ns = end_ns - totals->began_ns;
    bool is_whole = totals->began_ns && !totals->is_spoiled &&
                    !was_stalled_at_edge(totals, end_ns) &&
                    !has_pause_within(owner->pauses, totals->began_ns, end_ns);
    bool counts = is_whole && !is_interruption(totals, log, end, ns);
    if (counts && (*frame || (*frame = step_frame(totals, log, targets)))) {
        add_time(totals, *frame, ns, owner);
        note_steady(totals, end_ns);
        add_busy_time(totals, log, end, targets);
        series_add_number(target(targets, M_cuda_steps_tallied), credit_work(totals, log, end));
    } else {
        struct series *series =
            is_whole ? target(targets, M_cuda_step_interruption_nanoseconds) : NULL;
        if (series)
            histogram_record(&series->histogram, ns);
        totals->unbroken_from_ns = end_ns;
        totals->covered_until_ns = 0;
        totals->lead = (struct host_lead){ 0 };
    }
    totals->first = end;
    totals->began_ns = end_ns;
    totals->markers = totals->beats = 0;
    totals->is_spoiled = false;
}

static void follow_lead(struct step_totals *totals, const struct step_log *log,
                        const struct step_entry *entry)
{
    if (entry->kind == ENTRY_LAG)
        host_lead_note(&totals->lead, entry->nanoseconds);
    else if (entry->kind == ENTRY_OTHER && entry->nanoseconds > totals->rhythm.median_ns &&
             log->rows[entry->row].family == LEDGER_FAMILY_COUNT)
        host_lead_wait(&totals->lead, entry->nanoseconds);
}

void step_totals_advance(struct step_totals *totals, const struct step_log *log,
                         const struct step_owner *owner)
{
    const struct rhythm *rhythm = &totals->rhythm;
    struct targets targets = { .owner = owner };
    struct frame *frame = NULL;
    while (rhythm->stride && totals->next < log->settled) {
        const struct step_entry *entry = &log->entries[totals->next++];
        uint32_t key = step_entry_key(log, entry);
        totals->is_spoiled |= entry->follows_loss;
        follow_lead(totals, log, entry);
        if (key == RHYTHM_NO_KEY || entry->end_ns < rhythm->from_ns ||
            (entry->kind == ENTRY_LAUNCH && entry->device != totals->device))
            continue;
        totals->beats += log->rows[key].is_beat;
        if (key != rhythm->key)
            continue;
        totals->is_spoiled |= log->rows[key].unmarked_until_ns == entry->end_ns;
        if (!totals->began_ns || ++totals->markers == rhythm->stride)
            close_step(totals, log, totals->next, &targets, &frame);
    }
}

void step_totals_shift(struct step_totals *totals, size_t count)
{
    totals->is_spoiled |= totals->first < count;
    totals->first -= MIN(totals->first, count);
    totals->next -= MIN(totals->next, count);
}
