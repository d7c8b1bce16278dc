#include "sources/cuda/detail.h"

#include "base/clock.h"
#include "sources/cuda/device_uuid.h"
#include "sources/cuda/progress.h"
#include "sources/cuda/totals.h"

#include <stdlib.h>

struct detail_device {
    struct busy busy;
    struct tags tags;          /* Taken once: they name its series, which must not move. */
    uint64_t missed_published; /* Of the process's. */
};

struct visit {
    struct detail *detail;
    const struct detail_reading *reading;
    struct frame *waits[LEDGER_WAIT_COUNT];
    uint64_t settled_unix_ns; /* No work that is yet to come ended before it. */
    size_t events;
    uint64_t misplaced; /* Events whose time a step of the wall clock has left in doubt. */
    uint64_t refused;
    struct step_owner owner;
};

static uint64_t unix_from_monotonic(uint64_t ns)
{
    return clock_unix_ns() - clock_monotonic_ns() + ns;
}

/* A status comes whenever tracing starts or stops, so the time between two is of one kind. */
static void follow_pauses(struct detail *detail, const struct ledger_status *status)
{
    uint64_t now = clock_monotonic_ns(), origin = now - MIN(now, status->elapsed_ns);
    detail->origin_ns = detail->origin_ns ? MIN(detail->origin_ns, origin) : origin;
    if (status->elapsed_ns <= detail->elapsed_ns)
        return;
    uint64_t traced = status->traced_ns - detail->traced_ns;
    bool paused = status->elapsed_ns - detail->elapsed_ns > traced;
    if (paused) {
        /* If a status was missed, the time since the previous one began as that one said. */
        if (!detail->pause_goes_on) {
            detail->pause_began_ns = detail->elapsed_ns + (detail->was_on ? traced : 0);
            detail->pauses.count++;
        }
        uint64_t ended = status->elapsed_ns - (detail->was_on ? 0 : traced);
        detail->pauses.middles_ns[(detail->pauses.count - 1) % PAUSES_KEPT] =
            unix_from_monotonic(detail->origin_ns + (detail->pause_began_ns + ended) / 2);
    }
    bool on = status->tracing == LEDGER_TRACING_ON;
    detail->pause_goes_on = paused && !on && (detail->was_on || !traced);
    detail->was_on = on;
    detail->elapsed_ns = status->elapsed_ns;
    detail->traced_ns = status->traced_ns;
}

/* Without room to grow it takes nothing, since taking only the usual values would skew it. */
static bool add_duration(struct budget *budget, struct frame *frame,
                         const struct ledger_event *event)
{
    uint64_t count = (uint64_t)event->more_copies + 1, nanoseconds = event->nanoseconds / count;
    struct distribution *durations = &frame->durations;
    if (durations->bin_count < durations->capacity)
        return distribution_add(durations, nanoseconds, count) == 0;
    if (budget->distribution_bytes >= budget_share(budget))
        return false;
    size_t before = distribution_bytes(durations);
    int err = distribution_add(durations, nanoseconds, count);
    budget->distribution_bytes += distribution_bytes(durations) - before;
    return !err;
}

static struct detail_device *device_at(struct detail *detail, uint32_t ordinal)
{
    if (ordinal < LEDGER_DEVICES && !detail->devices[ordinal])
        detail->devices[ordinal] = calloc(1, sizeof(struct detail_device));
    return ordinal < LEDGER_DEVICES ? detail->devices[ordinal] : NULL;
}

static bool is_collective(const struct store *store, const struct ledger_sighting *sighting)
{
    struct frame *frame = sighting->family == LEDGER_KERNEL ? sighting->note : NULL;
    if (frame && !frame->is_classified && store->is_collective) {
        frame->is_collective = store->is_collective(frame->name);
        frame->is_classified = true;
    }
    return frame && frame->is_collective;
}

