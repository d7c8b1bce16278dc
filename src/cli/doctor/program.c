#include "cli/doctor/program.h"

#include "base/file.h"
#include "cli/doctor/capture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "/bin:/usr/bin"
/* How pip starts a script when the interpreter's path is long or has spaces. */
#define SHELL_TRAMPOLINE "#!/bin/sh\n'''exec' "

static bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

static bool find_executable(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_executable(path);
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : DEFAULT_PATH;; next++) {
        int length = (int)strcspn(next, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", MAX(length, 1), length ? next : ".", name) <
                PATH_MAX &&
            is_executable(path))
            return true;
        if (!*(next += length))
            return false;
    }
}

/* python, python3 or python3.13t, but not a script such as python-worker, which we must not run. */
static bool is_python(const char *path)
{
    const char *name = basename(path);
    if (!string_starts_with(name, "python"))
        return false;
    name += strlen("python");
    return !name[strspn(name, "0123456789.t")];
}

/* Takes a file's start apart. NULL if it is not a script. */
static const char *interpreter_of(char *start)
{
    char *rest;
    if (string_starts_with(start, SHELL_TRAMPOLINE)) {
        start += strlen(SHELL_TRAMPOLINE);
        return strtok_r(start, strchr("'\"", *start) ? "'\"" : " ", &rest);
    }
    if (!string_starts_with(start, "#!"))
        return NULL;
    start[strcspn(start, "\n")] = '\0';
    const char *word = strtok_r(start + strlen("#!"), " \t", &rest);
    if (word && strcmp(basename(word), "env") == 0)
        while ((word = strtok_r(NULL, " \t", &rest)) && (word[0] == '-' || strchr(word, '=')))
            continue;
    return word;
}

bool program_find(struct program *program, const char *name)
{
    if (!find_executable(name, program->path))
        return false;
    char start[PATH_MAX];
    const char *interpreter = program->path;
    if (!is_python(interpreter))
        interpreter =
            file_read_start(program->path, start, sizeof(start)) > 0 ? interpreter_of(start) : NULL;
    if (!interpreter || !is_python(interpreter) || !find_executable(interpreter, program->python))
        program->python[0] = '\0';
    return true;
}

/* Such as "\tlibcudart.so.13 => /cuda/lib/libcudart.so.13 (0x7f...)". */
static void add_if_cuda(const char *line, struct list *paths)
{
    const char *arrow = strstr(line, " => /"), *end = strrchr(line, '(');
    bool is_cuda = (string_starts_with(line, "\tlibcu") && !string_starts_with(line, "\tlibcurl") &&
                    !string_starts_with(line, "\tlibcups")) ||
                   string_starts_with(line, "\tlibnvrtc");
    if (!is_cuda || !arrow || !end || end < arrow)
        return;
    const char *start = arrow + strlen(" => ");
    char *path = strndup(start, (size_t)(end - start) - 1);
    if (path && list_add(paths, path) < 0)
        free(path);
}

bool program_list_cuda_libraries(const struct program *program, struct list *paths)
{
    char file[PATH_MAX], ldd[PATH_MAX], *rest;
    /* $ORIGIN is the folder of the file, not of a link to it. */
    if (!realpath(program->path, file) ||
        !(find_executable("ldd", ldd) || find_executable("/usr/bin/ldd", ldd)))
        return false;
    struct text output = { 0 };
    if (capture_run((char *[]){ ldd, file, NULL }, &output) == 0 && output.data)
        for (char *line = strtok_r(output.data, "\n", &rest); line;
             line = strtok_r(NULL, "\n", &rest))
            add_if_cuda(line, paths);
    text_clear(&output);
    return true;
}
