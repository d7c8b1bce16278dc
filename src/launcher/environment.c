#include "launcher/environment.h"

#include "base/install.h"
#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Our own library is there when one run is inside another; the inner one gets the data. */
static const char *other_tool_in(const char *variable)
{
    const char *path = getenv(variable);
    return path && path[0] && strcmp(basename(path), LIBRARY_NAME) != 0 ? path : NULL;
}

const char *environment_prepare(const struct run *run)
{
    static char problem[PATH_MAX + 256];

    const char *other = other_tool_in(VARIABLE_INJECTION);
    if (other) {
        snprintf(problem, sizeof(problem),
                 "kernels are not traced, because " VARIABLE_INJECTION
                 " already names another tool (%s). Unset it to trace them.",
                 other);
        return problem;
    }
    char library[PATH_MAX];
    int err = install_find("lib/" LIBRARY_NAME, library);
    if (err) {
        snprintf(problem, sizeof(problem),
                 "kernels are not traced, because %s cannot be read (%s). Keep bin/ and lib/ "
                 "together when you copy them.",
                 library, strerror(-err));
        return problem;
    }

    char channel[CHANNEL_TEXT_SIZE];
    channel_format(&run->channel, channel);
    setenv(VARIABLE_INJECTION, library, 1);
    setenv(VARIABLE_CHANNEL, channel, 1);
    if (run->settings->graph_mode != GRAPH_MODE_GRAPH || getenv(VARIABLE_GRAPH_TRACE))
        setenv(VARIABLE_GRAPH_TRACE, graph_mode_name(run->settings->graph_mode), 1);
    /* For a process that starts while the sidecar is too busy to tell it. */
    if (run->settings->paused)
        setenv(VARIABLE_PAUSED, "1", 1);
    if (run->settings->nvtx && (other = other_tool_in(VARIABLE_NVTX_INJECTION)))
        log_message("--nvtx is ignored, because " VARIABLE_NVTX_INJECTION
                    " already names another tool (%s)",
                    other);
    else if (run->settings->nvtx)
        setenv(VARIABLE_NVTX_INJECTION, library, 1);
    return NULL;
}
