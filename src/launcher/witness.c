#include "launcher/witness.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/proc.h"
#include "base/title.h"
#include "channel/channel.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sender that signals the processes one by one, as systemd does, may come to the witness last. */
#define GRACE_NS (10 * NS_PER_MS)
#define ANSWER_MS 2000
#define WATCH_MS 100
/* Scripts exec soon after they start, so the first looks come quickly. */
#define FIRST_LOOK_MS 10
#define LOOK_MS 1000
#define TITLE_MAX 32768

struct question {
    unsigned number;
    int signal;    /* 0: watch the process instead. */
    pid_t process; /* The signal's sender, or the one to watch. */
    enum audience answer;
};

/* Copies merge, and some are dropped, so a signal that we ever got may have been the group's. */
static bool ever_got[NSIG];

static bool take(const sigset_t *wanted, siginfo_t *info, struct timespec timeout)
{
    int number = sigtimedwait(wanted, info, &timeout);
    if (number > 0)
        ever_got[number] = true;
    return number > 0;
}

static enum audience find_audience(const struct question *question)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, question->signal);
    siginfo_t info;
    while (take(&only, &info, clock_timespec(GRACE_NS)))
        if (info.si_pid == question->process)
            return AUDIENCE_GROUP;
    return ever_got[question->signal] ? AUDIENCE_UNKNOWN : AUDIENCE_LAUNCHER;
}

static bool is_stopped(pid_t pid)
{
    struct proc_stat stat;
    return proc_read_stat(pid, &stat) == 0 && proc_is_stopped(&stat);
}

/* With this title, `pkill -f` hits the witness exactly when it hits the workload. */
static void copy_title(pid_t workload)
{
    static char title[TITLE_MAX];
    ssize_t size = proc_read_command(workload, title, sizeof(title));
    for (ssize_t i = 0; i < size - 1; i++)
        if (!title[i])
            title[i] = ' ';
    title_set("witness-of", (char *[]){ size > 0 ? title : NULL, NULL });
}

/*
 * Nobody asks about a signal that missed the launcher, and a later one would merge with it.
 * Drops those that were pending at the last call too.
 */
static void drop_unclaimed(sigset_t *pending)
{
    if (!is_stopped(getppid()))
        while (take(pending, NULL, (struct timespec){ 0 }))
            continue;
    sigpending(pending);
}

static _Noreturn void serve(int socket, pid_t workload)
{
    pid_t watched = 0;
    sigset_t pending;
    sigemptyset(&pending);
    for (int look_ms = FIRST_LOOK_MS;; look_ms = MIN(2 * look_ms, LOOK_MS)) {
        copy_title(workload);
        struct question question;
        int err = channel_await(socket, &question, sizeof(question), watched ? WATCH_MS : look_ms);
        if (err == -EAGAIN && !watched && look_ms == LOOK_MS)
            drop_unclaimed(&pending);
        else
            sigemptyset(&pending);
        if (err == -EAGAIN) {
            if (watched && !is_stopped(watched) && is_stopped(getppid())) {
                kill(getppid(), SIGCONT);
                watched = 0;
            }
        } else if (err) {
            _exit(0);
        } else if (question.signal) {
            watched = 0;
            question.answer = find_audience(&question);
            channel_send(socket, &question, sizeof(question), -1);
        } else {
            watched = question.process;
        }
    }
}

void witness_start(struct witness *witness, pid_t workload)
{
    int sockets[2];
    *witness = (struct witness){ .socket = -1 };
    if (channel_pair(sockets) < 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        fd_close_inherited(&sockets[1], 1, STDERR_FILENO + 1);
        serve(sockets[1], workload);
    }
    close(sockets[1]);
    witness->socket = sockets[0];
    witness->pid = pid > 0 ? pid : 0;
}

/* A terminal sends these to a whole group, but its hangup to the session's leader alone. */
static bool is_from_terminal_to_group(const siginfo_t *info)
{
    int number = info->si_signo;
    return info->si_code == SI_KERNEL &&
           (number == SIGINT || number == SIGQUIT || number == SIGWINCH || number == SIGTSTP ||
            number == SIGTTIN || number == SIGTTOU);
}

/* The witness gives up its copy of the signal, so that it cannot hide a later one. */
static enum audience ask(struct witness *witness, const siginfo_t *info)
{
    struct question asked = { ++witness->questions, info->si_signo, info->si_pid,
                              AUDIENCE_UNKNOWN };
    struct question reply;
    if (channel_send(witness->socket, &asked, sizeof(asked), -1) == 0)
        while (channel_await(witness->socket, &reply, sizeof(reply), ANSWER_MS) == 0)
            if (reply.number == asked.number)
                return reply.answer;
    return AUDIENCE_UNKNOWN;
}

/*
 * A repeat that came before the answer may have merged with the witness's copy, and would pass for
 * one sent to us alone. The workload has just had this signal, so the two merge here as well.
 */
static void drop_repeats(struct witness *witness, int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    siginfo_t repeat;
    while (number < SIGRTMIN && sigtimedwait(&only, &repeat, &(struct timespec){ 0 }) > 0 &&
           ask(witness, &repeat) == AUDIENCE_GROUP)
        continue;
}

enum audience witness_tell_audience(struct witness *witness, const siginfo_t *info)
{
    enum audience audience = ask(witness, info);
    if (audience == AUDIENCE_GROUP)
        drop_repeats(witness, info->si_signo);
    return is_from_terminal_to_group(info) ? AUDIENCE_GROUP : audience;
}

void witness_wake_us_with(struct witness *witness, pid_t workload)
{
    channel_send(witness->socket, &(struct question){ .process = workload },
                 sizeof(struct question), -1);
}

void witness_stop(struct witness *witness)
{
    fd_close(&witness->socket);
    if (witness->pid && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
    witness->pid = 0;
}
