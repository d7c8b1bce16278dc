#include "sources/system/threads.h"

#include "sources/system/kernel_files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_LIMIT 249
#define NUMBERED_LIMIT 32

static const struct tag switch_kinds[] = {
    { "voluntary", "voluntary_ctxt_switches:" },
    { "involuntary", "nonvoluntary_ctxt_switches:" },
};

struct thread {
    char id[12];
    bool seen;
    bool numbered;
    uint64_t run_ns;
    uint64_t wait_ns;
    uint64_t slices;
    uint64_t switches[COUNT_OF(switch_kinds)];
};

struct pass {
    struct threads *threads;
    pid_t pid;
    const struct tags *tags;
    struct store *store;
    uint64_t switches[COUNT_OF(switch_kinds)];
    bool has_switches;
};

static struct thread *thread_named(struct threads *threads, const char *id)
{
    struct thread *thread = table_get(&threads->by_id, id);
    if (thread || !(thread = calloc(1, sizeof(*thread))))
        return thread;
    string_copy(thread->id, sizeof(thread->id), id);
    if (list_add(&threads->all, thread) == 0 && table_add(&threads->by_id, thread->id, thread) == 0)
        return thread;
    list_remove(&threads->all, thread);
    free(thread);
    return NULL;
}

/* A thread that nobody has named bears the main thread's name, and its id tells it apart. */
static void name_frame(struct pass *pass, struct thread *thread, const char *name, char *frame,
                       size_t size)
{
    struct threads *threads = pass->threads;
    bool is_main = strtol(thread->id, NULL, 10) == pass->pid;
    if (is_main)
        string_copy(threads->main_name, sizeof(threads->main_name), name);
    bool unnamed = !is_main && strcmp(name, threads->main_name) == 0;
    if (unnamed && !thread->numbered && threads->numbered < NUMBERED_LIMIT) {
        thread->numbered = true;
        threads->numbered++;
    }
    if (is_main || (unnamed && thread->numbered))
        snprintf(frame, size, "%s/%s", name, is_main ? "main" : thread->id);
    else
        snprintf(frame, size, "%s", name);
}

static void add_time(struct pass *pass, enum metric metric, const char *name, uint64_t ns,
                     uint64_t slices)
{
    struct series *series = series_of(&pass->store->metrics, metric, pass->tags);
    if (!series)
        return;
    struct profile *profile = &series->profile;
    bool fits = profile->frames.count < FRAME_LIMIT || table_get(&profile->by_name, name);
    struct frame *frame = profile_frame(profile, fits ? name : FRAME_OTHER);
    if (frame) /* A frame without samples is not shown. */
        frame_add(frame, &(struct frame){ .value = ns, .samples = MAX(slices, !frame->samples) });
}

static void sample_thread(struct pass *pass, struct thread *thread)
{
    char folder[64], text[4096], name[16], frame[32], *cursor = text;
    snprintf(folder, sizeof(folder), "/proc/%d/task/%s", (int)pass->pid, thread->id);
    kernel_file_text(folder, "schedstat", text, sizeof(text));
    uint64_t run_ns = strtoull(cursor, &cursor, 10);
    uint64_t wait_ns = strtoull(cursor, &cursor, 10);
    uint64_t slices = strtoull(cursor, &cursor, 10);
    /* Most threads sleep, and cost this one read. */
    if (run_ns == thread->run_ns || !run_ns ||
        !kernel_file_text(folder, "comm", name, sizeof(name)))
        return;
    name_frame(pass, thread, name, frame, sizeof(frame));
    slices = total_rise(&thread->slices, slices);
    add_time(pass, M_process_threads_cpu_nanoseconds, frame, total_rise(&thread->run_ns, run_ns),
             slices);
    add_time(pass, M_process_threads_wait_nanoseconds, frame, total_rise(&thread->wait_ns, wait_ns),
             slices);

    kernel_file_text(folder, "status", text, sizeof(text));
    for (size_t i = 0; i < COUNT_OF(switch_kinds); i++) {
        uint64_t total = 0;
        if (kernel_text_field(text, switch_kinds[i].value, &total)) {
            pass->switches[i] += total_rise(&thread->switches[i], total);
            pass->has_switches = true;
        }
    }
}

static void forget_unseen(struct threads *threads)
{
    for (size_t i = threads->all.count; i-- > 0;) {
        struct thread *thread = threads->all.items[i];
        if (thread->seen) {
            thread->seen = false;
        } else {
            table_remove(&threads->by_id, thread->id);
            free(list_remove_at(&threads->all, i));
        }
    }
}

void threads_sample(struct threads *threads, pid_t pid, const struct tags *tags,
                    struct store *store)
{
    struct pass pass = { .threads = threads, .pid = pid, .tags = tags, .store = store };
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        struct thread *thread =
            entry->d_name[0] == '.' ? NULL : thread_named(threads, entry->d_name);
        if (thread) {
            thread->seen = true;
            sample_thread(&pass, thread);
        }
    }
    closedir(tasks);
    forget_unseen(threads);
    for (size_t i = 0; pass.has_switches && i < COUNT_OF(switch_kinds); i++)
        store_add_tagged(store, M_process_context_switches, tags, "kind", switch_kinds[i].key,
                         pass.switches[i]);
}

void threads_clear(struct threads *threads)
{
    list_free_all(&threads->all);
    table_clear(&threads->by_id);
}
