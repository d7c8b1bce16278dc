/* gpu.h: one GPU or MIG slice, and the ways of reading it. All of these may block in NVML. */
#ifndef SOURCES_NVML_GPU_H
#define SOURCES_NVML_GPU_H

#include "base/clock.h"
#include "sources/gpu_users.h"
#include "sources/nvml/api.h"
#include "store/store.h"

#define READING_LIMIT 32
#define GPM_METRICS 5
/* NVML refuses to compare two samples that are much closer. */
#define GPM_INTERVAL_NS (150 * NS_PER_MS)

struct gpu {
    nvmlDevice_t handle;
    char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    struct gpu *card; /* For a slice, the GPU that it is part of; else NULL. */
    struct tags tags;
    struct tags attributes;

    /* Of the round under way. */
    bool answered;
    nvmlReturn_t failure; /* The gravest that is no mere lack of a feature, or NVML_SUCCESS. */
    bool was_sound;       /* It has had a round without one. */
    unsigned failing_rounds;

    /* What each reader remembers. */
    uint64_t rounds;
    uint64_t unsupported_readings;
    uint64_t known_readings;
    unsigned long long readings[READING_LIMIT];
    long double busy_percent; /* These two are NaN while unknown. */
    long double memory_percent;
    bool mps_unsupported;
    bool nvlink_unsupported;
    bool gpm_unsupported;
    bool has_gpm_sample;
    nvmlGpmSample_t gpm_samples[2]; /* The previous one, and room for the next. */
    uint64_t gpm_sampled_ns;
    long double gpm_totals_ns[GPM_METRICS];
};

/* Returns NULL if NVML does not tell which it is. It lasts as long as the process. */
struct gpu *gpu_open(nvmlDevice_t handle, struct gpu *card);
/* Whether a call succeeded. Notes that for the round. */
bool gpu_answered(struct gpu *gpu, nvmlReturn_t result);
/* Whether NVML has said in this round that it is lost, or every call so far has failed. */
bool gpu_is_gone(const struct gpu *gpu);
/* Costly calls are made only every so many rounds, once the run is no longer a short one. */
bool gpu_is_due(const struct gpu *gpu, unsigned period);

/* Each adds the readings that it gets to `out`, and leaves out the rest. */
void gpu_read_numbers(struct gpu *gpu, struct store *out);
void gpu_read_utilization(struct gpu *gpu, uint64_t run_start_ns, struct store *out);
void gpu_read_memory(struct gpu *gpu, struct store *out);
void gpu_read_process_memory(struct gpu *gpu, const struct gpu_users *users, struct store *out);
void gpu_read_nvlink(struct gpu *gpu, struct store *out);
void gpu_read_gpm(struct gpu *gpu, struct store *out);

#endif
