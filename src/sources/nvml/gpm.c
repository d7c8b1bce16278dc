/* gpm.c: activity inside the GPU, from the difference of two samples. Hopper and newer have it. */
#include "sources/nvml/gpu.h"

#include <math.h>

#define NONE METRIC_COUNT

/* Unlike the latest share, a total tells what happened between any two rounds. */
static const struct {
    nvmlGpmMetricId_t id;
    enum metric percent;
    enum metric total;
} wanted[GPM_METRICS] = {
    { NVML_GPM_METRIC_GRAPHICS_UTIL, NONE, M_gpu_active_nanoseconds },
    { NVML_GPM_METRIC_SM_UTIL, M_gpu_sm_activity_percent, NONE },
    { NVML_GPM_METRIC_SM_OCCUPANCY, M_gpu_sm_occupancy_percent, NONE },
    { NVML_GPM_METRIC_ANY_TENSOR_UTIL, M_gpu_tensor_activity_percent,
      M_gpu_tensor_activity_nanoseconds },
    { NVML_GPM_METRIC_DRAM_BW_UTIL, M_gpu_memory_bandwidth_percent,
      M_gpu_memory_bandwidth_nanoseconds },
};

static void add_difference(struct gpu *gpu, uint64_t interval_ns, struct store *out)
{
    nvmlGpmMetricsGet_t query = { .version = NVML_GPM_METRICS_GET_VERSION,
                                  .numMetrics = COUNT_OF(wanted),
                                  .sample1 = gpu->gpm_samples[0],
                                  .sample2 = gpu->gpm_samples[1] };
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        query.metrics[i].metricId = wanted[i].id;
    if (!gpu_answered(gpu, NVML_CALL(nvmlGpmMetricsGet, &query)))
        return;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        double percent = query.metrics[i].value;
        if (query.metrics[i].nvmlReturn != NVML_SUCCESS || !isfinite(percent))
            continue;
        gpu->gpm_totals_ns[i] += round(fmax(0, percent) / 100 * (double)interval_ns);
        if (wanted[i].percent != NONE)
            store_set(out, wanted[i].percent, &gpu->tags, percent);
        if (wanted[i].total != NONE)
            store_set(out, wanted[i].total, &gpu->tags, gpu->gpm_totals_ns[i]);
    }
}

void gpu_read_gpm(struct gpu *gpu, struct store *out)
{
    uint64_t now = clock_monotonic_ns();
    if (gpu->gpm_unsupported || now - gpu->gpm_sampled_ns < GPM_INTERVAL_NS)
        return;
    nvmlReturn_t result = NVML_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(gpu->gpm_samples) && !result; i++)
        if (!gpu->gpm_samples[i])
            result = NVML_CALL(nvmlGpmSampleAlloc, &gpu->gpm_samples[i]);
    if (!result)
        result = NVML_CALL(nvmlGpmSampleGet, gpu->handle, gpu->gpm_samples[1]);
    gpu->gpm_unsupported = nvml_will_never_work(result);
    if (gpu_answered(gpu, result) && gpu->has_gpm_sample)
        add_difference(gpu, now - gpu->gpm_sampled_ns, out);

    nvmlGpmSample_t latest = gpu->gpm_samples[1];
    gpu->gpm_samples[1] = gpu->gpm_samples[0];
    gpu->gpm_samples[0] = latest;
    gpu->has_gpm_sample = result == NVML_SUCCESS;
    gpu->gpm_sampled_ns = now;
}
