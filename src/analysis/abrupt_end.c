#include "analysis/abrupt_end.h"

#include "analysis/failure.h"
#include "base/clock.h"
#include "base/macros.h"
#include "engines/table.h"
#include "store/ending.h"
#include "store/family.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define SHUTDOWN_NS (30 * NS_PER_S)
#define NEVER UINT64_MAX

const struct error *abrupt_end_notice(const struct store *store)
{
    for (size_t i = 0; i < store->errors.count; i++) {
        const struct error *error = store->errors.items[i];
        if (!error->is_printed && strstr(error->message, FIRST_DEATH))
            return error;
    }
    return NULL;
}

/* A server whose engine has died also exits with 0, and only its output tells. */
static bool output_was_read(const struct store *store)
{
    if (!store->output.pairs.count)
        return family_of(&store->metrics, M_workload_errors).sum >= 0;
    return tags_has(&store->output, "stdout", OUTPUT_READ) &&
           tags_has(&store->output, "stderr", OUTPUT_READ);
}

static uint64_t time_in(const struct tags *tags, const char *key)
{
    const char *digits = tags_get(tags, key);
    return digits ? strtoull(digits, NULL, 10) : NEVER;
}

static uint64_t when_told_to_stop(const struct store *store)
{
    uint64_t asked_ns = NEVER;
    for (size_t i = 0; asked_ns == NEVER && i < store->resources.count; i++)
        asked_ns = time_in(&((struct resource *)store->resources.items[i])->attributes, STOP_ASKED);
    return asked_ns;
}

static bool was_told_to_stop(const struct store *store, uint64_t before_ns)
{
    uint64_t asked_ns = when_told_to_stop(store);
    return asked_ns != NEVER && asked_ns <= before_ns;
}

static bool had_oom_kill(const struct store *store)
{
    return family_of(&store->metrics, M_cgroup_oom_kills).sum > 0;
}

/* An error that is printed again has the later time, so the engine must not have gone before. */
static bool comes_of_stop(const struct store *store, const struct error *error, uint64_t stop_ns)
{
    const struct error *notice = abrupt_end_notice(store);
    return stop_ns <= error->log_ns && error->log_ns - stop_ns <= SHUTDOWN_NS &&
           !(notice && notice->log_ns < stop_ns);
}

bool error_is_echo_of_stop(const struct store *store, const struct error *error)
{
    /* SGLang's workers get the signal too if it goes to the whole group. */
    const char *const *echoes =
        WORDS("*EngineDeadError", "*with exit code -2.", "*with exit code -15.");
    return error->is_printed && pattern_match_any(echoes, error->gist, NULL) &&
           !had_oom_kill(store) &&
           (comes_of_stop(store, error, when_told_to_stop(store)) ||
            comes_of_stop(store, error, time_in(&store->output, STOP_LOGGED)));
}

static const struct engine_kind *engine_kind_of(const struct store *store)
{
    for (size_t i = 0; i < store->resources.count; i++) {
        const char *name =
            tags_get(&((struct resource *)store->resources.items[i])->tags, "engine.name");
        if (name)
            return engine_kind_named(name);
    }
    struct engine engine;
    engine_read(&engine, store);
    return engine.kind;
}

bool killed_itself_to_stop(const struct store *store)
{
    const struct outcome *outcome = &store->outcome;
    const struct error *notice = abrupt_end_notice(store);
    int signal = outcome->code - (outcome->kind == OUTCOME_EXITED ? SHELL_SIGNAL_BASE : 0);
    if (signal != SIGKILL || !was_told_to_stop(store, notice ? notice->log_ns : UINT64_MAX) ||
        had_oom_kill(store))
        return false;
    const struct engine_kind *kind = engine_kind_of(store);
    return kind && kind->stops_by_sigkill;
}

bool abrupt_end_is_routine(const struct summary *summary)
{
    const struct store *store = summary->store;
    const struct error *notice = abrupt_end_notice(store);
    if (notice && killed_itself_to_stop(store))
        return failure_find(store).kind == FAILURE_NONE;
    return notice && summary->engine.name && !(summary->engine.running.latest > 0) &&
           store->outcome.kind != OUTCOME_UNFINISHED &&
           notice->log_ns + SHUTDOWN_NS >= store_end_ns(store) &&
           (was_told_to_stop(store, notice->log_ns) || output_was_read(store)) &&
           failure_find(store).kind == FAILURE_NONE;
}

int errors_worth_telling(const struct summary *summary, struct list *errors)
{
    const struct list *all = &summary->store->errors;
    const void *routine = abrupt_end_is_routine(summary) ? abrupt_end_notice(summary->store) : NULL;
    bool killed_itself = killed_itself_to_stop(summary->store);
    int err = 0;
    for (size_t i = 0; !err && i < all->count; i++) {
        const struct error *error = all->items[i];
        bool is_of_stop = (killed_itself && tags_has(&error->tags, "stream", "exit")) ||
                          error_is_echo_of_stop(summary->store, error);
        if (error != routine && (!is_of_stop || failure_find(summary->store).kind != FAILURE_NONE))
            err = list_add(errors, all->items[i]);
    }
    return err;
}
