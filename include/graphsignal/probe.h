/*
 * probe.h: your own gauges, counters, histograms and profiles, beside the profiler's metrics.
 *
 * For C11 and C++11 or later. There is nothing to link, and without graphsignal-run the values just
 * stay in memory. Every call is thread-safe and accepts NULL. Define GRAPHSIGNAL_DISABLE to compile
 * all probes out. Names that end in an underscore are not part of the interface.
 */
#ifndef GRAPHSIGNAL_PROBE_H
#define GRAPHSIGNAL_PROBE_H

#include "probe_abi.h"

#include <errno.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef GRAPHSIGNAL_DISABLE
#define GRAPHSIGNAL_ENABLED_ 0
#define GRAPHSIGNAL_REGISTRY_ ((graphsignal_probe_registry *)NULL)
#else
#define GRAPHSIGNAL_ENABLED_ 1
#define GRAPHSIGNAL_REGISTRY_ (&__graphsignal_probe_registry_v1)
/* Weak, so that the linker merges the copies of all files. It takes no memory until it is used. */
extern graphsignal_probe_registry __graphsignal_probe_registry_v1;
/* NOLINTNEXTLINE(misc-definitions-in-headers) */
__attribute__((weak, visibility("default")))
graphsignal_probe_registry __graphsignal_probe_registry_v1;
#endif

/* Under names of our own: strict C11 declares no clock_gettime, and libdl may not be linked. */
extern int graphsignal_clock_gettime_(int clock, struct timespec *now) __asm__("clock_gettime");
extern int graphsignal_at_fork_(void (*before)(void), void (*in_parent)(void),
                                void (*in_child)(void)) __asm__("pthread_atfork");
static void *graphsignal_dlopen_(const char *path, int flags) __attribute__((weakref("dlopen")));
static void *graphsignal_dlsym_(void *library, const char *name) __attribute__((weakref("dlsym")));

#define GRAPHSIGNAL_REALTIME_ 0
#define GRAPHSIGNAL_MONOTONIC_ 1