static void add_work(struct detail *detail, const struct ledger_sighting *sighting,
                     const struct ledger_event *event, bool is_collective)
{
    struct detail_device *device = device_at(detail, event->device);
    struct busy_interval interval = { event->start_ns, event->start_ns + event->nanoseconds,
                                      is_collective };
    if (interval.end >= detail->worked_until_ns) {
        detail->worked_until_ns = interval.end;
        detail->last_work = sighting->note;
        detail->last_work_is_graph = sighting->family == LEDGER_GRAPH;
    }
    if (!device) {
        detail->missed++;
        return;
    }
    device->busy.samples = &detail->host.idle.samples;
    busy_add(&device->busy, interval, &detail->pauses);
}

static struct frame *wait_frame(struct visit *visit, enum ledger_wait kind)
{
    const struct detail_reading *reading = visit->reading;
    if (!visit->waits[kind]) {
        struct series *series =
            series_of(&reading->store->metrics, M_cuda_sync_nanoseconds, reading->tags);
        visit->waits[kind] =
            series ? profile_frame(&series->profile, totals_wait_name(kind)) : NULL;
    }
    return visit->waits[kind];
}

static void add_event(void *context, const struct ledger_sighting *sighting)
{
    struct visit *visit = context;
    struct store *store = visit->reading->store;
    struct ledger_event placed = sighting->event;
    const struct ledger_event *event = &placed;
    bool is_wait = sighting->family == LEDGER_FAMILY_COUNT;
    visit->events++;
    if (event->is_mark)
        placed.nanoseconds = 0;
    bool has_place = clock_steps_convert(&store->clock_steps, &placed.start_ns, placed.nanoseconds,
                                         visit->settled_unix_ns);
    if (sighting->family == LEDGER_FUNCTION) {
        if (has_place && sighting->part_note)
            host_detail_add_sample(&visit->detail->host, event, sighting->part_note, &visit->owner);
        return;
    }
    if (ledger_event_is_lag(event)) {
        steps_make_room(&visit->detail->steps, &visit->owner);
        if (has_place)
            step_log_add_lag(&visit->detail->steps.log, event->start_ns,
                             sighting->event.nanoseconds);
        return;
    }
    visit->misplaced += !has_place;
    if (has_place && !event->is_sample && !event->is_mark &&
        ledger_family_has(sighting->family, LEDGER_IS_BUSY))
        add_work(visit->detail, sighting, event, is_collective(store, sighting));

    struct frame *frame = is_wait ? wait_frame(visit, event->device) : sighting->note;
    struct frame *variant = sighting->family == LEDGER_RANGE ? NULL : sighting->part_note;
    if (!frame)
        return; /* That is counted with its row. */
    if (has_place) {
        steps_make_room(&visit->detail->steps, &visit->owner);
        step_log_add(&visit->detail->steps.log, sighting, event, frame);
        batches_add(&visit->detail->batches, sighting, event, &visit->detail->pauses);
    }
    if (has_place && visit->reading->status->is_light &&
        (is_wait || (event->is_mark && ledger_family_has(sighting->family, LEDGER_IS_BUSY))))
        idle_time_add_hint(&visit->detail->host.idle, event,
                           is_wait   ? NULL
                           : variant ? variant
                                     : frame);
    if (event->is_mark)
        return;
    bool kept = add_duration(&store->budget, frame, event);
    if (variant)
        kept &= add_duration(&store->budget, variant, event);
    if (!has_place)
        return;
    visit->refused += !kept;

    enum metric metric = is_wait ? M_cuda_sync_nanoseconds : totals_metric(sighting->family);
    struct timeline_event entry = {
        .track = { (uint32_t)visit->detail->pid,
                   is_wait || sighting->family == LEDGER_RANGE ? 0 : event->device + 1,
                   event->lane },
        .label = timeline_label(&store->timeline, &store->metrics.names, metric, frame, variant),
        .start_ns = event->start_ns,
        .nanoseconds = event->nanoseconds,
    };
    timeline_add(&store->timeline, &entry, budget_share(&store->budget));
}

