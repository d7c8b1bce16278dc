#include "sources/engine/scraper.h"

#include "base/clock.h"
#include "sources/engine/discovery.h"
#include "sources/engine/importer.h"
#include "sources/engine/load.h"
#include "sources/engine/parser.h"
#include "sources/engine/request.h"

#include <event2/event.h>
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#define PERIOD_NS NS_PER_S
#define ABSENT_PERIOD_MAX_NS (4 * NS_PER_S)
#define FAILING_PERIOD_MAX_NS (60 * NS_PER_S)
/* A large answer is asked for less often, so that reading it takes at most 2% of a core. */
#define REST_PER_WORK 50
#define GAUGE_LIFE_NS (10 * NS_PER_S)
/* Loading a large model takes minutes. */
#define ABSENCE_NOTICE_NS (600 * NS_PER_S)
#define NOTICE "the engine's metrics "

struct scraper {
    const struct run *run;
    const struct engine_target *target;
    struct store *store;
    struct event *timer;
    struct fetch *fetch;
    struct importer importer;
    struct address address;
    bool is_located;   /* A process of the run listens at that address. */
    bool is_guess;     /* It is not yet known to be the engine's server. */
    uint16_t ports[3]; /* The target's, or the one that was discovered. */
    bool was_reached;
    bool is_edge; /* A recording has asked for the latest request. */
    uint64_t period_ns;
    uint64_t asked_ns; /* These three are Unix times. */
    uint64_t scraped_ns;
    uint64_t failed_ns;
    struct load_record load;
    struct text notice;
};

static void wait_for(struct scraper *scraper, uint64_t period_ns)
{
    struct timeval period = clock_timeval(scraper->period_ns = period_ns);
    evtimer_add(scraper->timer, &period);
}

static void back_off(struct scraper *scraper, uint64_t longest_ns)
{
    scraper->failed_ns = clock_unix_ns();
    wait_for(scraper, MIN(2 * scraper->period_ns, longest_ns));
}

/* There is one at a time, and it stays in its place among the errors. It takes the text over. */
static void set_notice(struct scraper *scraper, struct text *notice)
{
    if (strcmp(text_string(notice), text_string(&scraper->notice)) != 0) {
        errors_retract_own(&scraper->store->errors, NOTICE);
        if (notice->length)
            errors_add_own(&scraper->store->errors, LEVEL_WARNING, NULL, NOTICE "%s", notice->data);
    }
    text_clear(&scraper->notice);
    scraper->notice = *notice;
}

static const char *metrics_path(const struct engine_target *target)
{
    return target->kind ? target->kind->metrics_path : "/metrics";
}

static void begin_notice(const struct scraper *scraper, const char *state, struct text *notice)
{
    text_printf(notice, "are %s: %s%s on port %u ", state, scraper->target->path_prefix,
                metrics_path(scraper->target), scraper->address.port);
}

static void describe_failure(const struct scraper *scraper, const struct reply *reply,
                             struct text *notice)
{
    begin_notice(scraper, "missing", notice);
    if (!reply->status) {
        text_printf(notice, "%s.", engine_request_problem(reply->failure));
        return;
    }
    text_printf(notice, "answered with status %d.", reply->status);
    const struct engine_target *target = scraper->target;
    if (target->kind)
        text_printf(notice, " %s",
                    target->picks_recipe ? target->kind->recipe_hint : target->kind->hint);
}

static bool take_metrics(struct scraper *scraper, const struct reply *reply, struct text *notice)
{
    if (reply->body.length && reply->body.data[reply->body.length - 1] != '\n') {
        begin_notice(scraper, "missing", notice);
        text_add(notice, "sent text that was cut off, or is not in Prometheus's format.");
        return false;
    }
    struct series_set scraped = { 0 };
    uint64_t now = clock_unix_ns();
    size_t left_out = prometheus_parse(reply->body.data, reply->body.length, &scraped);
    left_out += importer_add(&scraper->importer, &scraped, &scraper->store->metrics);
    load_record_scrape(&scraper->load, &scraped, scraper->is_edge, scraper->store);
    bool taken = scraped.all.count || !left_out;
    series_clear(&scraped);
    if (taken)
        scraper->scraped_ns = now;
    if (left_out) {
        store_add(scraper->store, M_graphsignal_engine_skipped_samples, NULL, left_out);
        begin_notice(scraper, taken ? "incomplete" : "missing", notice);
        text_printf(notice,
                    "sent lines that are malformed, use a name of ours, or are past a limit such "
                    "as %d series.",
                    SCRAPED_SERIES_MAX);
    }
    return taken;
}

static void adopt_port(struct scraper *scraper)
{
    scraper->is_guess = false;
    scraper->ports[0] = scraper->address.port;
    scraper->ports[1] = 0;
}

static void locate(struct scraper *scraper)
{
    const struct engine_target *target = scraper->target;
    const struct list *resources = &scraper->store->resources;
    const uint16_t named[] = { target->metrics_port, 0 };
    scraper->is_located =
        listener_find(named[0] ? named : scraper->ports, resources, &scraper->address);
    if (scraper->is_located || named[0] || target->port_source == PORT_NAMED)
        return;
    enum discovery found = discover_engine(target->kind, resources, &scraper->address);
    scraper->is_located = found != DISCOVERED_NOTHING;
    scraper->is_guess = found == DISCOVERED_GUESS;
    if (found == DISCOVERED_NAMED)
        adopt_port(scraper);
}

