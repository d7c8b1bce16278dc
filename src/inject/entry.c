/* entry.c: where the driver enters the library, and what happens at fork and at exit. */
#include "base/log.h"
#include "base/text.h"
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

/* The sidecar answers within a millisecond unless it is busy or stopped. */
#define CONTROL_PATIENCE_MS 50

static void on_fork_in_child(void)
{
    status_mark_forked();
    sidecar_link_close();
    ledger_writer_close_fd(ledger);
}

/* The user may have paused the run or changed its mode since the variables were set. */
static struct control initial_control(void)
{
    enum graph_mode mode = GRAPH_MODE_GRAPH;
    const char *mode_name = getenv(VARIABLE_GRAPH_TRACE);
    if (mode_name)
        graph_mode_parse(mode_name, &mode);
    struct control control = { 0, mode, string_means_on(getenv(VARIABLE_PAUSED)) },
                   current = control;
    return sidecar_link_receive(&current, CONTROL_PATIENCE_MS) && current.number ? current
                                                                                 : control;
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
    pthread_atfork(NULL, NULL, on_fork_in_child);
    identity_record_start();
    sidecar_link_greet(0);
    driver_resolve();

    struct control control = initial_control();
    tracer_start(&control, sidecar_link_seed());
    if ((err = worker_start(&control)))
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
