/*
 * probe_abi.h: how probes lie in memory. Programs built with any release, or with Graphsignal's
 * headers, share this layout, so it never changes. Include probe.h, not this.
 */
#ifndef GRAPHSIGNAL_PROBE_ABI_H
#define GRAPHSIGNAL_PROBE_ABI_H

#include <stdint.h>

#define GRAPHSIGNAL_PROBE_ABI_MAGIC 0x47535052u
#define GRAPHSIGNAL_PROBE_ABI_VERSION 2u
#define GRAPHSIGNAL_PROBE_REGISTRY_SYMBOL "__graphsignal_probe_registry_v1"
#define GRAPHSIGNAL_PROBE_MAX_INSTRUMENTS 4096
#define GRAPHSIGNAL_PROBE_HIST_BINS 256
#define GRAPHSIGNAL_PROBE_MAX_TAGS 4
#define GRAPHSIGNAL_PROBE_MAX_PROFILE_FRAMES 250
/* These include the NUL. Longer text is cut. */
#define GRAPHSIGNAL_PROBE_MAX_NAME 128
#define GRAPHSIGNAL_PROBE_MAX_TAG_KEY 32
#define GRAPHSIGNAL_PROBE_MAX_TAG_VALUE 128
#define GRAPHSIGNAL_PROBE_MAX_FRAME_NAME 128

typedef enum graphsignal_instrument_type {
    GRAPHSIGNAL_GAUGE = 0,
    GRAPHSIGNAL_COUNTER = 1,
    GRAPHSIGNAL_HISTOGRAM = 2,
    GRAPHSIGNAL_PROFILE = 3
} graphsignal_instrument_type;

typedef enum graphsignal_instrument_storage {
    GRAPHSIGNAL_STORAGE_HOST = 0,
    GRAPHSIGNAL_STORAGE_DEVICE = 1
} graphsignal_instrument_storage;

typedef struct graphsignal_instrument_data {
    uint64_t count;
    uint64_t sum;
    uint64_t min; /* Starts at UINT64_MAX. */
    uint64_t max;
    uint64_t value_bits; /* A counter's total, or the bits of a gauge's double. */
    uint64_t bins[GRAPHSIGNAL_PROBE_HIST_BINS];
} graphsignal_instrument_data;

typedef struct graphsignal_profile_frame {
    char name[GRAPHSIGNAL_PROBE_MAX_FRAME_NAME];
    uint64_t value;
    uint64_t samples;
} graphsignal_profile_frame;

typedef struct graphsignal_profile_data {
    uint64_t frame_count; /* Stored with release once the frame is named. */
    uint64_t dropped;
    graphsignal_profile_frame frames[GRAPHSIGNAL_PROBE_MAX_PROFILE_FRAMES];
} graphsignal_profile_data;

typedef struct graphsignal_probe_entry {
    uint32_t type;
    uint32_t storage;
    int32_t device_id; /* -1 on the host. */
    uint32_t ntags;
    char name[GRAPHSIGNAL_PROBE_MAX_NAME];
    char tag_keys[GRAPHSIGNAL_PROBE_MAX_TAGS][GRAPHSIGNAL_PROBE_MAX_TAG_KEY];
    char tag_values[GRAPHSIGNAL_PROBE_MAX_TAGS][GRAPHSIGNAL_PROBE_MAX_TAG_VALUE];
    graphsignal_instrument_data *data; /* For a profile, a graphsignal_profile_data. */
} graphsignal_probe_entry;

typedef struct graphsignal_probe_registry {
    uint32_t magic; /* 0 until the first registration. */
    uint32_t abi_version;
    uint64_t start_ts;
    uint64_t dropped;
    uint64_t reg_lock; /* A spin lock for those who add entries or frames. */
    uint64_t count;    /* Stored with release once the entry is complete. */
    graphsignal_probe_entry entries[GRAPHSIGNAL_PROBE_MAX_INSTRUMENTS];
} graphsignal_probe_registry;

#ifdef __CUDACC__
#define GRAPHSIGNAL_HOST_DEVICE_ __host__ __device__
#else
#define GRAPHSIGNAL_HOST_DEVICE_
#endif

/* Values 0 to 3 have a bin each; above them, each power of two has four. */
static inline GRAPHSIGNAL_HOST_DEVICE_ uint32_t graphsignal_probe_bin_index(uint64_t value)
{
    if (value < 4)
        return (uint32_t)value;
#ifdef __CUDA_ARCH__
    uint32_t top = 63u - (uint32_t)__clzll((long long)value);
#else
    uint32_t top = 63u - (uint32_t)__builtin_clzll(value);
#endif
    return 4 * (top - 1) + (uint32_t)(value >> (top - 2) & 3);
}

static inline GRAPHSIGNAL_HOST_DEVICE_ uint64_t graphsignal_probe_bin_lower(uint32_t bin)
{
    if (bin < 4)
        return bin;
    return bin < 252 ? (uint64_t)(4 + bin % 4) << (bin / 4 - 1) : UINT64_MAX;
}

static inline GRAPHSIGNAL_HOST_DEVICE_ uint64_t graphsignal_probe_bin_upper(uint32_t bin)
{
    return bin < 251 ? graphsignal_probe_bin_lower(bin + 1) - 1 : UINT64_MAX;
}

#endif
