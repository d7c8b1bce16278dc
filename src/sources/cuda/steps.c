#include "sources/cuda/steps.h"

#include "sources/cuda/totals.h"

#include <stdlib.h>

/* With less room than this, the log drops its older half. */
#define ROOM_FOR_A_TALLY 16384
/* Of the steady time: the end of warm-up is not moved by less. */
#define NEGLIGIBLE_PART 200
/* Times that the log is full. */
#define CHECK_EVERY 8

static unsigned busiest_device(const struct step_log *log)
{
    size_t launches[UINT8_MAX + 1] = { 0 };
    unsigned busiest = 0;
    for (size_t i = 0; i < log->settled; i++) {
        unsigned device = log->entries[i].device;
        launches[device] += log->entries[i].kind == ENTRY_LAUNCH;
        busiest = launches[device] > launches[busiest] ? device : busiest;
    }
    return busiest;
}

/* Of the rows that light mode has marked without a break since `from_ns`, from their last break. */
static bool find_rhythm(struct steps *steps, unsigned device, uint64_t from_ns, struct rhythm *out)
{
    struct step_log *log = &steps->log;
    struct beat *beats = calloc(log->settled, sizeof(*beats));
    struct rhythm_key *keys = calloc(log->row_count, sizeof(*keys));
    struct rhythm_question question = {
        .beats = beats,
        .keys = keys,
        .key_count = log->row_count,
        .only_named = log->pattern != NULL,
        .favourite = steps->totals.rhythm.stride ? steps->totals.rhythm.key : RHYTHM_NO_KEY,
    };
    uint64_t unbroken_ns = 0;
    for (size_t i = 0; keys && i < log->row_count; i++) {
        struct step_row *row = &log->rows[i];
        keys[i] = (struct rhythm_key){ row->is_optimizer, row->is_named };
        row->is_beat = row->unmarked_until_ns <= from_ns;
        unbroken_ns = MAX(unbroken_ns, row->is_beat ? row->unmarked_until_ns : 0);
    }
    uint64_t work_ns = 0;
    for (size_t i = 0; beats && keys && i < log->settled; i++) {
        const struct step_entry *entry = &log->entries[i];
        if (entry->end_ns < unbroken_ns)
            continue;
        uint32_t key = step_entry_key(log, entry);
        work_ns += step_entry_work_ns(entry);
        question.has_host_times |= entry->kind == ENTRY_MARK;
        if (entry->kind == ENTRY_TALLY && !entry->nanoseconds &&
            ledger_family_has(log->rows[entry->row].family, LEDGER_IS_BUSY))
            question.timed_from_ns = entry->end_ns;
        if (key != RHYTHM_NO_KEY && log->rows[key].is_beat &&
            (entry->kind == ENTRY_MARK || entry->device == device))
            beats[question.count++] = (struct beat){ entry->end_ns, work_ns, key };
    }
    bool found = rhythm_find(&question, out);
    free(keys);
    free(beats);
    return found;
}

/* Once the earlier steps cannot be counted again, it takes more work than theirs to undo them. */
static bool replaces(struct steps *steps, const struct rhythm *found, size_t new_entries)
{
    const struct rhythm *rhythm = &steps->totals.rhythm;
    if (found->key == rhythm->key && found->stride == rhythm->stride) {
        steps->rival_ns = 0;
        uint64_t later_ns = MAX(found->from_ns, rhythm->from_ns);
        uint64_t moved_ns = later_ns - MIN(found->from_ns, rhythm->from_ns);
        uint64_t steady_ns = steps->log.entries[steps->log.settled - 1].end_ns - later_ns;
        return !steps->has_dropped && moved_ns > steady_ns / NEGLIGIBLE_PART;
    }
    steps->rival_ns +=
        (uint64_t)((double)found->work_ns * (double)new_entries / (double)steps->log.settled);
    return !steps->has_dropped || steps->rival_ns > steps->totals.work_ns;
}

static void search(struct steps *steps, const struct step_owner *owner)
{
    struct step_totals *totals = &steps->totals;
    size_t new_entries = steps->log.settled - steps->searched;
    unsigned device = busiest_device(&steps->log);
    struct rhythm found;
    steps->searched = steps->log.settled;
    const struct step_entry *entries = steps->log.entries;
    if (!find_rhythm(steps, device, entries[0].end_ns, &found) &&
        !(steps->has_tallies &&
          find_rhythm(steps, device, entries[steps->log.settled * 2 / 3].end_ns, &found))) {
        /* What seemed to repeat was a small part of the start. */
        if (totals->rhythm.stride && !steps->has_dropped)
            step_totals_restart(totals, &steps->log, NULL, owner);
        return;
    }
    if (replaces(steps, &found, new_entries)) {
        steps->rival_ns = 0;
        totals->device = device;
        step_totals_restart(totals, &steps->log, &found, owner);
    }
    if (found.key != totals->rhythm.key || found.stride != totals->rhythm.stride)
        return;
    found.from_ns = totals->rhythm.from_ns;
    totals->rhythm = found;
    store_set(owner->store, M_cuda_step_repeats, owner->tags, found.repeats);
}

/* A rhythm that has outlasted a whole log, and still goes on, needs few checks. */
static bool is_established(const struct steps *steps)
{
    const struct step_totals *totals = &steps->totals;
    return steps->has_dropped && totals->rhythm.stride && !steps->rival_ns &&
           totals->beats <= 2 * totals->rhythm.length;
}

void steps_settle(struct steps *steps, uint64_t until_ns, const struct step_owner *owner)
{
    struct step_log *log = &steps->log;
    step_log_settle(log, until_ns);
    if (log->count) /* It tells a run without steps from one of a version that sought none. */
        store_add(owner->store, M_cuda_step_revisions, owner->tags, 0);
    size_t new_entries = log->settled - steps->searched;
    bool is_quiet = log->settled == log->count && !steps->has_dropped;
    if (new_entries && !is_established(steps) && (new_entries > steps->searched / 4 || is_quiet))
        search(steps, owner);
    step_totals_advance(&steps->totals, log, owner);
}

static void make_room_for(struct steps *steps, size_t entries, const struct step_owner *owner)
{
    struct step_log *log = &steps->log;
    if (log->count + entries <= STEP_LOG_LIMIT)
        return;
    size_t half = log->count / 2;
    step_log_settle(log, 0);
    log->settled = MAX(log->settled, half + half / 2);
    if (log->settled > steps->searched &&
        (!is_established(steps) || ++steps->skipped % CHECK_EVERY == 0))
        search(steps, owner);
    step_totals_advance(&steps->totals, log, owner);
    step_log_drop(log, half);
    step_totals_shift(&steps->totals, half);
    steps->searched -= MIN(steps->searched, half);
    steps->has_dropped = true;
}

void steps_make_room(struct steps *steps, const struct step_owner *owner)
{
    make_room_for(steps, 1, owner);
}

void steps_tally(struct steps *steps, uint64_t now_ns, const struct step_owner *owner)
{
    steps->has_tallies = true;
    make_room_for(steps, ROOM_FOR_A_TALLY, owner);
    for (enum ledger_family family = 0; family < LEDGER_FAMILY_COUNT; family++) {
        const struct series *series =
            ledger_family_has(family, LEDGER_IS_WORK)
                ? series_find(&owner->store->metrics, totals_metric(family), owner->tags)
                : NULL;
        if (series)
            step_log_tally(&steps->log, &series->profile, family, now_ns);
    }
}
