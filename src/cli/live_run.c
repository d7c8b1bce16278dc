#include "cli/live_run.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN_LIMIT 256
#define DESCRIBE_MS 2000
#define CHANGE_MS 15000

static int exchange(struct live_run *run, enum request request, enum graph_mode mode)
{
    int socket = channel_connect(&run->channel);
    if (socket < 0)
        return socket;
    struct hello_message hello = { .pid = getpid(), .request = request, .graph_mode = mode };
    int err = channel_send(socket, &hello, sizeof(hello), -1);
    if (!err)
        err = channel_await(socket, &run->answer, sizeof(run->answer),
                            request == REQUEST_DESCRIBE ? DESCRIBE_MS : CHANGE_MS);
    close(socket);
    run->answer.text[sizeof(run->answer.text) - 1] = '\0';
    run->answer.host[sizeof(run->answer.host) - 1] = '\0';
    if (!err && run->answer.control.graph_mode >= GRAPH_MODE_COUNT)
        err = -EBADMSG;
    return err == -EAGAIN ? -ETIMEDOUT : err;
}

bool live_run_ask(struct live_run *run, enum request request, enum graph_mode mode)
{
    int err = exchange(run, request, mode);
    if (err)
        log_message("the run of pid %d did not answer: %s", (int)channel_launcher(&run->channel),
                    strerror(-err));
    else if (run->answer.text[0])
        log_message("%s", run->answer.text);
    return !err && !run->answer.refused;
}

static bool pick_by_pid(struct live_run *run, const struct channel *found, size_t count, pid_t pid)
{
    /* The launchers first, since their pids are known without asking any run. */
    for (size_t i = 0; i < count; i++) {
        run->channel = found[i];
        if (channel_launcher(&run->channel) == pid)
            return true;
    }
    for (size_t i = 0; i < count; i++) {
        run->channel = found[i];
        if (!exchange(run, REQUEST_DESCRIBE, 0) && run->answer.workload == pid)
            return true;
    }
    log_message("pid %d is neither a graphsignal-run of yours nor the command of one", (int)pid);
    return false;
}

static void refuse_several(const struct channel *found, size_t count)
{
    struct text pids = { 0 };
    for (size_t i = 0; i < count; i++)
        text_printf(&pids, " %d", (int)channel_launcher(&found[i]));
    log_message("there are several runs; choose one with --pid:%s", text_string(&pids));
    text_clear(&pids);
}

int live_run_find(struct live_run *run, pid_t pid)
{
    static struct channel found[RUN_LIMIT];
    if (pid || channel_parse(&run->channel, getenv(VARIABLE_CHANNEL)) < 0) {
        size_t count = channel_find_runs(found, RUN_LIMIT);
        count = MIN(count, RUN_LIMIT);
        if (pid && !pick_by_pid(run, found, count, pid))
            return -ESRCH;
        if (!pid && !count)
            return -ENOENT;
        if (!pid && count > 1) {
            refuse_several(found, count);
            return -EINVAL;
        }
        if (!pid)
            run->channel = found[0];
    }
    return live_run_ask(run, REQUEST_DESCRIBE, 0) ? 0 : -EIO;
}

bool live_run_require(struct live_run *run, pid_t pid)
{
    int err = live_run_find(run, pid);
    if (err == -ENOENT)
        log_message("you have no run on this machine; graphsignal-run starts one");
    return !err;
}
