#include "analysis/whereabouts.h"

#include "analysis/lines.h"
#include "analysis/stack_parts.h"
#include "analysis/symbol.h"
#include "analysis/units.h"
#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define RUNS_NAMED 12
#define WORK_SHOWN 80
#define GROUPS_EXPLAINED 3

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static struct thread_group group_for(const struct store *store, const struct group_member *member)
{
    static const struct named_work unknown;
    const struct census_thread *thread = member->thread;
    const struct stack *stack = stacks_find(&store->stacks, thread->stack);
    bool drives_gpu = thread->is_main || thread->launches || thread->wait[0];
    bool knows_launch = thread->last_launched.name != NULL;
    uint64_t end_ns = store_end_ns(store);
    return (struct thread_group){
        .thread = thread,
        .stack = stack == &no_stack ? NULL : stack,
        .last_work = knows_launch ? &thread->last_launched
                     : drives_gpu ? &member->census->last_finished
                                  : &unknown,
        .last_work_has_finished = !knows_launch,
        .drives_gpu = drives_gpu,
        .has_ended = member->census->has_ended,
        .seen_ns = thread->seen_ns,
        .waiting_ns = thread->waiting_ns,
        .age_ns = end_ns - MIN(end_ns, member->census->taken_ns),
    };
}

static bool stand_alike(const struct thread_group *a, const struct thread_group *b)
{
    return a->stack == b->stack && a->drives_gpu == b->drives_gpu &&
           a->thread->is_main == b->thread->is_main && a->has_ended == b->has_ended &&
           strcmp(a->thread->wait, b->thread->wait) == 0 &&
           (a->stack || strcmp(a->thread->name, b->thread->name) == 0) &&
           (a->age_ns >= STANDS_STILL_NS) == (b->age_ns >= STANDS_STILL_NS) &&
           is_same_text(a->last_work->name, b->last_work->name);
}

static int add_member(struct list *groups, const struct store *store,
                      const struct group_member *member)
{
    struct thread_group own = group_for(store, member), *group = NULL;
    if (!own.stack && !own.drives_gpu)
        return 0; /* Nothing is known of it. */
    for (size_t i = 0; !group && i < groups->count; i++)
        group = stand_alike(groups->items[i], &own) ? groups->items[i] : NULL;
    if (!group && !(group = list_add_copy(groups, &own, sizeof(own))))
        return -ENOMEM;
    group->seen_ns = MIN(group->seen_ns, own.seen_ns);
    group->waiting_ns = MIN(group->waiting_ns, own.waiting_ns);
    group->age_ns = MAX(group->age_ns, own.age_ns);
    return list_add_copy(&group->members, member, sizeof(*member)) ? 0 : -ENOMEM;
}

static int compare_members(const void *left, const void *right)
{
    const struct group_member *a = left, *b = right;
    int order = strverscmp(a->rank, b->rank);
    return order ? order : strverscmp(a->pid, b->pid);
}

/* A launcher's main thread is the only one of its kind, but it is not the odd rank. */
static int interest_of(const struct thread_group *group)
{
    const struct group_member *first = group->members.items[0];
    bool takes_part = first->rank[0] || group->thread->launches || group->thread->wait[0];
    return 8 * group->drives_gpu + 4 * takes_part + 2 * (group->stack != NULL) + !group->has_ended;
}

static int compare_groups(const void *left, const void *right)
{
    const struct thread_group *a = left, *b = right;
    if (interest_of(a) != interest_of(b))
        return interest_of(b) - interest_of(a);
    if (a->members.count != b->members.count)
        return a->members.count < b->members.count ? -1 : 1;
    int order = strcmp(a->thread->wait, b->thread->wait);
    return order ? order : compare_members(a->members.items[0], b->members.items[0]);
}

int whereabouts_find(const struct store *store, struct whereabouts *out)
{
    *out = (struct whereabouts){ 0 };
    for (size_t i = 0; i < store->resources.count; i++) {
        const struct resource *process = store->resources.items[i];
        struct group_member member = { .census = &process->census,
                                       .pid = tags_get(&process->tags, TAG_PID) };
        if (!process->census.taken_ns || !member.pid)
            continue;
        struct titled_rank titled;
        bool has_title = titled_rank_read(tags_get(&process->attributes, "process.title"), &titled);
        string_copy(member.rank, sizeof(member.rank),
                    has_title ? titled.name : member.census->rank);
        out->processes++;
        out->left_out += member.census->left_out;
        for (size_t j = 0; j < member.census->threads.count; j++) {
            member.thread = member.census->threads.items[j];
            if (add_member(&out->groups, store, &member) < 0)
                return -ENOMEM;
        }
    }
    for (size_t i = 0; i < out->groups.count; i++)
        list_sort(&((struct thread_group *)out->groups.items[i])->members, compare_members);
    list_sort(&out->groups, compare_groups);
    return 0;
}