/*
 * It goes by the previous read's status: an event that was being written then has held up those
 * behind it in the ring.
 */
static void settle(struct detail *detail, const struct detail_reading *reading,
                   const struct step_owner *owner)
{
    uint64_t complete = detail->complete_until_ns;
    detail->complete_until_ns = reading->status->complete_until_ns;
    if (complete <= detail->settled_until_ns && !reading->ended)
        return;
    detail->settled_until_ns = complete;
    uint64_t until_ns = unix_from_monotonic(complete);
    if (reading->status->tracing == LEDGER_TRACING_ON)
        until_ns -= CUDA_SETTLING_NS;
    steps_settle(&detail->steps, reading->ended ? UINT64_MAX : until_ns, owner);
    batches_settle(&detail->batches, reading->ended ? UINT64_MAX : until_ns, &detail->pauses);
    for (size_t i = 0; i < LEDGER_DEVICES; i++)
        if (detail->devices[i])
            busy_settle(&detail->devices[i]->busy, reading->ended ? UINT64_MAX : until_ns,
                        &detail->pauses);
    /* The last records of a process that was killed never come. */
    if (!reading->status->is_light)
        idle_time_settle(&detail->host.idle,
                         reading->ended ? unix_from_monotonic(detail->complete_until_ns) : until_ns,
                         owner);
}

static void read_host(struct visit *visit, uint64_t now_ns, bool lacks_records)
{
    struct detail *detail = visit->detail;
    host_detail_read(&detail->host, &(struct host_reading){ .status = visit->reading->status,
                                                            .owner = &visit->owner,
                                                            .now_ns = now_ns,
                                                            .settled_ns = visit->settled_unix_ns,
                                                            .launched = detail->steps.log.launched,
                                                            .lacks_records = lacks_records,
                                                            .ended = visit->reading->ended });
    detail->steps.log.launched = (struct launched){ 0 };
}

size_t detail_read(struct detail *detail, const struct detail_reading *reading)
{
    follow_pauses(detail, reading->status);
    clock_steps_look(&reading->store->clock_steps, clock_unix_ns(), clock_wall_lead_ns());
    struct visit visit = {
        .detail = detail,
        .reading = reading,
        .owner = { reading->store, reading->tags, &detail->pauses, detail->pid },
        .settled_unix_ns = unix_from_monotonic(MAX(detail->settled_until_ns, detail->origin_ns)),
    };
    uint64_t tallied_ns = clock_unix_ns(), latest_ns = detail->steps.log.latest_ns;
    batches_begin(&detail->batches, reading->store, reading->tags);
    uint64_t overrun = ledger_reader_events(reading->reader, reading->ended, add_event, &visit);
    uint64_t lost = overrun + visit.misplaced;
    detail->missed += lost;
    if (lost)
        reading->store->timeline.missed_at_ns = clock_unix_ns();
    if (lost || visit.refused)
        store_count_lost(reading->store, LOSS_DETAIL, lost + visit.refused);
    bool lacks_records = detail->missed != detail->missed_in_steps;
    if (lacks_records) {
        step_log_note_loss(&detail->steps.log, latest_ns);
        batches_note_loss(&detail->batches);
    }
    detail->missed_in_steps = detail->missed;
    if (reading->status->has_estimates)
        steps_tally(&detail->steps, tallied_ns, &visit.owner);
    read_host(&visit, tallied_ns, lacks_records);
    settle(detail, reading, &visit.owner);
    host_detail_credit(&detail->host, &detail->steps.totals, &visit.owner);
    bool is_stopped = reading->ended || reading->status->tracing != LEDGER_TRACING_ON;
    size_t taped = batches_read_tape(&detail->batches, reading->reader, is_stopped);
    return MAX(visit.events + overrun, taped);
}

static void add_to_counter(struct series *series, uint64_t nanoseconds, uint64_t missed)
{
    series_add_number(series, nanoseconds);
    if (series)
        series->missed += missed;
}

