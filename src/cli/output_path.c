#include "cli/output_path.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINKS_FOLLOWED 40

/* Unlike realpath(), this also follows a link to a file that is yet to be made. */
static int follow_links(char path[PATH_MAX])
{
    for (int i = 0; i < LINKS_FOLLOWED; i++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof(target) - 1);
        if (length < 0)
            return 0;
        target[length] = '\0';
        const char *slash = target[0] == '/' ? NULL : strrchr(path, '/');
        size_t kept = slash ? (size_t)(slash - path) + 1 : 0;
        if (kept + (size_t)length >= PATH_MAX)
            return -ENAMETOOLONG;
        string_copy(path + kept, PATH_MAX - kept, target);
    }
    return -ELOOP;
}

bool output_path_resolve(const char *given, char resolved[PATH_MAX])
{
    struct stat file;
    if (stat(given, &file) == 0 && !S_ISREG(file.st_mode)) {
        log_message("cannot write %s: it is %s", given,
                    S_ISDIR(file.st_mode) ? "a folder" : "not a regular file");
        return false;
    }
    string_copy(resolved, PATH_MAX, given);
    int err = strlen(given) < PATH_MAX ? follow_links(resolved) : -ENAMETOOLONG;
    if (err || (err = file_check_replaceable(resolved)))
        log_message("cannot write %s: %s", given, strerror(-err));
    return !err;
}

bool output_path_write(const char *path, struct text *content)
{
    int err = content->failed ? -ENOMEM : file_replace(path, content->data, content->length, 0666);
    if (err)
        log_message("cannot write %s: %s", path, strerror(-err));
    text_clear(content);
    return !err;
}