void whereabouts_clear(struct whereabouts *whereabouts)
{
    for (size_t i = 0; i < whereabouts->groups.count; i++) {
        struct thread_group *group = whereabouts->groups.items[i];
        for (size_t j = 0; j < group->members.count; j++)
            free(group->members.items[j]);
        list_clear(&group->members);
        free(group);
    }
    list_clear(&whereabouts->groups);
}

static const struct group_member *member_at(const struct thread_group *group, size_t i)
{
    return group->members.items[i];
}

static bool follows(const char *rank, const char *before)
{
    uint64_t a, b;
    return strcmp(rank, before) == 0 || (string_to_u64(rank, INT_MAX, &a) == 0 &&
                                         string_to_u64(before, INT_MAX, &b) == 0 && a == b + 1);
}

void group_add_processes(const struct thread_group *group, struct text *out)
{
    size_t count = group->members.count;
    const struct group_member *first = member_at(group, 0);
    bool has_ranks = first->rank[0]; /* Those without one come first. */
    if (strcmp(first->pid, member_at(group, count - 1)->pid) == 0) {
        if (has_ranks)
            text_printf(out, "rank %s (pid %s)", first->rank, first->pid);
        else
            text_printf(out, "pid %s", first->pid);
        return;
    }
    text_add(out, has_ranks ? "ranks " : "pids ");
    for (size_t i = 0, runs = 0, last; i < count; i = last + 1, runs++) {
        const struct group_member *from = member_at(group, i);
        for (last = i; last + 1 < count; last++)
            if (has_ranks ? !follows(member_at(group, last + 1)->rank, member_at(group, last)->rank)
                          : strcmp(member_at(group, last + 1)->pid, from->pid) != 0)
                break;
        if (runs == RUNS_NAMED) {
            text_printf(out, " and %zu more", count - i);
            return;
        }
        text_printf(out, "%s%s", runs ? ", " : "", has_ranks ? from->rank : from->pid);
        if (has_ranks && strcmp(member_at(group, last)->rank, from->rank) != 0)
            text_printf(out, "-%s", member_at(group, last)->rank);
    }
}

void group_add_last_work(const struct thread_group *group, struct text *out)
{
    const struct named_work *work = group->last_work;
    if (!work->name)
        return;
    struct symbol symbol = { 0 };
    out->failed |= !work->is_graph && symbol_describe(&symbol, work->name) < 0;
    const char *name = symbol.short_name ? symbol.short_name : work->name;
    text_printf(out, "%s %s",
                group->last_work_has_finished ? "the GPU last finished" : "last launched",
                work->is_graph ? "graph " : "");
    text_add_shortened(out, name, WORK_SHOWN);
    symbol_clear(&symbol);
}

static bool waits_long(const struct thread_group *group)
{
    return group->waiting_ns >= STANDS_STILL_NS;
}

static bool has_long_wait(const struct census *census)
{
    for (size_t i = 0; i < census->threads.count; i++)
        if (((const struct census_thread *)census->threads.items[i])->waiting_ns >= STANDS_STILL_NS)
            return true;
    return false;
}

/* A process without a rank, such as a server's front end, is not expected in a collective. */
static bool is_absent_rank(const struct thread_group *group)
{
    const struct group_member *first = member_at(group, 0);
    return group->drives_gpu && group->stack && first->rank[0] && !has_long_wait(first->census);
}

static void explain_group(const struct thread_group *group, struct text *out)
{
    text_add(text_next_sentence(out),
             waits_long(group) ? "Waiting for the GPU: " : "Not waiting for it: ");
    group_add_processes(group, out);
    if (group->stack) {
        text_add(out, group->has_ended && !waits_long(group) ? ", which ended at " : ", at ");
        frame_describe(stack_top_line(group->stack), out);
    }
    if (!waits_long(group) && group->seen_ns >= STANDS_STILL_NS)
        text_printf(out, ", for %s", as_time((double)group->seen_ns).text);
    if (group->last_work->name)
        text_add(out, "; ");
    group_add_last_work(group, out);
    text_add(out, ".");
}

static size_t explain_groups(const struct list *groups,
                             bool (*matches)(const struct thread_group *), struct text *out)
{
    size_t found = 0;
    for (size_t i = 0; i < groups->count && found < GROUPS_EXPLAINED; i++) {
        if (matches(groups->items[i])) {
            explain_group(groups->items[i], out);
            found++;
        }
    }
    return found;
}

void whereabouts_explain_wait(const struct whereabouts *whereabouts, struct text *out)
{
    if (explain_groups(&whereabouts->groups, waits_long, out))
        explain_groups(&whereabouts->groups, is_absent_rank, out);
}
