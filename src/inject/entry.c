/* entry.c: where the driver enters the library, and what happens at fork and at exit. */
#include "base/log.h"
#include "inject/driver.h"
#include "inject/identity.h"
#include "inject/sidecar_link.h"
#include "inject/status.h"
#include "inject/tracer.h"
#include "inject/worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t owner;

static void on_fork_in_child(void)
{
    status_mark_forked();
    sidecar_link_close();
    ledger_writer_close_fd(ledger);
}

static void on_process_exit(void)
{
    /* The pid is compared too, because a raw clone() skips the fork handlers. */
    if (!status_is_forked() && getpid() == owner)
        worker_finish();
}

static void start(void)
{
    log_read_environment();
    if (!sidecar_link_open())
        return;
    int err = status_open();
    if (err) {
        sidecar_link_greet(-err);
        sidecar_link_close();
        return;
    }
    owner = getpid();
    pthread_atfork(NULL, NULL, on_fork_in_child);
    identity_record_start();
    sidecar_link_greet(0);
    driver_resolve();

    enum graph_mode mode = GRAPH_MODE_GRAPH;
    const char *mode_name = getenv(VARIABLE_GRAPH_TRACE);
    if (mode_name)
        graph_mode_parse(mode_name, &mode);
    tracer_start(mode);

    /* Exit handlers run in reverse order: registered after CUPTI's own, ours runs before it. */
    if ((err = worker_start()) == 0)
        atexit(on_process_exit);
    else
        status_notice("the CUDA totals are incomplete, because no thread could be started: %s",
                      strerror(-err));
}

/* The driver calls this during the process's first cuInit(). No failure of ours may fail that. */
__attribute__((visibility("default"))) int InitializeInjection(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    int saved_errno = errno;
    if (!atomic_flag_test_and_set(&started))
        start();
    errno = saved_errno;
    return 1;
}
