/*
 * entry.c: the library's only exports. The driver, NVTX and the probe header can each be the first
 * to enter it, and no failure of ours may become theirs.
 */
#include "base/cancellation.h"
#include "base/log.h"
#include "base/text.h"
#include "inject/account/own_thread.h"
#include "inject/account/threads.h"
#include "inject/account/timeline.h"
#include "inject/context/ranges.h"
#include "inject/context/sampler.h"
#include "inject/context/stacks.h"
#include "inject/core/identity.h"
#include "inject/core/sidecar_link.h"
#include "inject/core/status.h"
#include "inject/core/tracer.h"
#include "inject/core/worker.h"
#include "inject/cuda/devices.h"
#include "inject/cuda/listeners.h"
#include "inject/cupti/backend.h"
#include "inject/light/backend.h"
#include "inject/nccl/plugin.h"
#include "inject/nvtx/hooks.h"
#include "inject/probes/probes.h"
#include "inject/probes/registries.h"
#include "inject/probes/search.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
/* The sidecar answers within a millisecond unless it is busy or stopped. */
#define CONTROL_PATIENCE_MS 50

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool tried, running;
static _Atomic bool has_cuda, has_ranges;

/* A child forked before CUDA started can start it, and then starts us anew. */
static void on_fork_in_child(void)
{
    status_mark_forked();
    sidecar_link_close();
    if (ledger)
        ledger_writer_close_fd(ledger);
    pthread_mutex_init(&start_lock, NULL);
    tried = has_cuda;
    running = false;
    light_forget();
    probes_forget();
    ranges_forget();
    stacks_forget();
    threads_forget();
    timeline_forget_thread();
}

static void handle_forks(void)
{
    pthread_atfork(NULL, NULL, on_fork_in_child);
}

static void publish_ranges(void)
{
    status_edit()->has_ranges = has_ranges;
    status_publish();
}

static bool refresh_devices(void)
{
    light_hide_thread(true);
    bool answered = devices_refresh();
    driver_relax_capture_mode();
    return answered;
}

static const struct worker_duties duties = {
    .refresh_devices = refresh_devices,
    .look_for_contexts = devices_look_for_contexts,
    .search_probes = search_for_registries,
    .publish_probes = probes_publish,
};

static bool start(void)
{
    log_read_environment();
    if (!sidecar_link_open())
        return false;
    ledger_writer_discard(ledger);
    ledger = NULL;
    int err = status_open();
    if (err) {
        sidecar_link_greet(-err);
        sidecar_link_close();
        return false;
    }
    publish_ranges(); /* A forked child has its parent's hooks. */
    identity_record_start();
    sidecar_link_greet(0);
    if ((err = worker_start(&duties)))
        status_notice("this process is not profiled, because no thread could be started: %s",
                      strerror(-err));
    return !err;
}

static bool start_once(void)
{
    DEFER_CANCELLATION;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_forks); /* Before the lock, which a child could inherit as held. */
    pthread_mutex_lock(&start_lock);
    if (!tried)
        running = start();
    tried = true;
    bool result = running;
    pthread_mutex_unlock(&start_lock);
    return result;
}

/* The user may have paused the run or changed its mode since the variables were set. */
static struct control initial_control(void)
{
    struct control control = sidecar_link_control(CONTROL_PATIENCE_MS);
    if (control.number)
        return control;
    enum graph_mode mode = GRAPH_MODE_GRAPH;
    const char *mode_name = getenv(VARIABLE_GRAPH_TRACE);
    if (string_means_on(getenv(VARIABLE_LIGHT)))
        mode = GRAPH_MODE_LIGHT;
    else if (mode_name)
        graph_mode_parse(mode_name, &mode);
    return (struct control){ 0, mode, string_means_on(getenv(VARIABLE_PAUSED)), 0 };
}

/* The driver calls this during the process's first cuInit(). */
EXPORT int InitializeInjection(void)
{
    DEFER_CANCELLATION;
    int saved_errno = errno;
    bool started = start_once();
    if (!atomic_exchange(&has_cuda, true) && started) {
        bool was_hidden = light_hide_thread(true);
        driver_resolve();
        stacks_start();
        listeners.teardown = probes_on_teardown;
        struct control control = initial_control();
        tracer_start(&light_backend, &cupti_backend, &control);
        light_hide_thread(was_hidden);
        worker_take_over_tracer();
        sampler_start();
    }
    errno = saved_errno;
    return 1;
}

EXPORT int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
    int saved_errno = errno;
    bool hooked = start_once() && nvtx_hooks_install(get_export_table);
    if (hooked) {
        has_ranges = true;
        publish_ranges();
    }
    errno = saved_errno;
    return hooked;
}

/* NVTX calls this after the one above. A failure would tell the program that its domains are off.
 */
EXPORT int InitializeInjectionNvtxExtension(const struct nvtxExtModuleInfo_t *module)
{
    if (has_ranges)
        nvtx_hooks_install_extension(module);
    return 1;
}

/* For each communicator. NCCL would warn of a failure, so without a run we only ask for nothing. */
static int open_communicator(void **context, uint64_t id, int *wanted_kinds, const char *name,
                             int nodes, int ranks, int rank, void *logger)
{
    (void)id, (void)name, (void)nodes, (void)rank, (void)logger;
    int saved_errno = errno;
    *context = start_once() ? nccl_plugin_open(ranks, wanted_kinds) : NULL;
    errno = saved_errno;
    return NCCL_SUCCESS;
}

EXPORT const struct nccl_profiler ncclProfiler_v5 = {
    .name = "graphsignal",
    .init = open_communicator,
    .start_event = nccl_plugin_start_event,
    .stop_event = nccl_plugin_stop_event,
    .record_state = nccl_plugin_record_state,
    .finalize = nccl_plugin_close,
};

/* Programs that are already built call these two, so their names and meanings are fixed. */

/* After each registration of a probe. */
EXPORT void graphsignal_probe_announce(const graphsignal_probe_registry *registry)
{
    int saved_errno = errno;
    if (start_once())
        registries_add(registry);
    errno = saved_errno;
}

/* The calling thread is about to fill a probe's block through this stream; NULL when it is done. */
EXPORT void graphsignal_probe_own_stream(CUstream stream)
{
    own_thread_set(stream != NULL);
    if (stream)
        listeners_tell_own_stream(stream);
}
