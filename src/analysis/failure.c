#include "analysis/failure.h"

#include "analysis/abrupt_end.h"
#include "base/clock.h"
#include "store/ending.h"
#include "store/family.h"

#include <stdlib.h>
#include <string.h>

/* An error that close to the exit may have been overtaken by output that sat in a buffer. */
#define SUSPECT_NS (5 * NS_PER_S)

/* The errors that may belong to the failure, in the order of time. */
struct suspects {
    const struct error *items[ERRORS_KEPT];
    size_t count;
};

static bool is_of_run(const struct store *store, const struct error *error)
{
    return error->is_printed && error->log_ns >= store->start_ns &&
           error->meaning.role != ROLE_HARMLESS;
}

/* The list is not in the order of time. */
static void gather(const struct store *store, bool survived, struct suspects *out)
{
    out->count = 0;
    for (size_t i = 0; i < store->errors.count && out->count < ERRORS_KEPT; i++) {
        const struct error *error = store->errors.items[i];
        if (!is_of_run(store, error) || error->survived != survived)
            continue;
        size_t at = out->count++;
        for (; at && out->items[at - 1]->log_ns > error->log_ns; at--)
            out->items[at] = out->items[at - 1];
        out->items[at] = error;
    }
}

/* Python prints a traceback without a message when nothing catches the exception. */
static bool looks_uncaught(const struct error *error)
{
    return error->meaning.role == ROLE_GRAVE && strcmp(error->message, TRACEBACK_HEADER) == 0;
}

static bool is_of_collective(const struct error *error)
{
    return error->meaning.kind == CLASS_NCCL || error->meaning.role == ROLE_VICTIM;
}

/*
 * Keeps the burst that reaches up to the end. A job can hang for long after an error, though, so
 * a burst with no cause of its own gets the one before it, if that had a grave error. A run saved
 * without `output` does not say which errors were survived, and only its last burst counts.
 */
static void keep_last_failure(const struct store *store, struct suspects *all)
{
    bool knows_survival = store->output.pairs.count, has_cause = false;
    uint64_t later_ns = store_end_ns(store);
    size_t first = all->count, kept = all->count;
    for (bool is_last_burst = true; first; first--) {
        const struct error *error = all->items[first - 1];
        if (error->log_ns + ERROR_BURST_GAP_NS < later_ns) {
            if (has_cause || (first < all->count && !knows_survival))
                break;
            is_last_burst = false;
        }
        later_ns = error->log_ns;
        bool lasts = error->meaning.kind != CLASS_OTHER || error->meaning.traits & TRAIT_FATAL ||
                     (knows_survival && kept < all->count && looks_uncaught(error));
        if (is_last_burst || lasts) {
            all->items[--kept] = error;
            has_cause |= error->meaning.role >= ROLE_DEATH && !is_of_collective(error);
        }
    }
    all->count -= kept;
    memmove(all->items, all->items + kept, all->count * sizeof(*all->items));
}

static long number_tag(const struct error *error, const char *key)
{
    const char *value = tags_get(&error->tags, key);
    return value ? strtol(value, NULL, 10) : -1;
}

struct captures error_ranks(const struct error *error)
{
    const struct captures *subject = &error->meaning.subject;
    if (subject->rank >= 0 || subject->local_rank >= 0)
        return *subject;
    return (struct captures){ number_tag(error, "process.rank"),
                              number_tag(error, "process.local_rank"), -1 };
}

static bool is_same_process(struct captures left, struct captures right)
{
    if (left.rank >= 0 && right.rank >= 0)
        return left.rank == right.rank;
    return left.local_rank >= 0 && left.local_rank == right.local_rank;
}

/* Later reports are of processes that the launcher took down, or say more of the same one. */
static void read_reports(const struct suspects *errors, struct failure *failure)
{
    const struct error *first = NULL;
    for (size_t i = 0; i < errors->count; i++) {
        const struct error *error = errors->items[i];
        struct captures told = error->meaning.subject;
        if (!(error->meaning.traits & TRAIT_REPORT))
            continue;
        if (!first || (failure->subject.rank < 0 && is_same_process(failure->subject, told)))
            failure->subject = told;
        first = first ? first : error;
    }
    if (first && first->meaning.role == ROLE_DEATH)
        failure->report = first;
}

static bool is_of_memory(const struct error *error)
{
    return error->meaning.kind <= CLASS_GPU_OOM;
}

