#include "sidecar/last_run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "formats/signals_json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Static, since the thread may outlast everything else. */
static struct {
    char path[PATH_MAX];
    struct text document;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool writing;
} last = { .lock = PTHREAD_MUTEX_INITIALIZER };

int last_run_path(char path[PATH_MAX])
{
    const char *folder = getenv("XDG_STATE_HOME"), *below = "";
    if (!folder || folder[0] != '/') {
        folder = getenv("HOME");
        below = "/.local/state";
    }
    if (!folder || !folder[0])
        return -ENOENT;
    int length = snprintf(path, PATH_MAX, "%s%s/graphsignal/last-run.json", folder, below);
    return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void *write_file(void *unused)
{
    make_folders(last.path);
    chmod(last.path, 0600); /* The new file takes the mode of the old one. */
    file_replace(last.path, last.document.data, last.document.length, 0600);
    text_clear(&last.document);

    pthread_mutex_lock(&last.lock);
    last.writing = false;
    pthread_cond_broadcast(&last.changed);
    pthread_mutex_unlock(&last.lock);
    return unused;
}

void last_run_save(const struct store *store)
{
    if (last_run_path(last.path) < 0)
        return;
    saved_run_write(store, &last.document);
    condition_init(&last.changed);
    pthread_mutex_lock(&last.lock);
    last.writing = !last.document.failed && thread_start("last-run", write_file, NULL) == 0;
    pthread_mutex_unlock(&last.lock);
}

void last_run_wait(uint64_t longest_ns)
{
    uint64_t deadline_ns = clock_monotonic_ns() + longest_ns;
    pthread_mutex_lock(&last.lock);
    while (last.writing && condition_wait_until(&last.changed, &last.lock, deadline_ns))
        continue;
    pthread_mutex_unlock(&last.lock);
}
