#include "cli/doctor/tracing.h"

#include "base/cupti_versions.h"
#include "base/install.h"
#include "cli/doctor/capture.h"
#include "cli/doctor/cuda_api.h"
#include "cli/doctor/program.h"
#include "cli/doctor/trial.h"
#include "cli/load.h"
#include "store/family.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN_FILE "/run.json"
#define NOT_TRACED "kernels are not traced"
#define LOOK_CLOSER "Run this again with GRAPHSIGNAL_DEBUG=1 to see how far it gets."
#define GET_COMPILER                                                                               \
    "Install the driver's libnvidia-ptxjitcompiler, and unset CUDA_DISABLE_PTX_JIT."
#define IMPORTED "imported "

/* A framework brings its own CUDA libraries, and PyTorch its own CUPTI. */
static char python_start[] = "import ctypes, importlib\n"
                             "for name in 'torch', 'jax', 'cupy':\n"
                             "    try:\n"
                             "        importlib.import_module(name)\n"
                             "        break\n"
                             "    except Exception:\n"
                             "        name = 'no framework'\n"
                             "ctypes.CDLL('" CUDA_LIBRARY "').cuInit(0)\n"
                             "print('\\n" IMPORTED "' + name)\n";

static bool load_saved(const struct examination *examination, struct store *run)
{
    char path[PATH_MAX + sizeof(RUN_FILE)];
    snprintf(path, sizeof(path), "%s" RUN_FILE, examination->folder);
    return load_run(run, path, 0, NULL);
}

static void keep_last_line(struct text *output, char line[DIAGNOSIS_SIZE])
{
    while (output->length && output->data[output->length - 1] == '\n')
        output->data[--output->length] = '\0';
    const char *newline = strrchr(text_string(output), '\n');
    string_copy(line, DIAGNOSIS_SIZE, newline ? newline + 1 : output->data);
}

/* Runs `command`, then the `more` words, under graphsignal-run. */
static void profile(struct examination *examination, char **command, const struct list *more)
{
    char self[PATH_MAX], path[PATH_MAX + sizeof(RUN_FILE)];
    install_program(self);
    snprintf(path, sizeof(path), "%s" RUN_FILE, examination->folder);
    unlink(path);
    char *launcher[] = {
        self, "run", "--listen-host=127.0.0.1", "--listen-port=0", "--no-gpm", "--no-console",
        "-o", path
    };
    struct list words = { 0 };
    int err = 0;
    for (size_t i = 0; i < COUNT_OF(launcher); i++)
        err |= list_add(&words, launcher[i]);
    if (is_light(examination))
        err |= list_add(&words, LIGHT_OPTION);
    err |= list_add(&words, "--");
    for (; *command; command++)
        err |= list_add(&words, *command);
    err |= list_add_all(&words, more);
    err |= list_add(&words, NULL);

    struct text output = { 0 };
    examination->trial_status = err ? -1 : capture_run((char **)words.items, &output);
    keep_last_line(&output, examination->trial_words);
    text_clear(&output);
    list_clear(&words);
}

static const struct tags *cupti_attributes(const struct store *run)
{
    for (size_t i = 0; i < run->resources.count; i++) {
        const struct resource *resource = run->resources.items[i];
        if (tags_get(&resource->attributes, "cupti.path") &&
            tags_get(&resource->attributes, "cupti.version"))
            return &resource->attributes;
    }
    return NULL;
}

/* Without the profiler's name and version, which lead its own messages. */
static const char *text_of(const struct error *error)
{
    const char *colon = strstr(error->message, ": ");
    return colon ? colon + strlen(": ") : error->message;
}

static void diagnose_bad_end(struct examination *examination)
{
    int status = examination->trial_status;
    if (status > 0 && WIFSIGNALED(status))
        diagnose(examination, VERDICT_FAILED, LOOK_CLOSER, "The trial died (%s)",
                 strsignal(WTERMSIG(status)));
    else if (strstr(examination->trial_words, ". "))
        diagnose_message(examination, VERDICT_FAILED, examination->trial_words);
    else
        diagnose(examination, VERDICT_FAILED, LOOK_CLOSER, "The trial failed: %s",
                 examination->trial_words);
}

/* Loads the latest run, and returns its CUPTI's attributes; or says why there is none to use. */
static const struct tags *require_cupti(struct examination *examination, struct store *run)
{
    const struct tags *cupti = load_saved(examination, run) ? cupti_attributes(run) : NULL;
    for (size_t i = 0; i < run->errors.count; i++) {
        const struct error *error = run->errors.items[i];
        if (string_starts_with(text_of(error), NOT_TRACED)) {
            diagnose_message(examination, VERDICT_FAILED, text_of(error));
            if (!strstr(error->message, LIGHT_OPTION))
                suggest(examination,
                        "Light mode needs no CUPTI: try `graphsignal doctor " LIGHT_OPTION "`.");
            return NULL;
        }
    }
    if (!cupti && examination->trial_status)
        diagnose_bad_end(examination);
    else if (!cupti)
        diagnose(examination, VERDICT_FAILED, LOOK_CLOSER,
                 "The driver did not load " LIBRARY_NAME ", or that could not reach the sidecar");
    return cupti;
}

