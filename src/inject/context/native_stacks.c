#include "inject/context/native_stacks.h"

#include "base/cancellation.h"
#include "inject/context/stack_rows.h"
#include "inject/context/unwinder.h"
#include "inject/core/status.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define STACKS_KNOWN 8192

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct unwinder unwinder;
static struct known_stack {
    uint64_t key; /* 0 for a free slot. */
    uint32_t row;
} stacks[STACKS_KNOWN];
static size_t stack_count;

static uint32_t module_row(struct native_module *module)
{
    if (!module->row) {
        char name[32];
        snprintf(name, sizeof(name), NATIVE_MARK "%016" PRIx64, module->fingerprint);
        module->row = stack_rows_function(name, module->path);
    }
    return module->row;
}

static uint32_t add_rows(uint32_t base)
{
    struct stack_path path = { .row = base };
    bool lacks_callers = unwinder.end != UNWIND_WHOLE;
    const char *callers = unwinder.end == UNWIND_LOST ? "(unknown callers)" : "(outer frames)";
    ledger_writer_lock(ledger);
    for (size_t i = unwinder.count; i-- > 0;) {
        const struct unwind_frame *frame = &unwinder.frames[i];
        if (frame->module->is_hidden)
            continue;
        if (lacks_callers)
            stack_path_add(&path, stack_rows_function(callers, "<limit>"), 0, false);
        lacks_callers = false;
        stack_path_add(&path, module_row(frame->module),
                       (uint32_t)(frame->pc - frame->module->bias), false);
    }
    uint32_t row = stack_path_finish(&path);
    ledger_writer_unlock(ledger);
    if (unwinder.end == UNWIND_TOO_DEEP)
        ledger_writer_add_loss(ledger, LEDGER_LOSS_STACK_LIMIT, 1);
    return row;
}

/* Of the latest walk. */
static uint32_t find_row(uint32_t base)
{
    uint64_t key = (uint64_t)base << 2 | unwinder.end;
    for (size_t i = 0; i < unwinder.count; i++)
        key = hash_u64(key + unwinder.frames[i].pc + unwinder.frames[i].module->fingerprint);
    key |= UINT64_C(1) << 63;
    if (stack_count > STACKS_KNOWN * 3 / 4) {
        memset(stacks, 0, sizeof(stacks));
        stack_count = 0;
    }
    struct known_stack *known = &stacks[key % STACKS_KNOWN];
    for (uint64_t i = key; known->key && known->key != key;)
        known = &stacks[++i % STACKS_KNOWN];
    if (!known->key) {
        *known = (struct known_stack){ key, add_rows(base) };
        stack_count++;
    }
    return known->row;
}

SELDOM uint32_t native_stacks_here(uint32_t base)
{
    struct unwind_start start = UNWIND_START_AT_CALLER();
    int saved_errno = errno;
    DEFER_CANCELLATION;
    pthread_mutex_lock(&lock);
    unwinder_walk(&unwinder, start);
    uint32_t stack = find_row(base);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return stack;
}
