/* diff.c: `graphsignal diff`. */
#include "formats/diff.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/load.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_TOP 10

enum {
    JSON,
    BRIEF,
    NAME,
    TOP,
    FAIL_ABOVE,
    OPTION_COUNT
};

static const struct option options[OPTION_COUNT] = {
    [JSON] = { "--json", NULL, NULL, NULL, "Print JSON" },
    [BRIEF] = { "--brief", NULL, NULL, NULL, "Print only the main points, as JSON of under 4 KB" },
    [NAME] = { "--name", NULL, "GLOB", NULL,
               "Only kernels and graphs whose name or symbol matches" },
    [TOP] = { "--top", NULL, "N", NULL, "Rows to show, 0 for all; default 10, in JSON all" },
    [FAIL_ABOVE] = { "--fail-above", NULL, "PERCENT", NULL,
                     "Exit with 1 if it got slower by more, with 2 if it cannot tell" },
};

static const struct usage usage = {
    "[options] BEFORE AFTER",
    "Compares two runs by their time per step or per token. Each is a file, a URL or -.", options,
    OPTION_COUNT, false
};

static bool check_words(char **words, const struct option_value *values)
{
    if (!words[0] || !words[1] || words[2])
        log_message("give two runs: BEFORE AFTER");
    else if (strcmp(words[0], "-") == 0 && strcmp(words[1], "-") == 0)
        log_message("only one of the runs can come from stdin");
    else if (values[BRIEF].text && values[TOP].text)
        log_message("--brief shows as many rows as fit, so it takes no --top");
    else
        return true;
    return false;
}

/* A check that compared nothing must not pass. */
static int status_of(const struct comparison *comparison)
{
    if (isnan(comparison->rules.fail_above))
        return EXIT_SUCCESS;
    if (comparison_fails(comparison))
        return EXIT_FAILURE;
    if (!comparison_is_open(comparison))
        return EXIT_SUCCESS;
    if (!comparison->rules.glob && comparison->pace.unit != UNIT_CALLS) {
        log_message(
            "cannot tell whether it got slower: %s",
            comparison->pace.unit
                ? "the noise is too wide, as in short runs, or too much lies outside the steps"
                : comparison->pace.obstacle);
        return EXIT_USAGE;
    }
    bool sampled = comparison->runs[BEFORE].sampled || comparison->runs[AFTER].sampled;
    log_message("the runs have no kernel or graph in common%s for --fail-above to check",
                sampled ? " that was timed often enough" : "");
    return EXIT_USAGE;
}

static int compare(const struct store *stores, const struct comparison_rules *rules, size_t top,
                   const struct option_value *values)
{
    struct comparison comparison;
    struct text out = { .failed = comparison_make(&comparison, stores, rules) < 0 };
    if (!out.failed && values[BRIEF].text)
        diff_brief_json_write(&comparison, &out);
    else if (!out.failed && values[JSON].text)
        diff_json_write(&comparison, top, &out);
    else if (!out.failed)
        diff_text_write(&comparison, top, console_width(), &out);
    int status = console_write(&out) ? status_of(&comparison) : EXIT_USAGE;
    comparison_clear(&comparison);
    return status;
}

int command_diff(char **words)
{
    struct option_value values[OPTION_COUNT];
    enum options_result result = options_read(&usage, words, values);
    if (result != OPTIONS_READ)
        return result == OPTIONS_ANSWERED ? EXIT_SUCCESS : EXIT_USAGE;
    uint64_t top = values[JSON].text ? 0 : DEFAULT_TOP;
    struct comparison_rules rules = { values[NAME].text, NAN };
    if (!check_words(words, values) || !option_to_u64(&values[TOP], 0, INT_MAX, &top) ||
        !option_to_share(&values[FAIL_ABOVE], &rules.fail_above))
        return EXIT_USAGE;

    struct store stores[SIDES] = { 0 };
    int status = EXIT_USAGE;
    if (load_run(&stores[BEFORE], words[0], 0, NULL) && load_run(&stores[AFTER], words[1], 0, NULL))
        status = compare(stores, &rules, top, values);
    store_clear(&stores[BEFORE]);
    store_clear(&stores[AFTER]);
    return status;
}
