#include "sidecar/collector.h"

#include "analysis/symbol.h"
#include "base/clock.h"
#include "sidecar/catch_up.h"
#include "sidecar/start_work.h"
#include "sources/console/source.h"
#include "sources/cuda/source.h"
#include "sources/engine/source.h"
#include "sources/host.h"
#include "sources/nvml/source.h"
#include "sources/process_resource.h"
#include "sources/system/source.h"
#include "store/ending.h"
#include "store/exposure.h"
#include "store/history.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#define NOBODY_NOTICE_NS (10 * NS_PER_S)
#define NOBODY "no process has started CUDA"
#define NOT_INHERITED                                                                              \
    "it did not inherit CUDA_INJECTION64_PATH and " VARIABLE_CHANNEL " (sudo, ssh, env -i, "       \
    "containers and Ray drop them): wrap that process itself."
#define CLOCK_WAS_SET "the machine's clock was set during the run"
/* Workers often end a moment after their parent. Without a launcher, all have yet to end. */
#define WORKERS_GRACE_NS (300 * NS_PER_MS)
#define ORPHANED_GRACE_NS (2500 * NS_PER_MS)
#define GRACE_STEP_NS (10 * NS_PER_MS)

struct collector {
    const struct run *run;
    struct store *store;
    struct cuda_source *cuda;
    struct nvml_source *nvml;
    struct system_source *system;
    struct console_source *console;
    struct engine_source *engine;
    struct catch_up *catch_up;
    struct history history;
    uint64_t opened_ns;
    size_t clock_steps_told;
    bool has_noted_start;
    bool has_finished;
};

static void describe_start(struct collector *collector)
{
    const struct run *run = collector->run;
    struct store *store = collector->store;
    store->start_ns = run->start_ns;
    host_describe_context(store, run->instance_id);
    if (run->cannot_trace)
        errors_add_own(&store->errors, LEVEL_WARNING, NULL, "%s", run->cannot_trace);
    store_count_lost(store, "sidecar_restart", run->restarts);
    if (!run->restarts)
        return;
    store_count_lost(store, "ended_before_restart", run->ended->records);
    errors_add_own(&store->errors, LEVEL_ERROR, NULL,
                   "the sidecar died and was started again. The totals of live processes are "
                   "whole. Lost are earlier errors, and the totals of processes that had ended; it "
                   "had seen %" PRIu64 " end, with %" PRIu64 " records.",
                   run->ended->processes, run->ended->records);
}

int collector_open(struct collector **out, struct event_base *base, const struct run *run,
                   struct store *store)
{
    struct collector *collector = calloc(1, sizeof(*collector));
    if (!collector)
        return -ENOMEM;
    *collector =
        (struct collector){ .run = run, .store = store, .opened_ns = clock_monotonic_ns() };
    describe_start(collector);
    store->is_collective = symbol_is_collective;
    int err = nvml_source_open(&collector->nvml, run, store);
    if (!err)
        err = system_source_open(&collector->system, run->workload, store);
    if (!err)
        err = console_source_open(&collector->console, base, run, store);
    if (!err)
        err = engine_source_open(&collector->engine, base, run, store);
    if (!err)
        err = cuda_source_open(&collector->cuda, base, run, store);
    if (!err)
        err = catch_up_open(&collector->catch_up, base,
                            (struct recorded_sources){ collector->cuda, collector->engine,
                                                       collector->nvml, collector->system });
    if (err) {
        collector_close(collector);
        return err;
    }
    *out = collector;
    return 0;
}

void collector_close(struct collector *collector)
{
    if (!collector)
        return;
    catch_up_close(collector->catch_up);
    cuda_source_close(collector->cuda);
    nvml_source_close(collector->nvml);
    system_source_close(collector->system);
    console_source_close(collector->console);
    engine_source_close(collector->engine);
    history_clear(&collector->history);
    free(collector);
}

static void check_for_nobody(struct collector *collector)
{
    struct list *errors = &collector->store->errors;
    if (cuda_source_saw_process(collector->cuda) || collector->run->cannot_trace ||
        collector->run->restarts) {
        errors_retract_own(errors, NOBODY);
    } else if (collector->has_finished) {
        errors_retract_own(errors, NOBODY " yet");
        errors_add_own(errors, LEVEL_WARNING, NULL,
                       NOBODY ", so there are no kernels to show. If one has, " NOT_INHERITED);
    } else if (clock_monotonic_ns() - collector->opened_ns > NOBODY_NOTICE_NS) {
        errors_add_own(errors, LEVEL_WARNING, NULL,
                       NOBODY " yet. That is normal while a program imports or loads, and this "
                              "notice then goes away. If one already uses a GPU, " NOT_INHERITED);
    }
}

static void count_own_losses(struct collector *collector)
{
    struct store *store = collector->store;
    uint64_t refused = store->metrics.refused;
    store->metrics.refused = 0;
    store_count_lost(store, "series_limit", refused);
    store_count_lost(store, "sidecar_restart", 0);
}

/* The processes' own gauge tells only node mode from the others. */
static void note_auto_mode(struct collector *collector)
{
    bool is_auto = collector->run->control->graph_mode == GRAPH_MODE_AUTO;
    if (is_auto || series_find(&collector->store->metrics, M_cuda_graph_trace_auto, NULL))
        store_set(collector->store, M_cuda_graph_trace_auto, NULL, is_auto);
}

