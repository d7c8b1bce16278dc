#include "launcher/sidecar_keeper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/title.h"
#include "channel/messages.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUICK_DEATH_NS (5 * NS_PER_S)
#define QUICK_DEATHS_TOLERATED 5
#define FINISH_MS 10000
#define REAP_NS (100 * NS_PER_MS)

static void close_listening_sockets(struct run *run)
{
    fd_close(&run->http_socket);
    fd_close(&run->channel_socket);
}

static _Noreturn void become_sidecar(struct sidecar_keeper *keeper, int socket)
{
    struct run *run = keeper->run;
    run->launcher_socket = socket;
    /*
     * It leaves the terminal's reach and keeps all signals blocked: when everything is told to
     * stop, it must still be there to save the run. It ends when its socket to us does.
     */
    setsid();
    title_set("graphsignal-sidecar", NULL);
    int kept[] = { socket, run->http_socket, run->channel_socket, run->console[0].file,
                   run->console[1].file };
    fd_close_inherited(kept, COUNT_OF(kept),
                       log_debug_enabled() ? STDERR_FILENO : STDERR_FILENO + 1);
    keeper->run_sidecar(run);
    _exit(1);
}

static void spawn(struct sidecar_keeper *keeper)
{
    int sockets[2] = { -1, -1 };
    int err = channel_pair(sockets);
    pid_t pid = err ? -1 : fork();
    if (pid == 0)
        become_sidecar(keeper, sockets[1]);
    if (pid < 0) {
        log_message("cannot start the sidecar, so the workload runs without profiling: %s",
                    strerror(err ? -err : errno));
        close_listening_sockets(keeper->run);
    }
    fd_close(&sockets[1]);
    keeper->socket = sockets[0];
    keeper->pid = MAX(pid, 0);
    keeper->started_ns = clock_monotonic_ns();
}

void sidecar_keeper_start(struct sidecar_keeper *keeper, struct run *run,
                          sidecar_function *run_sidecar)
{
    *keeper = (struct sidecar_keeper){ .run = run, .run_sidecar = run_sidecar };
    spawn(keeper);
}

void sidecar_keeper_restart(struct sidecar_keeper *keeper, int wait_status)
{
    fd_close(&keeper->socket);
    keeper->pid = 0;
    log_debug("the sidecar ended with wait status %#x", (unsigned)wait_status);
    bool quick = clock_monotonic_ns() - keeper->started_ns < QUICK_DEATH_NS;
    keeper->quick_deaths = quick ? keeper->quick_deaths + 1 : 0;
    if (keeper->quick_deaths > QUICK_DEATHS_TOLERATED) {
        log_message("the sidecar keeps ending, so the workload goes on without profiling");
        close_listening_sockets(keeper->run);
        return;
    }
    keeper->run->restarts++;
    spawn(keeper);
}

/* A sidecar that is stuck inside the driver may take long to die, and is then left to init. */
static void reap_briefly(pid_t pid)
{
    uint64_t deadline = clock_monotonic_ns() + REAP_NS;
    while (waitpid(pid, NULL, WNOHANG) == 0 && clock_monotonic_ns() < deadline)
        clock_sleep(NS_PER_MS / 2);
}

void sidecar_keeper_finish(struct sidecar_keeper *keeper, int wait_status)
{
    close_listening_sockets(keeper->run);
    if (!keeper->pid)
        return;
    kill(keeper->pid, SIGCONT);
    channel_send(keeper->socket, &(struct end_message){ wait_status }, sizeof(struct end_message),
                 -1);

    struct report_message report;
    int err;
    while ((err = channel_await(keeper->socket, &report, sizeof(report), FINISH_MS)) == 0 &&
           report.kind != REPORT_DONE)
        log_message("%s", report.text);
    if (err == -EAGAIN)
        kill(keeper->pid, SIGKILL);
    if (err && keeper->run->settings->output)
        log_message("the sidecar %s, so %s lacks the end of the run",
                    err == -EAGAIN ? "did not answer in time" : "has died",
                    keeper->run->settings->output);
    reap_briefly(keeper->pid);
    fd_close(&keeper->socket);
}
