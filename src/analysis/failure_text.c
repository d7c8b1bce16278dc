/* Puts a failure into words, claiming no more than was read. */
#include "analysis/failure.h"
#include "analysis/units.h"
#include "store/ending.h"
#include "store/family.h"

#include <signal.h>
#include <string.h>

#define GIST_SHOWN 400
#define LINES_QUOTED 3

static void add_signal(long number, struct text *out)
{
    static const char *const names[] = {
        [SIGILL] = "SIGILL",   [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV", [SIGPIPE] = "SIGPIPE",
    };
    text_printf(out, "signal %ld", number);
    if (number > 0 && (size_t)number < COUNT_OF(names) && names[number])
        text_printf(out, " (%s)", names[number]);
}

static void add_rank(const char *before, struct captures ranks, struct text *out)
{
    if (ranks.rank >= 0)
        text_printf(out, "%srank %ld", before, ranks.rank);
    else if (ranks.local_rank >= 0)
        text_printf(out, "%slocal rank %ld", before, ranks.local_rank);
}

void failure_end_sentence(struct text *out)
{
    if (out->length && !strchr(".…", out->data[out->length - 1]))
        text_add_char(out, '.');
}

static void start_sentence(const char *start, struct text *out)
{
    failure_end_sentence(out);
    text_add(text_next_sentence(out), start);
}

static void add_gist(const struct error *error, struct text *out)
{
    text_add(out, ": ");
    text_add_shortened(out, error->gist, GIST_SHOWN);
}

static void add_outcome(const struct outcome *outcome, struct text *out)
{
    if (!outcome_is_failure(outcome))
        return;
    if (outcome->kind == OUTCOME_EXITED) {
        text_printf(out, "It exited with status %d.", outcome->code);
    } else {
        text_add(out, "It was killed by ");
        add_signal(outcome->code, out);
        text_add_char(out, '.');
    }
}

static void add_report(const struct failure *failure, struct text *out)
{
    start_sentence("The first process reported dead", out);
    add_rank(", ", failure->subject, out);
    text_add(out,
             failure->subject.rank < 0 && failure->subject.local_rank < 0 ? " got " : ", got ");
    add_signal(failure->report->meaning.subject.signal, out);
    text_add_char(out, '.');
}

static void add_cause(const struct failure *failure, const struct store *store, struct text *out)
{
    const struct error *cause = failure->cause;
    uint64_t end_ns = store_end_ns(store);
    if (cause == failure->report) {
        start_sentence("The report was", out);
    } else {
        start_sentence("The likeliest cause among its errors", out);
        add_rank(", from ", error_ranks(cause), out);
    }
    if (end_ns > cause->log_ns + ERROR_BURST_GAP_NS)
        text_printf(out, ", %s %s", as_time((double)(end_ns - cause->log_ns)).text,
                    store->outcome.kind == OUTCOME_UNFINISHED ? "ago" : "before the end");
    add_gist(cause, out);
    if (failure->sequel) {
        start_sentence(failure->sequel->log_ns > cause->log_ns ? "Then came" : "With it came", out);
        if (error_ranks(cause).rank < 0)
            add_rank(", from ", error_ranks(failure->sequel), out);
        add_gist(failure->sequel, out);
    }
}

/* Returns whether there was any. */
static bool add_unread(const struct store *store, struct text *out)
{
    size_t length = out->length;
    bool lacks_stdout = tags_has(&store->output, "stdout", OUTPUT_UNREADABLE);
    bool lacks_stderr = tags_has(&store->output, "stderr", OUTPUT_UNREADABLE);
    double skipped = family_of(&store->metrics, M_graphsignal_console_skipped_bytes).sum;
    if (tags_has(&store->output, "stdout", OUTPUT_OFF)) {
        start_sentence("Its output was not read, because of --no-console.", out);
    } else if (lacks_stdout || lacks_stderr) {
        start_sentence(!lacks_stdout  ? "Its stderr"
                       : lacks_stderr ? "Its output"
                                      : "Its stdout",
                       out);
        text_add(out, " was not read, for it went to a terminal or the like.");
    } else if (!store->output.pairs.count &&
               !(family_of(&store->metrics, M_workload_errors).sum >= 0)) {
        start_sentence("Its output was not read.", out);
    }
    if (skipped > 0) {
        start_sentence(as_bytes(skipped).text, out);
        text_add(out, " of its output came too fast, and was not read.");
    }
    return out->length > length;
}

static void quote_last_of(const char *lines, const char *lead, struct text *out)
{
    const char *first = lines + strlen(lines);
    for (int count = 0; first > lines && (first[-1] != '\n' || ++count < LINES_QUOTED);)
        first--;
    start_sentence(lead, out);
    for (; *first; first++) {
        if (*first == '\n')
            text_add(out, " ⏎ ");
        else
            text_add_char(out, *first);
    }
}

static void add_last_lines(const struct store *store, const struct failure *failure,
                           struct text *out)
{
    const struct error *cause = failure->cause;
    const char *of_stdout = tags_get(&store->output, "stdout" OUTPUT_LAST_LINES);
    const char *of_stderr = tags_get(&store->output, "stderr" OUTPUT_LAST_LINES);
    const char *lines = of_stderr ? of_stderr : of_stdout;
    const char *last = lines ? strrchr(lines, '\n') : NULL;
    bool is_said = cause && (cause->exception || failure->sequel ||
                             (lines && strstr(last ? last : lines, cause->gist)));
    if (failure->last_words)
        quote_last_of(failure->last_words, "Just before, it printed: ", out);
    else if (lines && !is_said)
        quote_last_of(lines, "Its last lines: ", out);
    /* A program may print its reason to stdout, and its launcher the rest to stderr. */
    if (of_stdout && of_stderr && (!cause || cause->meaning.role == ROLE_ECHO))
        quote_last_of(of_stdout, "Its last lines on stdout: ", out);
}

static void add_lack_of_cause(const struct failure *failure, const struct store *store,
                              struct text *out)
{
    if (failure->suspect) {
        start_sentence("It seemed to go on after its last error, which may not be the cause", out);
        add_gist(failure->suspect, out);
    }
    if (add_unread(store, out) || failure->suspect)
        return;
    /* A run saved without `output` does not say whether both streams were read. */
    start_sentence(store->output.pairs.count ? "Nothing in its output was recognised as the cause."
                                             : "None of the errors that were saved explains that.",
                   out);
}

void failure_describe(const struct failure *failure, const struct store *store, struct text *out)
{
    add_outcome(&store->outcome, out);
    if (failure->report)
        add_report(failure, out);
    if (!failure->cause && failure->kind == FAILURE_HOST_MEMORY) {
        start_sentence("", out);
        text_printf(out, "The kernel killed %.0f of its cgroup's processes for lack of memory.",
                    family_of(&store->metrics, M_cgroup_oom_kills).sum);
        return;
    }
    if (failure->cause) {
        add_cause(failure, store, out);
        if (failure->cause->meaning.role >= ROLE_DEATH)
            return;
        add_unread(store, out);
    } else {
        add_lack_of_cause(failure, store, out);
    }
    add_last_lines(store, failure, out);
}
