#include "cli/doctor/capture.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_BYTES (1 << 20)
#define NOT_FOUND 127

int capture_run(char *const *command, struct text *output)
{
    int ends[2], status = -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return status;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* It ends with a check that is given up. */
        dup2(ends[1], STDOUT_FILENO);
        if (!log_debug_enabled())
            dup2(ends[1], STDERR_FILENO);
        execvp(command[0], command);
        log_message("%s: %s", command[0], strerror(errno));
        _exit(NOT_FOUND);
    }
    close(ends[1]);
    char chunk[4096];
    for (ssize_t size; (size = read(ends[0], chunk, sizeof(chunk))) > 0;)
        if (output->length < KEPT_BYTES)
            text_add_bytes(output, chunk, (size_t)size);
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, &status, 0);
    return status;
}
