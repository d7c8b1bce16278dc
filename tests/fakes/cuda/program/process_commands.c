/* process_commands.c: threads, children, ways to end, and what else a process does to itself. */
#include "base/clock.h"
#include "base/text.h"
#include "base/title.h"
#include "program/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define AT_ONCE_LIMIT 256
#define DESCRIPTOR_LIMIT 1024

/* The caller frees it. */
static char *join(words parts)
{
    struct text line = { 0 };
    for (; *parts; parts++)
        text_printf(&line, "%s%s", *parts, parts[1] ? " " : "");
    char *joined = strdup(text_string(&line));
    text_clear(&line);
    return joined;
}

static size_t how_many_at_once(const char *word)
{
    uint64_t count = script_number(word);
    if (count > AT_ONCE_LIMIT)
        script_fail("%s are too many at once", word);
    return count;
}

static void repeat(words arguments)
{
    for (uint64_t left = script_number(arguments[0]); left; left--)
        script_run(arguments + 1);
}

static void repeat_paced(words arguments)
{
    uint64_t due_ns = clock_monotonic_ns();
    for (uint64_t left = script_number(arguments[0]); left; left--) {
        script_run(arguments + 2);
        due_ns += script_number(arguments[1]) * NS_PER_MS;
        clock_sleep((uint64_t)clock_ms_until(due_ns) * NS_PER_MS);
    }
}

static void *run_thread(void *line)
{
    script_run_line(line);
    gpu_release();
    free(line);
    return NULL;
}

static pthread_t start_thread(words commands)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_thread, join(commands)))
        script_fail("cannot start a thread");
    return thread;
}

static void run_threads(words arguments)
{
    pthread_t threads[AT_ONCE_LIMIT];
    size_t count = how_many_at_once(arguments[0]);
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(arguments + 1);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_in_background(words arguments)
{
    pthread_detach(start_thread(arguments));
}

static pid_t run_if_child(pid_t pid, words commands)
{
    if (pid == 0) {
        script_run(commands);
        exit(0);
    }
    return pid;
}

static pid_t fork_child(words commands)
{
    return run_if_child(fork(), commands);
}

/* Runs no fork handler. */
static pid_t clone_child(words commands)
{
    return run_if_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), commands);
}

static pid_t spawn_child(words commands)
{
    pid_t pid;
    char *line = join(commands);
    int err = posix_spawn(&pid, "/proc/self/exe", NULL, NULL,
                          (char *[]){ "cuda-script", line, "exit 0", NULL }, environ);
    free(line);
    return err ? -1 : pid;
}

static void run_children(words arguments, pid_t (*start)(words commands))
{
    pid_t children[AT_ONCE_LIMIT];
    size_t count = how_many_at_once(arguments[0]);
    for (size_t i = 0; i < count; i++)
        if ((children[i] = start(arguments + 1)) < 0)
            script_fail("cannot start a child");
    for (size_t i = 0; i < count; i++) {
        int status = 0;
        if (waitpid(children[i], &status, 0) < 0 ||
            (WIFEXITED(status) ? WEXITSTATUS(status) != 0 : WTERMSIG(status) != SIGKILL))
            script_fail("a child ended with wait status %#x", (unsigned)status);
    }
}

static void fork_children(words arguments)
{
    run_children(arguments, fork_child);
}

static void clone_children(words arguments)
{
    run_children(arguments, clone_child);
}

static void spawn_children(words arguments)
{
    run_children(arguments, spawn_child);
}

static void replace_program(words arguments)
{
    execvp(arguments[0], arguments);
    script_fail("cannot run %s: %s", arguments[0], strerror(errno));
}

static void exit_normally(words arguments)
{
    exit((int)script_number(arguments[0]));
}

static void exit_abruptly(words arguments)
{
    _exit((int)script_number(arguments[0]));
}

static void kill_self(words arguments)
{
    raise((int)script_number(arguments[0]));
}

static void close_descriptors(words arguments)
{
    (void)arguments;
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTOR_LIMIT; fd++)
        close(fd);
}

static void open_file(words arguments)
{
    for (uint64_t left = script_option(arguments, "count", 1); left; left--)
        if (open(arguments[0], O_RDWR | O_CREAT | O_APPEND, 0600) < 0)
            script_fail("cannot open %s: %s", arguments[0], strerror(errno));
}

static void become_user(words arguments)
{
    uid_t id = (uid_t)script_number(arguments[0]);
    if (setgid(id) < 0 || setuid(id) < 0)
        script_fail("cannot become user %u: %s", id, strerror(errno));
}

static void set_variable(words arguments)
{
    setenv(arguments[0], arguments[1], 1);
}

static void set_title(words arguments)
{
    title_set(arguments[0], arguments + 1);
}

static void sleep_ms(words arguments)
{
    clock_sleep(script_number(arguments[0]) * NS_PER_MS);
}

static void print(words arguments)
{
    char *line = join(arguments);
    puts(line);
    free(line);
}

static void print_pid(words arguments)
{
    (void)arguments;
    printf("pid %d\n", (int)getpid());
}

const struct command process_commands[] = {
    { "repeat", repeat, 1, BLOCK },        { "paced", repeat_paced, 2, BLOCK },
    { "threads", run_threads, 1, BLOCK },  { "background", run_in_background, 0, BLOCK },
    { "fork", fork_children, 1, BLOCK },   { "clone", clone_children, 1, BLOCK },
    { "spawn", spawn_children, 1, BLOCK }, { "exec", replace_program, 1, ANY_WORDS },
    { "exit", exit_normally, 1, "" },      { "_exit", exit_abruptly, 1, "" },
    { "kill", kill_self, 1, "" },          { "close-descriptors", close_descriptors, 0, "" },
    { "open", open_file, 1, " count=" },   { "become", become_user, 1, "" },
    { "setenv", set_variable, 2, "" },     { "title", set_title, 1, ANY_WORDS },
    { "sleep", sleep_ms, 1, "" },          { "print", print, 0, ANY_WORDS },
    { "pid", print_pid, 0, "" },           { 0 },
};
