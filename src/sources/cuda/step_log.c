#include "sources/cuda/step_log.h"

#include "base/macros.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define NO_ROW UINT32_MAX
#define FIRST_CAPACITY 1024
#define NANOSECONDS_LIMIT ((UINT64_C(1) << 52) - 1)
/* A launch is counted before it is marked, on any of a few threads. */
#define MARKS_UNDER_WAY 4

static bool names_an_optimizer(const char *name)
{
    static const char *const signs[] = { "multi_tensor_apply", "adam", "sgd", "optimizer" };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(name, signs[i]))
            return true;
    return false;
}

/* A symbol is mangled, so a part of it will do; a range's inner ranges have its name in theirs. */
static bool matches(const char *pattern, enum ledger_family family, const char *name)
{
    const char *slash = strrchr(name, '/');
    if (family == LEDGER_RANGE)
        return !fnmatch(pattern, name, FNM_PATHNAME) || (slash && !fnmatch(pattern, slash + 1, 0));
    return ledger_family_has(family, LEDGER_IS_BUSY) &&
           (strstr(name, pattern) || !fnmatch(pattern, name, 0));
}

/* Processes of one pid share their frames, so a frame's note of its row is checked. */
static uint32_t row_of(struct step_log *log, struct frame *frame, uint32_t whole,
                       enum ledger_family family)
{
    if (frame->step_row < log->row_count && log->rows[frame->step_row].frame == frame)
        return frame->step_row;
    if (log->row_count == log->row_capacity) {
        size_t capacity = MAX(64, 2 * log->row_capacity);
        struct step_row *rows = reallocarray(log->rows, capacity, sizeof(*rows));
        if (!rows)
            return NO_ROW;
        log->rows = rows;
        log->row_capacity = capacity;
    }
    uint32_t row = frame->step_row = (uint32_t)log->row_count++;
    bool is_whole = whole == NO_ROW;
    log->rows[row] = (struct step_row){
        .frame = frame,
        .whole = is_whole ? row : whole,
        .family = family,
        .is_optimizer = is_whole ? family == LEDGER_KERNEL && names_an_optimizer(frame->name)
                                 : log->rows[whole].is_optimizer,
        .is_named = is_whole ? log->pattern && matches(log->pattern, family, frame->name)
                             : log->rows[whole].is_named,
    };
    return row;
}

static uint32_t finest_row(struct step_log *log, struct frame *frame, struct frame *variant,
                           enum ledger_family family)
{
    uint32_t whole = row_of(log, frame, NO_ROW, family);
    return variant && whole != NO_ROW ? row_of(log, variant, whole, family) : whole;
}

static void append(struct step_log *log, struct step_entry entry)
{
    if (log->count == log->capacity && log->capacity < STEP_LOG_LIMIT) {
        size_t capacity = MAX(FIRST_CAPACITY, 2 * log->capacity);
        struct step_entry *entries = reallocarray(log->entries, capacity, sizeof(*entries));
        log->entries = entries ? entries : log->entries;
        log->capacity = entries ? capacity : log->capacity;
    }
    if (entry.row == NO_ROW || log->count == log->capacity) {
        log->has_lost = true;
        return;
    }
    if (log->settled)
        entry.end_ns = MAX(entry.end_ns, log->entries[log->settled - 1].end_ns);
    log->is_unsorted |= log->count && entry.end_ns < log->entries[log->count - 1].end_ns;
    entry.follows_loss |= log->has_lost;
    log->has_lost = false;
    log->latest_ns = entry.end_ns;
    log->entries[log->count++] = entry;
}

