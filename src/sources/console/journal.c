#include "sources/console/journal.h"

#include "store/ending.h"

#define PLAIN_PER_SECOND 50
#define GRAVE_PER_SECOND 500
/* A dying job is done talking by then. */
#define LATE_NS (30 * NS_PER_S)
/* The order of lines in two streams is only known this well, and a buffer is flushed at the exit.
 */
#define STREAM_SKEW_NS NS_PER_S

/* How many signs it takes to believe that a run has survived an error, and what each line adds. */
enum {
    NEEDED_LOGGED = 8,
    NEEDED_GRAVE = 12,
    NEEDED_FATAL = 36,
    WORTH_OWN_LINE = 1,
    WORTH_OTHERS_PROGRESS = 4,
    WORTH_OWN_PROGRESS = NEEDED_GRAVE,
};

static void count_error(struct store *store, enum error_class kind, unsigned count)
{
    store_add_tagged(store, M_workload_errors, NULL, TAG_CLASS, error_class_name(kind), count);
}

void journal_start(struct journal *journal)
{
    for (int kind = 0; kind < CLASS_COUNT; kind++)
        count_error(journal->store, kind, 0);
}

static unsigned signs_needed(const struct error *error)
{
    return error->meaning.traits & TRAIT_FATAL  ? NEEDED_FATAL
           : error->meaning.role == ROLE_LOGGED ? NEEDED_LOGGED
                                                : NEEDED_GRAVE;
}

static unsigned worth_of(enum sign sign, const struct error *error, bool is_own, bool is_late)
{
    bool is_fatal = error->meaning.traits & TRAIT_FATAL;
    switch (sign) {
    case SIGN_READY:
        return NEEDED_FATAL;
    case SIGN_PROGRESS:
        return is_own || is_late ? WORTH_OWN_PROGRESS : WORTH_OTHERS_PROGRESS;
    case SIGN_RECOVERY:
        return is_own && !error->wake.was_passed ? WORTH_OWN_PROGRESS : 0;
    default:
        if (is_late && !is_fatal)
            return WORTH_OWN_PROGRESS;
        /* Below an exception may come any amount of plain text. */
        return is_own && (sign == SIGN_LOGGED || error->meaning.role == ROLE_LOGGED)
                   ? WORTH_OWN_LINE
                   : 0;
    }
}

static void add_signs(struct error *error, unsigned worth)
{
    error->wake.signs += worth;
    if (error->wake.signs >= signs_needed(error))
        error_set_survived(error);
}

static void weigh_sign(struct journal *journal, const char *stream, uint64_t speaker,
                       enum sign sign, uint64_t now)
{
    const struct list *errors = &journal->store->errors;
    journal->may_have_standing = false;
    for (size_t i = 0; i < errors->count; i++) {
        struct error *error = errors->items[i];
        if (!error->is_printed || error->survived)
            continue;
        bool is_own = error->wake.speaker == speaker;
        if (now > error->log_ns + STREAM_SKEW_NS || tags_has(&error->tags, "stream", stream)) {
            add_signs(error, worth_of(sign, error, is_own, now > error->log_ns + LATE_NS));
            error->wake.was_passed |= is_own;
        }
        journal->may_have_standing |= !error->survived;
    }
}

/* Each of a server's processes may announce its stop, and a script may start another server. */
static void follow_stop(struct tags *output, const struct line *line, uint64_t unix_ns)
{
    bool is_stopping = tags_get(output, STOP_LOGGED);
    if (!is_stopping && line_announces_stop(line))
        tags_set_number(output, STOP_LOGGED, (long long)unix_ns);
    else if (is_stopping && line_sign(line) == SIGN_READY)
        tags_remove(output, STOP_LOGGED);
}

void journal_see_line(struct journal *journal, const char *stream, const struct line *line,
                      uint64_t unix_ns)
{
    follow_stop(&journal->store->output, line, unix_ns);
    enum sign sign = journal->may_have_standing ? line_sign(line) : SIGN_NONE;
    if (sign != SIGN_NONE)
        weigh_sign(journal, stream, line->speaker, sign, unix_ns);
}

/* Of a process that printed ordinary lines in between. A collective's error may still be its
 * effect. */
static bool supersedes(const struct error_meaning *later, const struct error_meaning *earlier)
{
    if (earlier->traits & TRAIT_FATAL || later->role < ROLE_VICTIM || later->traits & TRAIT_VAGUE)
        return false;
    return earlier->role <= ROLE_LOGGED ||
           (later->role == ROLE_GRAVE && later->kind != CLASS_NCCL) ||
           (later->role >= ROLE_DEATH && earlier->kind == CLASS_OTHER);
}

static void supersede(const struct list *errors, const struct error *newest)
{
    for (size_t i = 0; i < errors->count; i++) {
        struct error *error = errors->items[i];
        if (error->wake.was_passed && !error->survived && error->log_ns < newest->log_ns &&
            supersedes(&newest->meaning, &error->meaning))
            error_set_survived(error);
    }
}

/* A flood of log lines must not keep out the traceback that follows it. */
static bool has_room(struct journal *journal, const struct console_error *found,
                     enum error_class kind)
{
    if (journal->second < found->log_ns / NS_PER_S) {
        journal->second = found->log_ns / NS_PER_S;
        journal->plain_in_second = journal->grave_in_second = 0;
    }
    bool is_grave = found->exception.length || found->is_known || kind != CLASS_OTHER;
    if (is_grave ? journal->grave_in_second++ < GRAVE_PER_SECOND
                 : journal->plain_in_second++ < PLAIN_PER_SECOND)
        return true;
    errors_add_own(&journal->store->errors, LEVEL_WARNING, NULL,
                   "the command printed errors faster than they are listed; workload_errors "
                   "counts them all");
    return false;
}

void journal_add_error(struct journal *journal, const char *stream,
                       const struct console_error *found)
{
    struct error error = { .level = LEVEL_ERROR,
                           .message = found->message.data,
                           .exception = found->exception.data,
                           .log_ns = found->log_ns,
                           .wake.speaker = found->speaker };
    enum error_class kind = error_class_of_all(error.message, error.exception);
    count_error(journal->store, kind, 1);
    if (errors_fold(&journal->store->errors, &error) || !has_room(journal, found, kind))
        return;
    tags_set_number(&error.tags, TAG_PID, journal->workload);
    tags_set(&error.tags, "scope.name", "workload");
    tags_set(&error.tags, "stream", stream);
    tags_set(&error.tags, TAG_CLASS, error_class_name(kind));
    if (found->last_words.length)
        tags_set(&error.tags, TAG_PRECEDED_BY, found->last_words.data);
    if (found->ranks.rank >= 0)
        tags_set_number(&error.tags, "process.rank", found->ranks.rank);
    if (found->ranks.local_rank >= 0)
        tags_set_number(&error.tags, "process.local_rank", found->ranks.local_rank);
    struct error *added = errors_add_printed(&journal->store->errors, &error);
    tags_clear(&error.tags);
    if (!added)
        return;
    journal->may_have_standing = true;
    supersede(&journal->store->errors, added);
    for (enum sign sign = SIGN_PROGRESS; sign < SIGN_COUNT; sign++)
        add_signs(added, found->others_signs[sign] * worth_of(sign, added, false, false));
    /* As in "out of memory, retrying with half the batch". */
    if (!error.exception && line_sign(&(struct line){ .text = error.message }) == SIGN_RECOVERY)
        weigh_sign(journal, stream, found->speaker, SIGN_RECOVERY, found->log_ns);
}