static void name_device(struct tags *tags, const struct detail_reading *reading, uint32_t ordinal)
{
    tags_set_all(tags, reading->tags);
    device_add_tag(reading->status, ordinal, tags);
}

const struct tags *detail_device_tags(struct detail *detail, const struct detail_reading *reading,
                                      uint32_t ordinal)
{
    struct detail_device *device = device_at(detail, ordinal);
    if (device && !device->tags.pairs.count)
        name_device(&device->tags, reading, ordinal);
    return device ? &device->tags : NULL;
}

static void publish_device(struct detail *detail, const struct detail_reading *reading,
                           uint32_t ordinal)
{
    struct detail_device *device = detail->devices[ordinal];
    if (!device || !device->busy.period.end)
        return; /* Nothing is settled, so nothing is known yet. */
    struct busy *busy = &device->busy;
    struct series_set *metrics = &reading->store->metrics;
    const struct tags *tags = detail_device_tags(detail, reading, ordinal);

    uint64_t missed = detail->missed - device->missed_published;
    device->missed_published = detail->missed;
    store_count_lost(reading->store, LOSS_DETAIL, busy->missed);
    add_to_counter(series_of(metrics, M_cuda_device_busy_nanoseconds, tags), busy->union_ns,
                   missed + busy->missed);
    add_to_counter(series_of(metrics, M_cuda_device_kernel_nanoseconds, tags), busy->sum_ns,
                   missed);
    if (busy->collective_until)
        add_to_counter(series_of(metrics, M_cuda_device_exposed_collective_nanoseconds, tags),
                       busy->exposed_ns, missed + busy->missed);
    struct series *gaps = series_of(metrics, M_cuda_device_idle_gap_nanoseconds, tags);
    if (gaps)
        histogram_add_all(&gaps->histogram, &busy->gaps);
    histogram_clear(&busy->gaps);
    busy->union_ns = busy->sum_ns = busy->exposed_ns = busy->missed = 0;
}

static bool is_open_wait_of(const struct series *series, const void *pid)
{
    return series_is(series, M_cuda_sync_in_progress_nanoseconds) &&
           tags_has(&series->tags, TAG_PID, pid);
}

/* A process that was killed in a wait keeps its last reading, which tells where it hung. */
static void publish_waits(struct detail *detail, const struct detail_reading *reading)
{
    struct ledger_open_wait waits[LEDGER_OPEN_WAITS];
    size_t count = ledger_reader_open_waits(reading->reader, waits);
    const char *pid = tags_get(reading->tags, TAG_PID);
    if (detail->shows_waits && pid)
        series_remove_if(&reading->store->metrics, is_open_wait_of, pid);
    detail->shows_waits = count > 0;

    uint64_t now = clock_monotonic_ns();
    for (size_t i = 0; i < count; i++) {
        struct tags tags = { 0 };
        tags_set_all(&tags, reading->tags);
        tags_set(&tags, "kind", totals_wait_name(waits[i].kind));
        struct series *series =
            series_of(&reading->store->metrics, M_cuda_sync_in_progress_nanoseconds, &tags);
        if (series)
            series_set_number(series, MAX(series->number, now - MIN(now, waits[i].since_ns)));
        tags_clear(&tags);
    }
}

void detail_publish(struct detail *detail, const struct detail_reading *reading)
{
    for (uint32_t i = 0; i < LEDGER_DEVICES; i++)
        publish_device(detail, reading, i);
    publish_waits(detail, reading);
}

void detail_clear(struct detail *detail)
{
    for (size_t i = 0; i < LEDGER_DEVICES; i++) {
        if (!detail->devices[i])
            continue;
        busy_clear(&detail->devices[i]->busy);
        tags_clear(&detail->devices[i]->tags);
        free(detail->devices[i]);
    }
    host_detail_clear(&detail->host);
    step_log_clear(&detail->steps.log);
    batches_clear(&detail->batches);
    *detail = (struct detail){ 0 };
}