void step_log_add(struct step_log *log, const struct ledger_sighting *sighting,
                  const struct ledger_event *event, struct frame *frame)
{
    bool is_range = sighting->family == LEDGER_RANGE;
    if (event->is_sample || (is_range && !log->pattern))
        return;
    struct step_entry entry = {
        .end_ns = event->start_ns + event->nanoseconds,
        .kind = event->is_mark || is_range                            ? ENTRY_MARK
                : ledger_family_has(sighting->family, LEDGER_IS_BUSY) ? ENTRY_LAUNCH
                                                                      : ENTRY_OTHER,
        .row = finest_row(log, frame, is_range ? NULL : sighting->part_note, sighting->family),
        .count = event->more_copies + 1u,
    };
    if (entry.row == NO_ROW || (is_range && !log->rows[entry.row].is_named))
        return;
    if (event->is_mark) {
        struct step_row *row = &log->rows[entry.row];
        if (sighting->event.nanoseconds > row->last_mark + MARKS_UNDER_WAY)
            row->unmarked_until_ns = entry.end_ns;
        row->last_mark = MAX(row->last_mark, sighting->event.nanoseconds);
    } else if (!is_range) {
        entry.nanoseconds = MIN(event->nanoseconds, NANOSECONDS_LIMIT);
        entry.device = event->device;
    }
    append(log, entry);
}

void step_log_add_lag(struct step_log *log, uint64_t launched_ns, uint64_t lag_ns)
{
    append(log, (struct step_entry){ .end_ns = launched_ns,
                                     .nanoseconds = MIN(lag_ns, NANOSECONDS_LIMIT),
                                     .kind = ENTRY_LAG });
}

static void tally(struct step_log *log, uint32_t number, uint64_t now_ns)
{
    if (number == NO_ROW)
        return;
    struct step_row *row = &log->rows[number];
    uint64_t gained = row->frame->counted - MIN(row->frame->counted, row->tallied);
    if (!gained)
        return;
    row->tallied += gained;
    if (row->tallied > row->last_mark + MARKS_UNDER_WAY)
        row->unmarked_until_ns = now_ns;
    double ns = frame_known(row->frame) ? (double)gained * frame_mean(row->frame) : 0;
    if (ledger_family_has(row->family, LEDGER_IS_BUSY)) {
        log->launched.nanoseconds += ns;
        log->launched.count += (double)gained;
        log->launched.untimed += frame_known(row->frame) ? 0 : (double)gained;
    } else { /* One row holds copies of all sizes, so its mean says little about these. */
        ns = (double)(row->frame->value - MIN(row->frame->value, row->tallied_ns));
        row->tallied_ns = row->frame->value;
    }
    append(log, (struct step_entry){ .end_ns = now_ns,
                                     .nanoseconds = (uint64_t)MIN(ns, (double)NANOSECONDS_LIMIT),
                                     .kind = ENTRY_TALLY,
                                     .row = number,
                                     .count = (uint32_t)MIN(gained, UINT32_MAX) });
}

void step_log_tally(struct step_log *log, const struct profile *profile, enum ledger_family family,
                    uint64_t now_ns)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        struct frame *frame = profile->frames.items[i];
        if (!frame->variants)
            tally(log, finest_row(log, frame, NULL, family), now_ns);
        for (size_t j = 0; frame->variants && j < frame->variants->frames.count; j++)
            tally(log, finest_row(log, frame, frame->variants->frames.items[j], family), now_ns);
    }
}

void step_log_note_loss(struct step_log *log, uint64_t after_ns)
{
    for (size_t i = log->count; i > log->settled && log->entries[i - 1].end_ns > after_ns; i--)
        log->entries[i - 1].follows_loss = true;
    log->has_lost = true;
}

static int compare_ends(const void *left, const void *right)
{
    const struct step_entry *a = left, *b = right;
    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

void step_log_settle(struct step_log *log, uint64_t until_ns)
{
    if (log->is_unsorted)
        qsort(log->entries + log->settled, log->count - log->settled, sizeof(*log->entries),
              compare_ends);
    log->is_unsorted = false;
    while (log->settled < log->count && log->entries[log->settled].end_ns < until_ns)
        log->settled++;
}

void step_log_drop(struct step_log *log, size_t count)
{
    log->count -= count;
    log->settled -= count;
    memmove(log->entries, log->entries + count, log->count * sizeof(*log->entries));
}

void step_log_clear(struct step_log *log)
{
    free(log->entries);
    free(log->rows);
    *log = (struct step_log){ 0 };
}
