#include "analysis/failure.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "store/family.h"

#include <signal.h>
#include <string.h>

#define GIST_SHOWN 300
#define SHELL_SIGNAL_BASE 128

static bool is_printed(const struct store *store, const struct error *error)
{
    return (tags_has(&error->tags, "stream", "stdout") ||
            tags_has(&error->tags, "stream", "stderr")) &&
           error->log_ns >= store->start_ns;
}

static enum failure_kind kind_of(const struct error *error)
{
    return tags_has(&error->tags, TAG_CLASS, "gpu_oom")      ? FAILURE_GPU_MEMORY
           : tags_has(&error->tags, TAG_CLASS, "cuda_error") ? FAILURE_CUDA
           : tags_has(&error->tags, TAG_CLASS, "nccl")       ? FAILURE_NCCL
                                                             : FAILURE_OTHER;
}

/* Of the burst that reaches up to this time. The list is not in the order of time. */
static uint64_t burst_start(const struct store *store, uint64_t start_ns)
{
    for (uint64_t before = 0; before != start_ns;) {
        before = start_ns;
        for (size_t i = 0; i < store->errors.count; i++) {
            const struct error *error = store->errors.items[i];
            if (is_printed(store, error) && error->log_ns + ERROR_BURST_GAP_NS >= start_ns)
                start_ns = MIN(start_ns, error->log_ns);
        }
    }
    return start_ns;
}

/* Programs log lines at the error level and go on, so one with a traceback or a class counts more.
 */
static const struct error *find_cause(const struct store *store, uint64_t until_ns)
{
    const struct error *first = NULL, *first_grave = NULL;
    uint64_t start_ns = burst_start(store, until_ns);
    for (size_t i = 0; i < store->errors.count; i++) {
        const struct error *error = store->errors.items[i];
        if (!is_printed(store, error) || error->log_ns < start_ns)
            continue;
        bool is_grave = error->exception || kind_of(error) != FAILURE_OTHER;
        const struct error **best = is_grave ? &first_grave : &first;
        if (!*best || error->log_ns < (*best)->log_ns)
            *best = error;
    }
    return first_grave ? first_grave : first;
}

static uint64_t last_printed_ns(const struct store *store)
{
    uint64_t last_ns = 0;
    for (size_t i = 0; i < store->errors.count; i++)
        if (is_printed(store, store->errors.items[i]))
            last_ns = MAX(last_ns, ((struct error *)store->errors.items[i])->log_ns);
    return last_ns;
}

/* Being told to stop is no failure. */
static bool has_failed(const struct outcome *outcome)
{
    int signal = outcome->code - (outcome->kind == OUTCOME_EXITED ? SHELL_SIGNAL_BASE : 0);
    return outcome->kind != OUTCOME_UNFINISHED && outcome->code && signal != SIGINT &&
           signal != SIGTERM && signal != SIGHUP;
}

static double oom_kills(const struct store *store)
{
    return family_of(&store->metrics, M_cgroup_oom_kills).sum;
}

struct failure failure_find(const struct store *store)
{
    bool failed = has_failed(&store->outcome);
    if (failed && oom_kills(store) > 0)
        return (struct failure){ FAILURE_HOST_MEMORY, NULL };
    /* After an error of the GPU a run may hang for long, but any other that old is not the cause.
     */
    const struct error *cause = find_cause(store, last_printed_ns(store));
    if (cause && kind_of(cause) != FAILURE_OTHER)
        return (struct failure){ kind_of(cause), cause };
    if (failed)
        return (struct failure){ FAILURE_OTHER, find_cause(store, store_end_ns(store)) };
    return (struct failure){ FAILURE_NONE, NULL };
}

const char *error_gist(const struct error *error)
{
    const char *last = error->exception ? strrchr(error->exception, '\n') : NULL;
    if (!last)
        return error->message;
    const char *text = last + 1 + strspn(last + 1, " \t");
    return text == last + 1 || string_starts_with(text, "what():") ? text : error->message;
}

void failure_describe(const struct failure *failure, const struct store *store, struct text *out)
{
    const struct outcome *outcome = &store->outcome;
    if (has_failed(outcome))
        text_printf(out,
                    outcome->kind == OUTCOME_EXITED ? "It exited with status %d. "
                                                    : "It was killed by signal %d. ",
                    outcome->code);
    if (failure->kind == FAILURE_HOST_MEMORY) {
        text_printf(out, "The kernel killed %.0f of its cgroup's processes for lack of memory.",
                    oom_kills(store));
    } else if (failure->cause) {
        const char *rank = tags_get(&failure->cause->tags, "process.rank");
        const char *gist = error_gist(failure->cause);
        size_t shown = utf8_prefix_size(gist, GIST_SHOWN);
        text_printf(out, "The first of its last errors%s%s: %.*s%s", rank ? ", from rank " : "",
                    rank ? rank : "", (int)shown, gist, gist[shown] ? "…" : "");
    } else {
        text_add(out, "No error was seen in its last minute of output.");
    }
}
