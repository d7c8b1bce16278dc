/* live_run.h: finds one of this user's runs on this machine, and asks things of it. */
#ifndef CLI_LIVE_RUN_H
#define CLI_LIVE_RUN_H

#include "channel/messages.h"
#include "cli/options.h"

#define OPTION_PID                                                                                 \
    {                                                                                              \
        "--pid", NULL, "PID", NULL, "Which run: the pid of graphsignal-run or of its command"      \
    }

struct live_run {
    struct channel channel;
    struct answer_message answer; /* The latest; it tells the control and the endpoint. */
};

/*
 * Picks the run of `pid`; with 0, the one that this process is part of, or the only one. Returns 0,
 * -ENOENT if there is no run at all, or another negative errno after saying what is wrong.
 */
int live_run_find(struct live_run *run, pid_t pid);
/* The same, but also says so if there is no run. Returns whether it found one. */
bool live_run_require(struct live_run *run, pid_t pid);
/* Says what the run had to say. Returns false if it refused or did not answer. */
bool live_run_ask(struct live_run *run, enum request request, enum graph_mode mode);

#endif
