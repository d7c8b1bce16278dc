#include "base/install.h"
#include "base/log.h"
#include "base/text.h"
#include "base/title.h"
#include "cli/commands.h"
#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALIAS_PREFIX "graphsignal-"

static const struct command {
    const char *name;
    int (*run)(char **words);
    const char *summary;
} commands[] = {
    { "run", command_run, "Profile a command (also: graphsignal-run)" },
    { "report", command_report, "Show where the GPU's time goes, and what is wrong" },
    { "top", command_top, "Watch a live run (also: graphsignal-top)" },
    { "diff", command_diff, "Compare two runs" },
    { "record", command_record, "Save what a live run does for a while" },
    { "trace", command_trace, "Save a live run's last seconds as a timeline" },
    { "mode", command_mode, "Change how a live run traces CUDA graphs" },
    { "pause", command_pause, "Stop tracing in a live run" },
    { "resume", command_resume, "Start tracing again" },
    { "doctor", command_doctor, "Check whether profiling will work here" },
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static void print_usage(FILE *stream)
{
    fputs("Usage: graphsignal COMMAND [options]\n\nAn always-on CUDA profiler.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`graphsignal COMMAND --help` lists a command's options.\n"
          "`graphsignal --include-dir` prints the folder of the probe headers.\n",
          stream);
}

static int print_include_dir(void)
{
    char path[PATH_MAX];
    int err = install_find("include", path);
    if (err)
        log_message("cannot read %s: %s", path, strerror(-err));
    else
        puts(path);
    return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int refuse_command(const char *word)
{
    struct suggestion suggestion = { .typed = word };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        suggestion_consider(&suggestion, commands[i].name);
    if (suggestion.best)
        log_message("unknown command '%s'; did you mean '%s'?", word, suggestion.best);
    else
        log_message("unknown command '%s'; `graphsignal --help` lists them", word);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_USAGE;
    title_prepare(argc, argv);
    log_read_environment();

    const char *program = basename(argv[0]);
    const struct command *command = NULL;
    if (string_starts_with(program, ALIAS_PREFIX) &&
        (command = find_command(program + strlen(ALIAS_PREFIX)))) {
        log_set_program(program);
        return command->run(argv + 1);
    }
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (option_is_help(argv[1])) {
        print_usage(stdout);
        return 0;
    }
    if (option_is_version(argv[1])) {
        print_version();
        return 0;
    }
    if (strcmp(argv[1], "--include-dir") == 0)
        return print_include_dir();
    if (!(command = find_command(argv[1])))
        return refuse_command(argv[1]);
    static char name[32];
    snprintf(name, sizeof(name), "graphsignal %s", command->name);
    log_set_program(name);
    return command->run(argv + 2);
}
