#include "inject/core/own_memory.h"

#include "base/cancellation.h"
#include "base/file.h"
#include "base/macros.h"
#include "base/own_fd.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* It divides a page, so that no step reaches into one that the string does not. */
#define STRING_STEP 256

/* It stays open: to open it for each use would race with the program's own files and forks. */
static struct own_fd file = { .number = -1 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The file would show the parent's memory to the child. */
static void forget_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    own_fd_close(&file);
}

static void handle_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

struct own_memory own_memory_current(void)
{
    pthread_mutex_lock(&lock);
    struct own_fd copy = file;
    pthread_mutex_unlock(&lock);
    return (struct own_memory){ own_fd_get(&copy) };
}

bool own_memory_is_readable(struct own_memory memory)
{
    char byte;
    return own_memory_read(memory, (uintptr_t)&file, &byte, 1);
}

/* In gVisor, the file stops working when the thread that opened it ends. */
static bool is_working_file(struct own_memory memory)
{
    return memory.fd >= 0 && own_memory_is_readable(memory);
}

/* The thread's own entry, since the process's has no memory once the main thread has ended. */
static struct own_memory open_anew(void)
{
    own_fd_close(&file);
    own_fd_set(&file, fd_keep_off_stdio(open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC)));
    if (!is_working_file((struct own_memory){ file.number }))
        own_fd_close(&file);
    return (struct own_memory){ file.number };
}

struct own_memory own_memory_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_forks);
    /* First without holding the lock, which the program's threads take too. */
    struct own_memory memory = own_memory_current();
    if (is_working_file(memory))
        return memory;
    DEFER_CANCELLATION;
    pthread_mutex_lock(&lock);
    memory.fd = own_fd_get(&file);
    if (!is_working_file(memory))
        memory = open_anew();
    pthread_mutex_unlock(&lock);
    return memory;
}

/*
 * The file is closed to a process that has changed its user, and sandboxes may forbid the call.
 * In libc's pread(), a thread of the program's could be cancelled while it holds our locks.
 */
size_t own_memory_read_some(struct own_memory memory, uintptr_t address, void *out, size_t size)
{
    struct iovec target = { out, size }, source = { (void *)address, size };
    ssize_t got = memory.fd >= 0
                      ? syscall(SYS_pread64, (long)memory.fd, out, size, address)
                      : process_vm_readv((pid_t)syscall(SYS_gettid), &target, 1, &source, 1, 0);
    return (size_t)MAX(got, 0);
}

bool own_memory_read(struct own_memory memory, uintptr_t address, void *out, size_t size)
{
    return own_memory_read_some(memory, address, out, size) == size;
}

bool own_memory_read_string(struct own_memory memory, uintptr_t address, char *out, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        step = MIN(size - done, STRING_STEP - (address + done) % STRING_STEP);
        if (!own_memory_read(memory, address + done, out + done, step))
            return false;
        if (memchr(out + done, '\0', step))
            return true;
    }
    return false;
}