static inline uint64_t graphsignal_clock_(int clock)
{
    struct timespec now = { 0, 0 };
    if (GRAPHSIGNAL_ENABLED_)
        graphsignal_clock_gettime_(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/* Unix time. */
static inline uint64_t graphsignal_now_ns(void)
{
    return graphsignal_clock_(GRAPHSIGNAL_REALTIME_);
}

/* Calls a function of the profiler's library, if graphsignal-run has named that. */
static inline void graphsignal_tell_profiler_(const char *function, void *argument)
{
    void *(*volatile open_library)(const char *, int) = graphsignal_dlopen_;
    void *(*volatile find_symbol)(void *, const char *) = graphsignal_dlsym_;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!open_library || !find_symbol || !path || !strstr(path, "/libgraphsignal-inject.so") ||
        getauxval(AT_SECURE))
        return;
    int saved_errno = errno;
    void *library = open_library(path, 1 /* RTLD_LAZY */);
    void *address = library ? find_symbol(library, function) : NULL;
    void (*call)(void *);
    memcpy(&call, &address, sizeof(call));
    if (address)
        call(argument);
    errno = saved_errno;
}

static inline void graphsignal_lock_(graphsignal_probe_registry *registry)
{
    while (__atomic_exchange_n(&registry->reg_lock, 1, __ATOMIC_ACQUIRE))
        sched_yield();
}

static inline void graphsignal_unlock_(graphsignal_probe_registry *registry)
{
    __atomic_store_n(&registry->reg_lock, 0, __ATOMIC_RELEASE);
}

/* The thread that held the lock is not in the child, and had published nothing half done. */
static inline void graphsignal_unlock_in_child_(void)
{
    if (GRAPHSIGNAL_ENABLED_)
        graphsignal_unlock_(GRAPHSIGNAL_REGISTRY_);
}

static inline void graphsignal_copy_text_(char *target, size_t size, const char *text)
{
    memset(target, 0, size);
    for (size_t i = 0; text && i + 1 < size && text[i]; i++)
        target[i] = text[i];
}

static inline void graphsignal_describe_(graphsignal_probe_entry *entry, const char *name,
                                         const char *const *keys, const char *const *values,
                                         size_t tag_count)
{
    memset(entry, 0, sizeof(*entry));
    graphsignal_copy_text_(entry->name, sizeof(entry->name), name);
    for (size_t i = 0; keys && values && i < tag_count && i < GRAPHSIGNAL_PROBE_MAX_TAGS; i++) {
        graphsignal_copy_text_(entry->tag_keys[i], sizeof(entry->tag_keys[i]), keys[i]);
        graphsignal_copy_text_(entry->tag_values[i], sizeof(entry->tag_values[i]), values[i]);
        entry->ntags++;
    }
}

/* Needs no lock, since entries are only ever added. */
static inline graphsignal_probe_entry *graphsignal_find_(graphsignal_probe_registry *registry,
                                                         const graphsignal_probe_entry *wanted)
{
    uint64_t count = __atomic_load_n(&registry->count, __ATOMIC_ACQUIRE);
    for (graphsignal_probe_entry *entry = registry->entries; count; count--, entry++) {
        int same = entry->ntags == wanted->ntags && !strcmp(entry->name, wanted->name);
        for (uint32_t i = 0; same && i < entry->ntags; i++)
            same = !strcmp(entry->tag_keys[i], wanted->tag_keys[i]) &&
                   !strcmp(entry->tag_values[i], wanted->tag_values[i]);
        if (same)
            return entry;
    }
    return NULL;
}

static inline graphsignal_instrument_data *graphsignal_new_block_(uint32_t type)
{
    size_t size = type == GRAPHSIGNAL_PROFILE ? sizeof(graphsignal_profile_data)
                                              : sizeof(graphsignal_instrument_data);
    graphsignal_instrument_data *data = (graphsignal_instrument_data *)calloc(1, size);
    if (data && type != GRAPHSIGNAL_PROFILE)
        data->min = UINT64_MAX;
    return data;
}

static inline graphsignal_probe_entry *graphsignal_add_entry_(graphsignal_probe_registry *registry,
                                                              graphsignal_probe_entry *wanted)
{
    if (!__atomic_load_n(&registry->magic, __ATOMIC_RELAXED))
        graphsignal_at_fork_(NULL, NULL, graphsignal_unlock_in_child_);
    graphsignal_lock_(registry);
    if (!registry->magic) {
        registry->start_ts = graphsignal_now_ns();
        registry->abi_version = GRAPHSIGNAL_PROBE_ABI_VERSION;
        __atomic_store_n(&registry->magic, GRAPHSIGNAL_PROBE_ABI_MAGIC, __ATOMIC_RELEASE);
    }
    graphsignal_probe_entry *entry = graphsignal_find_(registry, wanted);
    uint64_t count = registry->count;
    if (!entry && count < GRAPHSIGNAL_PROBE_MAX_INSTRUMENTS &&
        (wanted->data || (wanted->data = graphsignal_new_block_(wanted->type)))) {
        entry = &registry->entries[count];
        *entry = *wanted;
        __atomic_store_n(&registry->count, count + 1, __ATOMIC_RELEASE);
    }
    graphsignal_unlock_(registry);
    if (entry)
        graphsignal_tell_profiler_("graphsignal_probe_announce", registry);
    else
        __atomic_fetch_add(&registry->dropped, 1, __ATOMIC_RELAXED);
    return entry;
}

/* Without `device_data`, a new instrument gets a block on the host. */
static inline graphsignal_probe_entry *
graphsignal_register_(const char *name, graphsignal_instrument_type type, const char *const *keys,
                      const char *const *values, size_t tag_count,
                      graphsignal_instrument_data *device_data, int device_id)
{
    graphsignal_probe_registry *registry = GRAPHSIGNAL_REGISTRY_;
    if (!GRAPHSIGNAL_ENABLED_ || !name || !name[0])
        return NULL;
    graphsignal_probe_entry wanted;
    graphsignal_describe_(&wanted, name, keys, values, tag_count);
    wanted.type = (uint32_t)type;
    wanted.storage = device_data ? GRAPHSIGNAL_STORAGE_DEVICE : GRAPHSIGNAL_STORAGE_HOST;
    wanted.device_id = device_id;
    wanted.data = device_data;
    graphsignal_probe_entry *entry = graphsignal_find_(registry, &wanted);
    return entry ? entry : graphsignal_add_entry_(registry, &wanted);
}

/*
 * Finds or makes the instrument with this name and these tags, in this order; the type is not
 * compared. It lasts as long as the process. NULL for an empty name, or if there is no room.
 */
static inline graphsignal_probe_entry *
graphsignal_probe_register(const char *name, graphsignal_instrument_type type,
                           const char *const *keys, const char *const *values, size_t tag_count)
{
    return graphsignal_register_(name, type, keys, values, tag_count, NULL, -1);
}

/* The same around an initialized block in GPU memory, which you never free. Not for profiles. */
static inline graphsignal_probe_entry *graphsignal_probe_register_storage(
    const char *name, graphsignal_instrument_type type, const char *const *keys,
    const char *const *values, size_t tag_count, graphsignal_instrument_data *data, int device_id)
{
    if (!data || type == GRAPHSIGNAL_PROFILE)
        return NULL;
    return graphsignal_register_(name, type, keys, values, tag_count, data, device_id);
}

static inline int graphsignal_has_host_block_(const graphsignal_probe_entry *entry)
{
    return GRAPHSIGNAL_ENABLED_ && entry && entry->storage == GRAPHSIGNAL_STORAGE_HOST &&
           entry->type != GRAPHSIGNAL_PROFILE;
}

/* One observation of a histogram. */
static inline void graphsignal_record(graphsignal_probe_entry *entry, uint64_t value)
{
    if (!graphsignal_has_host_block_(entry))
        return;
    graphsignal_instrument_data *data = entry->data;
    uint64_t seen = __atomic_load_n(&data->min, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(&data->min, &seen, value, 1,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    seen = __atomic_load_n(&data->max, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(&data->max, &seen, value, 1,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    __atomic_fetch_add(&data->bins[graphsignal_probe_bin_index(value)], 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&data->sum, value, __ATOMIC_RELAXED);
    __atomic_fetch_add(&data->count, 1, __ATOMIC_RELAXED);
}

/* Raises a counter. */
static inline void graphsignal_add(graphsignal_probe_entry *entry, uint64_t amount)
{
    if (graphsignal_has_host_block_(entry))
        __atomic_fetch_add(&entry->data->value_bits, amount, __ATOMIC_RELAXED);
}

/* Sets a gauge. */
static inline void graphsignal_set(graphsignal_probe_entry *entry, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    if (graphsignal_has_host_block_(entry))
        __atomic_store_n(&entry->data->value_bits, bits, __ATOMIC_RELAXED);
}

static inline double graphsignal_probe_gauge_value(const graphsignal_instrument_data *data)
{
    uint64_t bits = data ? __atomic_load_n(&data->value_bits, __ATOMIC_RELAXED) : 0;
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

/* NULL unless the entry is a profile. */
static inline graphsignal_profile_data *
graphsignal_probe_profile_data(const graphsignal_probe_entry *entry)
{
    if (!GRAPHSIGNAL_ENABLED_ || !entry || entry->type != GRAPHSIGNAL_PROFILE)
        return NULL;
    return (graphsignal_profile_data *)(void *)entry->data;
}

static inline graphsignal_profile_frame *graphsignal_find_frame_(graphsignal_profile_data *profile,
                                                                 const char *name)
{
    uint64_t count = __atomic_load_n(&profile->frame_count, __ATOMIC_ACQUIRE);
    for (uint64_t i = 0; i < count; i++)
        if (!strncmp(profile->frames[i].name, name, GRAPHSIGNAL_PROBE_MAX_FRAME_NAME - 1))
            return &profile->frames[i];
    return NULL;
}

/* Finds or adds a profile's frame, which stays where it is. NULL if all 250 are taken. */
static inline graphsignal_profile_frame *
graphsignal_profile_frame_get(graphsignal_probe_entry *entry, const char *name)
{
    graphsignal_profile_data *profile = graphsignal_probe_profile_data(entry);
    if (!profile || !name || !name[0])
        return NULL;
    graphsignal_profile_frame *frame = graphsignal_find_frame_(profile, name);
    if (frame)
        return frame;

    graphsignal_lock_(GRAPHSIGNAL_REGISTRY_);
    uint64_t count = profile->frame_count;
    if (!(frame = graphsignal_find_frame_(profile, name)) &&
        count < GRAPHSIGNAL_PROBE_MAX_PROFILE_FRAMES) {
        frame = &profile->frames[count];
        graphsignal_copy_text_(frame->name, sizeof(frame->name), name);
        __atomic_store_n(&profile->frame_count, count + 1, __ATOMIC_RELEASE);
    }
    graphsignal_unlock_(GRAPHSIGNAL_REGISTRY_);
    if (!frame)
        __atomic_fetch_add(&profile->dropped, 1, __ATOMIC_RELAXED);
    return frame;
}

/* Adds to a frame's value, and counts one sample. */
static inline void graphsignal_profile_add(graphsignal_profile_frame *frame, uint64_t value)
{
    if (!GRAPHSIGNAL_ENABLED_ || !frame)
        return;
    __atomic_fetch_add(&frame->value, value, __ATOMIC_RELAXED);
    __atomic_fetch_add(&frame->samples, 1, __ATOMIC_RELAXED);
}

static inline void graphsignal_profile_add_by_name(graphsignal_probe_entry *entry, const char *name,
                                                   uint64_t value)
{
    graphsignal_profile_add(graphsignal_profile_frame_get(entry, name), value);
}

/* For reading your own probes. NULL before the first registration. */
static inline graphsignal_probe_registry *graphsignal_probe_reader_attach(void)
{
    graphsignal_probe_registry *registry = GRAPHSIGNAL_REGISTRY_;
    if (!GRAPHSIGNAL_ENABLED_ ||
        __atomic_load_n(&registry->magic, __ATOMIC_ACQUIRE) != GRAPHSIGNAL_PROBE_ABI_MAGIC ||
        registry->abi_version != GRAPHSIGNAL_PROBE_ABI_VERSION)
        return NULL;
    return registry;
}

static inline uint64_t graphsignal_probe_reader_count(const graphsignal_probe_registry *registry)
{
    return registry ? __atomic_load_n(&registry->count, __ATOMIC_ACQUIRE) : 0;
}

/* Copies a block on the host that is not a profile's, and returns 1; otherwise 0. */
static inline int graphsignal_probe_snapshot(const graphsignal_probe_entry *entry,
                                             graphsignal_instrument_data *out)
{
    if (!graphsignal_has_host_block_(entry) || !out)
        return 0;
    const graphsignal_instrument_data *data = entry->data;
    out->count = __atomic_load_n(&data->count, __ATOMIC_RELAXED);
    out->sum = __atomic_load_n(&data->sum, __ATOMIC_RELAXED);
    out->min = __atomic_load_n(&data->min, __ATOMIC_RELAXED);
    out->max = __atomic_load_n(&data->max, __ATOMIC_RELAXED);
    out->value_bits = __atomic_load_n(&data->value_bits, __ATOMIC_RELAXED);
    for (int bin = 0; bin < GRAPHSIGNAL_PROBE_HIST_BINS; bin++)
        out->bins[bin] = __atomic_load_n(&data->bins[bin], __ATOMIC_RELAXED);
    return 1;
}

typedef struct graphsignal_scope_ {
    graphsignal_probe_entry *entry;
    uint64_t began;
} graphsignal_scope_;

/* A refusal is remembered too, since searching a full registry is slow. */
typedef struct graphsignal_scope_site_ {
    graphsignal_probe_entry *entry;
    int registered;
} graphsignal_scope_site_;

static inline graphsignal_scope_ graphsignal_scope_begin_(graphsignal_scope_site_ *site,
                                                          const char *name)
{
    if (!__atomic_load_n(&site->registered, __ATOMIC_ACQUIRE)) {
        __atomic_store_n(&site->entry,
                         graphsignal_probe_register(name, GRAPHSIGNAL_HISTOGRAM, NULL, NULL, 0),
                         __ATOMIC_RELEASE);
        __atomic_store_n(&site->registered, 1, __ATOMIC_RELEASE);
    }
    graphsignal_scope_ scope = { __atomic_load_n(&site->entry, __ATOMIC_ACQUIRE), 0 };
    scope.began = graphsignal_clock_(GRAPHSIGNAL_MONOTONIC_);
    return scope;
}

static inline void graphsignal_scope_end_(const graphsignal_scope_ *scope)
{
    graphsignal_record(scope->entry, graphsignal_clock_(GRAPHSIGNAL_MONOTONIC_) - scope->began);
}

#ifdef __cplusplus
}

struct graphsignal_scope_guard_ {
    graphsignal_scope_ scope;
    ~graphsignal_scope_guard_()
    {
        graphsignal_scope_end_(&scope);
    }
};
#define GRAPHSIGNAL_SCOPE_VARIABLE_(variable, scope) graphsignal_scope_guard_ variable = { scope }
#else
#define GRAPHSIGNAL_SCOPE_VARIABLE_(variable, scope)                                               \
    __attribute__((cleanup(graphsignal_scope_end_), unused)) graphsignal_scope_ variable = scope
#endif

#define GRAPHSIGNAL_PASTE_(left, right) left##right
#define GRAPHSIGNAL_UNIQUE_(name, number) GRAPHSIGNAL_PASTE_(name, number)
#define GRAPHSIGNAL_SCOPE_(name, number)                                                           \
    static graphsignal_scope_site_ GRAPHSIGNAL_UNIQUE_(graphsignal_site_, number);                 \
    GRAPHSIGNAL_SCOPE_VARIABLE_(                                                                   \
        GRAPHSIGNAL_UNIQUE_(graphsignal_scope_, number),                                           \
        graphsignal_scope_begin_(&GRAPHSIGNAL_UNIQUE_(graphsignal_site_, number), name))

/* Records the nanoseconds until the end of the enclosing block. The name is read only once. */
#ifdef GRAPHSIGNAL_DISABLE
#define GRAPHSIGNAL_SCOPE(name) (void)sizeof(name)
#else
#define GRAPHSIGNAL_SCOPE(name) GRAPHSIGNAL_SCOPE_(name, __COUNTER__)
#endif

#endif