static void watch_the_clock(struct collector *collector)
{
    struct store *store = collector->store;
    clock_steps_look(&store->clock_steps, clock_unix_ns(), clock_wall_lead_ns());
    if (store->clock_steps.count == collector->clock_steps_told)
        return;
    collector->clock_steps_told = store->clock_steps.count;
    errors_retract_own(&store->errors, CLOCK_WAS_SET);
    errors_add_own(&store->errors, LEVEL_WARNING, NULL,
                   CLOCK_WAS_SET ", by %+.3f s in all. Our timestamps go on from the old time, but "
                                 "the durations of GPU work at that moment may be off",
                   (double)store->clock_steps.eras[0].lead_ns / NS_PER_S);
}

const struct store *collector_current(struct collector *collector)
{
    cuda_source_read(collector->cuda);
    nvml_source_read(collector->nvml, cuda_source_gpus(collector->cuda));
    check_for_nobody(collector);
    count_own_losses(collector);
    note_auto_mode(collector);
    watch_the_clock(collector);
    return collector->store;
}

const struct store *collector_exposed(struct collector *collector)
{
    collector_current(collector);
    exposure_update(&collector->store->metrics, collector->run->settings->metrics_frames);
    return collector->store;
}

static void sample_course(struct store *store)
{
    course_sample(&store->course, &store->metrics, store->start_ns, clock_unix_ns());
}

void collector_sample(struct collector *collector)
{
    host_sample(collector->store);
    process_resource_sample_root(collector->store, collector->run->workload,
                                 collector->run->settings->command);
    system_source_sample(collector->system, cuda_source_gpus(collector->cuda));
    engine_source_review(collector->engine, false);
    const struct store *current = collector_current(collector);
    if (!collector->has_noted_start)
        collector->has_noted_start = start_work_note(collector->store);
    history_add(&collector->history, current, clock_unix_ns());
    sample_course(collector->store);
    limits_review(collector->store);
}

const struct store *collector_window(struct collector *collector, uint64_t window_ns,
                                     struct store *scratch)
{
    const struct store *store = collector_current(collector);
    if (!window_ns)
        return store;
    int err = history_window(&collector->history, store, clock_unix_ns() - window_ns, scratch);
    return err ? NULL : scratch;
}

struct requests *collector_requests(const struct collector *collector)
{
    return cuda_source_requests(collector->cuda);
}

static void record_outcome(struct collector *collector, int wait_status)
{
    struct store *store = collector->store;
    bool exited = WIFEXITED(wait_status);
    store->outcome = exited ? (struct outcome){ OUTCOME_EXITED, WEXITSTATUS(wait_status) }
                            : (struct outcome){ OUTCOME_SIGNALED, WTERMSIG(wait_status) };
    if (!store->outcome.code)
        return;

    char message[64];
    snprintf(message, sizeof(message),
             exited ? "Process exited with non-zero code %d" : "Process terminated by signal %d",
             store->outcome.code);
    struct tags tags = { 0 };
    tags_set_number(&tags, TAG_PID, collector->run->workload);
    tags_set(&tags, "scope.name", "workload");
    tags_set(&tags, "stream", "exit");
    errors_add(&store->errors, LEVEL_ERROR, &tags, message);
    tags_clear(&tags);
}

static void note_stop(struct collector *collector)
{
    const struct run *run = collector->run;
    uint64_t asked_ns = run->ended->stop_asked_ns;
    struct resource *root =
        asked_ns ? process_resource_see(collector->store, run->workload, run->workload) : NULL;
    if (root)
        tags_set_number(&root->attributes, STOP_ASKED, (long long)asked_ns);
}

size_t collector_finish(struct collector *collector, const int *wait_status)
{
    struct store *store = collector->store;
    uint64_t deadline = clock_monotonic_ns() + (wait_status ? WORKERS_GRACE_NS : ORPHANED_GRACE_NS);
    while (cuda_source_read_last(collector->cuda) && clock_monotonic_ns() < deadline)
        clock_sleep(GRACE_STEP_NS);
    size_t running = cuda_source_running(collector->cuda);
    if (collector->run->settings->output)
        nvml_source_read_last(collector->nvml, cuda_source_gpus(collector->cuda));
    host_sample(store);
    system_source_sample_last(collector->system);
    note_stop(collector);
    collector->has_finished = true;
    check_for_nobody(collector);
    engine_source_review(collector->engine, true);
    console_source_read_last(collector->console);
    count_own_losses(collector);
    note_auto_mode(collector);
    watch_the_clock(collector);
    sample_course(store);
    limits_review(store);

    if (running) {
        store_add(store, M_graphsignal_unflushed_processes, NULL, running);
        errors_add_own(&store->errors, LEVEL_WARNING, NULL,
                       "%zu of the CUDA processes still ran at the end; their last second of work "
                       "is not counted",
                       running);
    }
    if (wait_status)
        record_outcome(collector, *wait_status);
    else
        errors_add_own(&store->errors, LEVEL_ERROR, NULL,
                       "the launcher was killed, so the command was sent SIGTERM");
    console_source_keep_last_lines(collector->console);
    return running;
}