/* Lets the interpreter choose, and makes the trial take the same file. */
static bool ask_python(struct examination *examination, char *python, struct text *how)
{
    profile(examination, (char *[]){ python, "-c", python_start, NULL }, &(struct list){ 0 });
    if (string_starts_with(examination->trial_words, IMPORTED))
        text_printf(how, "To find out, %s %s and started CUDA", python, examination->trial_words);
    else
        text_printf(how, "To find out, %s was asked to start CUDA", python);
    struct store run = { 0 };
    const struct tags *cupti = require_cupti(examination, &run);
    if (cupti)
        setenv(VARIABLE_CUPTI_PATH, tags_get(cupti, "cupti.path"), 1);
    store_clear(&run);
    return cupti != NULL;
}

static void take_libraries(const struct program *program, struct list *libraries, struct text *how)
{
    bool listed = program_list_cuda_libraries(program, libraries);
    text_printf(how, "It was searched for from the place of %s, ", program->path);
    if (libraries->count)
        text_add(how, "with the CUDA libraries that ldd lists for it");
    else if (listed)
        text_add(how, "which links no CUDA library; if it starts another program, name that one");
    else
        text_add(how, "whose libraries are unknown, because ldd is missing");
}

/* Makes the trial's search for CUPTI come out as the command's would. */
static bool imitate_command(struct examination *examination, struct list *libraries,
                            struct text *how)
{
    const char *name = examination->settings.command[0], *named = getenv(VARIABLE_CUPTI_PATH);
    struct program program;
    if (name && !program_find(&program, name)) {
        diagnose(examination, VERDICT_FAILED,
                 "Name an executable; for a Python script or module, put `python` first.",
                 "%s is not found or cannot be run", name);
        return false;
    }
    if (named && named[0]) {
        text_add(how, VARIABLE_CUPTI_PATH " names the file");
        return true;
    }
    if (!name) {
        text_add(how, "A workload may bring its own; `graphsignal doctor -- COMMAND` finds that");
        return true;
    }
    setenv(VARIABLE_TRIAL_PROGRAM, program.path, 1);
    if (program.python[0])
        return ask_python(examination, program.python, how);
    take_libraries(&program, libraries, how);
    return true;
}

static void describe_cupti(struct examination *examination, const struct tags *cupti)
{
    const char *path = tags_get(cupti, "cupti.path");
    uint64_t version = 0;
    string_to_u64(tags_get(cupti, "cupti.version"), UINT32_MAX, &version);
    if (version >= CUPTI_VERSION_13_0)
        diagnose(examination, VERDICT_OK, NULL, "%" PRIu64 ".%" PRIu64 " at %s", version / 10000,
                 version / 100 % 100, path);
    else
        diagnose(examination, VERDICT_OK, NULL, "12 (API version %" PRIu64 ") at %s", version,
                 path);
    if (cupti_version_leaks(version))
        diagnose(examination, VERDICT_WARNING,
                 "For long runs, set " VARIABLE_CUPTI_PATH
                 " to the libcupti.so.13 of nvidia-cuda-cupti 13.4 or later.",
                 "This version leaks %d bytes for each eager launch in a process that has "
                 "captured a graph",
                 LEAK_PER_LAUNCH);
}

/* The library's own notices are warnings with the process's tags. */
static void pass_on_notices(struct examination *examination, const struct store *run)
{
    for (size_t i = 0; i < run->errors.count; i++) {
        const struct error *error = run->errors.items[i];
        if (error->level == LEVEL_WARNING && tags_get(&error->tags, TAG_PID))
            diagnose_message(examination, VERDICT_WARNING, text_of(error));
    }
    /* Not every notice ends in advice. */
    if (examination->diagnosis.verdict == VERDICT_WARNING && !examination->diagnosis.fix[0])
        suggest(examination, LOOK_CLOSER);
}

static void run_trial(struct examination *examination, const struct list *libraries)
{
    char self[PATH_MAX];
    install_program(self);
    profile(examination, (char *[]){ self, "doctor", TRIAL_OPTION, "--", NULL }, libraries);
    struct store run = { 0 };
    const struct tags *cupti = require_cupti(examination, &run);
    if (cupti) {
        describe_cupti(examination, cupti);
        pass_on_notices(examination, &run);
    }
    store_clear(&run);
}