static void on_reply(void *context, struct reply *reply)
{
    struct scraper *scraper = context;
    if (scraper->is_guess && reply->status != HTTP_OK) {
        scraper->is_located = scraper->is_guess = false;
        back_off(scraper, ABSENT_PERIOD_MAX_NS);
        return;
    }
    if (scraper->is_guess)
        adopt_port(scraper);
    bool is_absent = !reply->status && !scraper->is_located;
    scraper->was_reached |= !is_absent;
    /* An engine that is loading answers 503, and one that is ending drops its connections. */
    if (!reply->status && scraper->is_located)
        is_absent =
            !(scraper->is_located = listener_find((uint16_t[]){ scraper->address.port, 0 },
                                                  &scraper->store->resources, &scraper->address));
    bool is_stopping = !reply->status && scraper->run->ended->stop_asked_ns;
    if (is_absent || is_stopping || reply->status == HTTP_SERVUNAVAIL) {
        back_off(scraper, ABSENT_PERIOD_MAX_NS);
        return;
    }

    struct text notice = { 0 };
    uint64_t began = clock_monotonic_ns();
    if (reply->status == HTTP_OK && take_metrics(scraper, reply, &notice)) {
        uint64_t work_ns = clock_monotonic_ns() - began;
        wait_for(scraper, MAX(PERIOD_NS, work_ns * REST_PER_WORK));
    } else {
        back_off(scraper, FAILING_PERIOD_MAX_NS);
    }
    if (reply->status != HTTP_OK)
        describe_failure(scraper, reply, &notice);
    set_notice(scraper, &notice);
}

static void on_timer(evutil_socket_t unused, short events, void *context)
{
    (void)unused, (void)events;
    struct scraper *scraper = context;
    const struct engine_target *target = scraper->target;
    scraper->asked_ns = clock_unix_ns();
    scraper->is_edge = false;
    if (!scraper->is_located)
        locate(scraper);
    if (!scraper->is_located && !target->metrics_port) {
        back_off(scraper, ABSENT_PERIOD_MAX_NS);
        return;
    }
    if (!scraper->is_located) /* The user's word that it is the right one. */
        scraper->address = (struct address){ "127.0.0.1", target->metrics_port };
    engine_request_start(scraper->fetch, &scraper->address, target->path_prefix,
                         metrics_path(target), scraper->is_located ? target->key : NULL);
}

struct scraper *scraper_open(struct event_base *base, const struct run *run, struct store *store)
{
    struct scraper *scraper = calloc(1, sizeof(*scraper));
    if (!scraper)
        return NULL;
    const struct engine_target *target = run->settings->engine;
    scraper->run = run;
    scraper->target = target;
    scraper->store = store;
    memcpy(scraper->ports, target->ports, sizeof(scraper->ports));
    if (!(scraper->timer = evtimer_new(base, on_timer, scraper)) ||
        !(scraper->fetch = fetch_open(base, on_reply, scraper))) {
        scraper_close(scraper);
        return NULL;
    }
    wait_for(scraper, PERIOD_NS);
    return scraper;
}

const uint16_t *scraper_ports(const struct scraper *scraper)
{
    return scraper->ports;
}

void scraper_hurry(struct scraper *scraper)
{
    if (scraper->failed_ns > scraper->scraped_ns && evtimer_pending(scraper->timer, NULL))
        wait_for(scraper, PERIOD_NS / 2);
}

enum freshness scraper_refresh(struct scraper *scraper, uint64_t since_ns)
{
    if (!evtimer_pending(scraper->timer, NULL)) /* A request is under way. */
        return FRESHNESS_AWAITED;
    if (scraper->asked_ns >= since_ns)
        return scraper->scraped_ns && scraper->scraped_ns < since_ns ? FRESHNESS_STALE
                                                                     : FRESHNESS_FRESH;
    evtimer_del(scraper->timer);
    on_timer(-1, EV_TIMEOUT, scraper);
    scraper->is_edge = true;
    return FRESHNESS_AWAITED;
}

void scraper_review(struct scraper *scraper, bool run_has_ended)
{
    uint64_t now = clock_unix_ns();
    bool is_failing = scraper->failed_ns > scraper->scraped_ns;
    importer_expire(&scraper->importer, &scraper->store->metrics,
                    is_failing ? now - GAUGE_LIFE_NS : scraper->scraped_ns);
    if (scraper->was_reached || !is_failing ||
        (!run_has_ended && now - scraper->store->start_ns < ABSENCE_NOTICE_NS))
        return;
    const struct engine_target *target = scraper->target;
    struct text notice = { 0 };
    if (target->metrics_port)
        text_printf(&notice, "are missing: nothing answered on port %u.", target->metrics_port);
    else
        text_printf(&notice,
                    "are missing: no process of the run listened on port %u. If it serves "
                    "elsewhere, give --metrics-port.",
                    target->ports[0]);
    set_notice(scraper, &notice);
}

void scraper_close(struct scraper *scraper)
{
    if (!scraper)
        return;
    fetch_close(scraper->fetch);
    if (scraper->timer)
        event_free(scraper->timer);
    importer_clear(&scraper->importer);
    load_record_clear(&scraper->load);
    text_clear(&scraper->notice);
    free(scraper);
}
