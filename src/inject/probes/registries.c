#include "inject/probes/registries.h"

#include "base/cancellation.h"
#include "base/macros.h"
#include "inject/core/status.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define REGISTRY_SIZE sizeof(graphsignal_probe_registry)

static struct registry registries[REGISTRY_LIMIT];

const struct registry *registries_at(size_t index)
{
    return index < REGISTRY_LIMIT && registries[index].memory ? &registries[index] : NULL;
}

uint64_t registry_entry_count(const struct registry *registry)
{
    uint64_t count = __atomic_load_n(&registry->memory->count, __ATOMIC_ACQUIRE);
    return MIN(count, GRAPHSIGNAL_PROBE_MAX_INSTRUMENTS);
}

static bool is_mapped(const graphsignal_probe_registry *memory)
{
    DEFER_CANCELLATION;
    uintptr_t offset = (uintptr_t)memory % (uintptr_t)getpagesize();
    return msync((char *)memory - offset, offset + REGISTRY_SIZE, MS_ASYNC) == 0;
}

void registries_note_fork(void)
{
    for (size_t i = 0; registries_at(i); i++) {
        struct registry *registry = &registries[i];
        if (registry->state != REGISTRY_READABLE && !is_mapped(registry->memory))
            continue;
        registry->inherited_entries = registry_entry_count(registry);
        registry->inherited_refusals = registry->memory->dropped;
    }
}

bool registries_have_one_within(uintptr_t first, uintptr_t last)
{
    for (size_t i = 0; registries_at(i); i++)
        if ((uintptr_t)registries[i].memory >= first && (uintptr_t)registries[i].memory <= last &&
            registries[i].state != REGISTRY_UNLOADED)
            return true;
    return false;
}

/*
 * False if the memory belongs to no loaded file. A fork need not wait for this: it loads nothing,
 * and glibc frees in the child the one lock that it takes, which dlclose() would go beyond.
 */
static bool keep_loaded(const graphsignal_probe_registry *memory)
{
    Dl_info owner;
    if (!dladdr(memory, &owner))
        return false;
    if (owner.dli_fname && !dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror(); /* It is the executable. */
    return true;
}

static bool is_in_use(const graphsignal_probe_registry *memory)
{
    /* The count is what publishes the fields before it. */
    return __atomic_load_n(&memory->count, __ATOMIC_ACQUIRE) &&
           memory->magic == GRAPHSIGNAL_PROBE_ABI_MAGIC &&
           memory->abi_version == GRAPHSIGNAL_PROBE_ABI_VERSION;
}

void registries_confirm(void)
{
    for (size_t i = 0; registries_at(i); i++) {
        const graphsignal_probe_registry *memory = registries[i].memory;
        if (registries[i].state == REGISTRY_UNCONFIRMED)
            registries[i].state = keep_loaded(memory) && is_mapped(memory) && is_in_use(memory)
                                      ? REGISTRY_READABLE
                                      : REGISTRY_UNLOADED;
    }
}

void registries_add(const graphsignal_probe_registry *memory)
{
    if (registries_have_one_within((uintptr_t)memory, (uintptr_t)memory))
        return;
    keep_loaded(memory);
    for (size_t i = 0; i < REGISTRY_LIMIT; i++) {
        const graphsignal_probe_registry *held = NULL;
        if (atomic_compare_exchange_strong(&registries[i].memory, &held, memory) ||
            (held == memory && registries[i].state != REGISTRY_UNLOADED))
            return;
    }
    status_notice("some probes are not read, because over %d libraries have their own registry",
                  REGISTRY_LIMIT);
}