/* Whether an error explains the failure better than one that came before it. */
static bool is_better(const struct error *later, const struct error *earlier,
                      struct captures subject)
{
    if (later->meaning.role != earlier->meaning.role)
        return later->meaning.role > earlier->meaning.role;
    if (is_of_collective(later))
        return false;
    struct captures ranks = error_ranks(later), earlier_ranks = error_ranks(earlier);
    if (ranks.rank ==
        earlier_ranks.rank) /* Libraries report a lack of memory in roundabout ways. */
        return is_of_memory(later) && earlier->meaning.kind >= CLASS_NCCL;
    return is_same_process(ranks, subject) &&
           (earlier_ranks.rank >= 0 || is_of_collective(earlier));
}

static const struct error *choose_cause(const struct suspects *errors,
                                        const struct failure *failure)
{
    const struct error *best = NULL;
    bool was_reported = false;
    for (size_t i = 0; i < errors->count; i++) {
        const struct error *error = errors->items[i];
        bool is_report = error->meaning.traits & TRAIT_REPORT && error->meaning.role <= ROLE_DEATH;
        if (!(is_report && was_reported) && (!best || is_better(error, best, failure->subject)))
            best = error;
        was_reported |= is_report;
    }
    /* The others' collectives fail when a rank is killed. */
    if (best && failure->report && best->meaning.kind == CLASS_NCCL &&
        !is_same_process(error_ranks(best), failure->subject))
        return failure->report;
    return best;
}

/* A bare name such as `TimeoutError` is often raised again with a message. */
static bool repeats(const struct error *later, const struct error *cause)
{
    return strchr(cause->gist, ' ') ? strstr(later->gist, cause->gist) != NULL
                                    : strcmp(later->gist, cause->gist) == 0;
}

static const struct error *find_sequel(const struct suspects *errors, const struct error *cause)
{
    for (size_t i = errors->count; i-- > 0 && errors->items[i] != cause;) {
        const struct error *error = errors->items[i];
        bool is_exception = error->exception || line_names_exception(error->message);
        if (is_exception && error->meaning.role == ROLE_GRAVE &&
            (error_ranks(cause).rank < 0 || error_ranks(error).rank == error_ranks(cause).rank))
            return repeats(error, cause) ? NULL : error;
    }
    return NULL;
}

/* A failed call of NCCL returns only a general code. The reason is in the warning before it. */
static void prefer_nccl_warning(const struct suspects *errors, struct failure *failure)
{
    const struct error *cause = failure->cause;
    if (failure->kind != FAILURE_NCCL || cause->meaning.traits & TRAIT_FATAL ||
        strstr(cause->gist, "Last error"))
        return;
    for (size_t i = 0; i < errors->count; i++) {
        const struct error *error = errors->items[i];
        if (error->meaning.role == ROLE_LOGGED && error->meaning.kind == CLASS_NCCL) {
            failure->cause = error;
            failure->sequel = cause;
            return;
        }
    }
}

/* A kernel's failed assertion can come out after the call that it made fail, on the same rank. */
static void prefer_kernel_assertion(const struct suspects *errors, struct failure *failure)
{
    const struct error *cause = failure->cause;
    if (failure->kind != FAILURE_CUDA || cause->meaning.traits & TRAIT_REPEATS)
        return;
    for (size_t i = 0; i < errors->count; i++) {
        const struct error *error = errors->items[i];
        long rank = error_ranks(error).rank;
        if (error->meaning.traits & TRAIT_REPEATS &&
            (rank < 0 || rank == error_ranks(cause).rank)) {
            failure->cause = error;
            failure->sequel = cause;
            return;
        }
    }
}

/* As when a compiler's error is followed by "Error building extension". */
static void prefer_logged_reason(const struct suspects *errors, struct failure *failure)
{
    const struct error *vague = failure->cause;
    if (!vague || !(vague->meaning.traits & TRAIT_VAGUE) || failure->kind != FAILURE_OTHER)
        return;
    for (size_t i = 0; i < errors->count && errors->items[i] != vague; i++) {
        if (errors->items[i]->meaning.role == ROLE_LOGGED) {
            failure->cause = errors->items[i];
            failure->sequel = vague;
        }
    }
}

static const char *find_last_words(const struct suspects *errors, const struct error *cause)
{
    const char *words = NULL;
    for (size_t i = 0; cause && cause->meaning.role == ROLE_ECHO && !words && i < errors->count;
         i++)
        words = tags_get(&errors->items[i]->tags, TAG_PRECEDED_BY);
    return words;
}

