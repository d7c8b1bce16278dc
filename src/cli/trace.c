/* trace.c: `graphsignal trace`. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/endpoint.h"
#include "cli/output_path.h"

#include <stdlib.h>
#include <string.h>

#define MAX_TRACE_BYTES ((size_t)1 << 30)

enum {
    OUTPUT,
    LAST,
    PID,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [OUTPUT] = { "--output", "-o", "FILE", NULL, "Where to save it; - for stdout" },
    [LAST] = { "--last", NULL, "TIME", NULL, "How far to look back; default 5s" },
    [PID] = OPTION_PID,
};

static const struct usage usage = {
    "[--last TIME] -o FILE [URL]",
    "Saves what a live run has just done, as a timeline that ui.perfetto.dev opens.", options,
    OPTION_COUNT, false
};

static bool check_words(char **words, const struct option_value *values)
{
    if (words[0] && (words[1] || !endpoint_is_url(words[0])))
        log_message("unexpected argument '%s'", words[words[1] != NULL]);
    else if (words[0] && values[PID].text)
        log_message("give --pid or '%s', not both", words[0]);
    else if (!values[OUTPUT].text)
        log_message("say where to save the trace: -o FILE");
    else
        return true;
    return false;
}

static bool fetch(const char *url, pid_t pid, const char *last, struct text *trace)
{
    struct live_run run;
    struct endpoint endpoint;
    if (!url && !live_run_require(&run, pid))
        return false;
    if (!url)
        endpoint_from_run(&endpoint, &run);

    struct text query = { 0 }, problem = { 0 };
    bool fetched = false;
    if (last)
        text_printf(&query, "last=%s", last);
    if (!url || endpoint_from_url(&endpoint, url, &problem)) {
        endpoint.max_bytes = MAX_TRACE_BYTES;
        fetched = endpoint_get(&endpoint, "/trace", query.data, trace, &problem) == 200;
    }
    if (!fetched)
        log_message("cannot get the trace: %s", text_string(&problem));
    text_clear(&query);
    text_clear(&problem);
    return fetched;
}

int command_trace(char **words)
{
    struct option_value values[OPTION_COUNT];
    enum options_result result = options_read(&usage, words, values);
    if (result != OPTIONS_READ)
        return result == OPTIONS_ANSWERED ? EXIT_SUCCESS : EXIT_USAGE;
    uint64_t pid = 0, last_ns;
    if (!check_words(words, values) || !option_to_u64(&values[PID], 1, INT_MAX, &pid) ||
        !option_to_duration(&values[LAST], &last_ns))
        return EXIT_USAGE;
    char path[PATH_MAX];
    bool to_stdout = strcmp(values[OUTPUT].text, "-") == 0;
    if (!to_stdout && !output_path_resolve(values[OUTPUT].text, path))
        return EXIT_USAGE;

    struct text trace = { 0 };
    if (!fetch(words[0], (pid_t)pid, values[LAST].text, &trace))
        return EXIT_FAILURE;
    bool written = to_stdout ? console_write(&trace) : output_path_write(path, &trace);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