static bool prepare_trial(struct examination *examination)
{
    if (!examination->folder[0]) {
        diagnose(examination, VERDICT_FAILED, "Set TMPDIR to a folder that can be written.",
                 "The trial has nowhere to save its run");
        return false;
    }
    setenv("XDG_STATE_HOME", examination->folder, 1); /* The user's last run stays the last. */
    unsetenv(VARIABLE_PAUSED);
    return true;
}

void check_cupti(struct examination *examination)
{
    if (!prepare_trial(examination))
        return;
    struct list libraries = { 0 };
    struct text how = { 0 };
    if (imitate_command(examination, &libraries, &how))
        run_trial(examination, &libraries);
    if (how.length)
        diagnose(examination, VERDICT_OK, NULL, "%s", how.data);
    list_free_all(&libraries);
    text_clear(&how);
}

void check_hooks(struct examination *examination)
{
    if (!prepare_trial(examination))
        return;
    setenv("GRAPHSIGNAL_LIGHT_BUDGET", "10", 1); /* On a busy machine some samples are void. */
    char self[PATH_MAX];
    install_program(self);
    profile(examination, (char *[]){ self, "doctor", TRIAL_OPTION, LIGHT_OPTION, NULL },
            &(struct list){ 0 });
    struct store run = { 0 };
    if (load_saved(examination, &run) && family_of(&run.metrics, M_cuda_time_estimated).sum > 0)
        diagnose(examination, VERDICT_OK, NULL, "The trial's calls to CUDA went through them");
    else if (examination->trial_status)
        diagnose_bad_end(examination);
    else
        diagnose(examination, VERDICT_FAILED, LOOK_CLOSER,
                 "The trial ran without them, or they could not reach the sidecar");
    pass_on_notices(examination, &run);
    store_clear(&run);
}

static struct frame total_of(const struct store *run, enum metric metric)
{
    struct frame total = { 0 };
    for (size_t i = 0; i < run->metrics.all.count; i++) {
        const struct series *series = run->metrics.all.items[i];
        for (size_t j = 0; series_is(series, metric) && j < series->profile.frames.count; j++) {
            const struct frame *frame = series->profile.frames.items[j];
            total.samples += frame->samples;
            total.timed += frame->timed;
            total.value += frame->value;
        }
    }
    return total;
}

/* Sums up the trial's kernels or memsets; or says why it failed, and returns false. */
static bool find_work(struct examination *examination, struct frame *work, bool *launched)
{
    int status = examination->trial_status;
    *launched = status == W_EXITCODE(TRIAL_LAUNCHED, 0);
    if (!*launched && status != W_EXITCODE(TRIAL_ONLY_SET_MEMORY, 0)) {
        diagnose_bad_end(examination);
        return false;
    }
    struct store run = { 0 };
    load_saved(examination, &run);
    *work = total_of(&run, *launched ? M_cuda_kernels_nanoseconds : M_cuda_memset_nanoseconds);
    store_clear(&run);
    return true;
}

void check_samples(struct examination *examination)
{
    struct frame work;
    bool launched;
    if (!find_work(examination, &work, &launched))
        return;
    if (!launched)
        diagnose(examination, VERDICT_FAILED, GET_COMPILER,
                 "Nothing can be timed, because the driver did not compile PTX");
    else if (work.samples != TRIAL_LIGHT_LAUNCHES)
        diagnose(
            examination, VERDICT_FAILED, "Take other tools that intercept CUDA out of LD_PRELOAD.",
            "%d kernels ran, but %" PRIu64 " were counted", TRIAL_LIGHT_LAUNCHES, work.samples);
    else if (!work.timed)
        diagnose(examination, VERDICT_FAILED,
                 "Unset CUDA_LAUNCH_BLOCKING if it is set; otherwise run without " LIGHT_OPTION ".",
                 "All %d kernels were counted, but none could be timed", TRIAL_LIGHT_LAUNCHES);
    else
        diagnose(examination, VERDICT_OK, NULL,
                 "All %d kernels were counted, and %" PRIu64 " timed", TRIAL_LIGHT_LAUNCHES,
                 work.timed);
}

void check_launch(struct examination *examination)
{
    struct frame work;
    bool launched;
    if (!find_work(examination, &work, &launched))
        return;
    const char *what = launched ? "kernel" : "memset";
    if (work.samples == 1)
        diagnose(examination, VERDICT_OK, NULL, "One %s was traced, and took %" PRIu64 " ns", what,
                 work.value);
    else
        diagnose(examination, VERDICT_FAILED,
                 "Stop other profilers, or set " VARIABLE_CUPTI_PATH
                 " to a CUPTI that is as new as the GPU.",
                 "One %s ran, but %" PRIu64 " were traced", what, work.samples);
    if (!launched)
        diagnose(examination, VERDICT_WARNING, GET_COMPILER,
                 "No kernel was tried, because the driver did not compile PTX");
}