/* The last grave error that the run seemed to survive, if it is no older than this. */
static const struct error *last_survived(const struct store *store, uint64_t since_ns)
{
    struct suspects survived;
    gather(store, true, &survived);
    for (size_t i = survived.count; i-- > 0 && survived.items[i]->log_ns >= since_ns;)
        if (survived.items[i]->meaning.role == ROLE_GRAVE)
            return survived.items[i];
    return NULL;
}

static uint64_t time_before(uint64_t ns, uint64_t span_ns)
{
    return ns - MIN(ns, span_ns);
}

static bool engine_is_dead(const struct store *store, const struct suspects *errors)
{
    for (size_t i = 0; i < errors->count; i++)
        if (errors->items[i]->meaning.traits & TRAIT_ENDS_ENGINE &&
            !error_is_echo_of_stop(store, errors->items[i]))
            return true;
    return false;
}

/* Unless a process failed in its own words well after the kernel's first kill. */
static bool was_killed_for_memory(const struct store *store, const struct error *cause)
{
    double kills = family_of(&store->metrics, M_cgroup_oom_kills).sum;
    if (kills != 1 || !cause || cause->meaning.role != ROLE_GRAVE || is_of_collective(cause))
        return kills > 0;
    for (size_t i = 0; i < store->errors.count; i++) {
        const struct error *error = store->errors.items[i];
        if (!error->is_printed && strstr(error->message, "host memory ran out"))
            return error->log_ns + ERROR_BURST_GAP_NS >= cause->log_ns;
    }
    return true;
}

static enum failure_kind kind_of(const struct error *cause)
{
    static const enum failure_kind kinds[CLASS_COUNT] = {
        [CLASS_HOST_OOM] = FAILURE_HOST_MEMORY, [CLASS_GPU_OOM] = FAILURE_GPU_MEMORY,
        [CLASS_CUDA_ERROR] = FAILURE_CUDA,      [CLASS_NCCL] = FAILURE_NCCL,
        [CLASS_OTHER] = FAILURE_OTHER,
    };
    return cause && cause->meaning.role != ROLE_LOGGED ? kinds[cause->meaning.kind] : FAILURE_OTHER;
}

struct failure failure_find(const struct store *store)
{
    struct failure failure = { .subject = NO_CAPTURES };
    struct suspects errors;
    gather(store, false, &errors);
    keep_last_failure(store, &errors);
    read_reports(&errors, &failure);
    failure.cause = choose_cause(&errors, &failure);

    /* The other ranks may print a step more before they miss one that has raised an exception. */
    if (failure.cause && failure.cause->meaning.role <= ROLE_VICTIM) {
        const struct error *error =
            last_survived(store, time_before(failure.cause->log_ns, ERROR_BURST_GAP_NS));
        failure.cause = error && looks_uncaught(error) ? error : failure.cause;
    }
    if (failure.cause)
        failure.sequel = find_sequel(&errors, failure.cause);
    else if (store->outcome.kind == OUTCOME_EXITED && store->outcome.code < SHELL_SIGNAL_BASE)
        failure.suspect = last_survived(store, time_before(store_end_ns(store), SUSPECT_NS));

    bool has_failed = (outcome_is_failure(&store->outcome) && !killed_itself_to_stop(store)) ||
                      engine_is_dead(store, &errors);
    bool has_succeeded = store->outcome.kind == OUTCOME_EXITED && !store->outcome.code;
    failure.kind = kind_of(failure.cause);
    if (has_failed && was_killed_for_memory(store, failure.cause))
        return (struct failure){ .kind = FAILURE_HOST_MEMORY,
                                 .subject = failure.subject,
                                 .report = failure.report };
    /* A run that goes on, or was stopped, may hang after an error of memory or the GPU. */
    if (!has_failed && (has_succeeded || failure.kind == FAILURE_OTHER ||
                        (failure.cause && failure.cause->meaning.role < ROLE_GRAVE)))
        return (struct failure){ .kind = FAILURE_NONE };
    prefer_nccl_warning(&errors, &failure);
    prefer_kernel_assertion(&errors, &failure);
    prefer_logged_reason(&errors, &failure);
    failure.last_words = find_last_words(&errors, failure.cause);
    return failure;
}

const char *error_gist(const struct error *error)
{
    return error->gist;
}
