/* gpm.c: activity metrics, which need two samples of one GPU, in order and over 100 ms apart. */
#include "steering.h"

#include <math.h>
#include <stdlib.h>

#define SHORTEST_INTERVAL_US 100000

struct nvmlGpmSample_st {
    nvmlDevice_t device;
    unsigned long long taken_us;
};

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample)
{
    ENTER(NULL);
    *sample = calloc(1, sizeof(**sample));
    return *sample ? NVML_SUCCESS : NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t sample)
{
    ENTER_CARD(device);
    *sample = (struct nvmlGpmSample_st){ device, unix_microseconds() };
    return NVML_SUCCESS;
}

static double value_of(unsigned metric)
{
    switch (metric) {
    case NVML_GPM_METRIC_GRAPHICS_UTIL:
        return 90;
    case NVML_GPM_METRIC_SM_UTIL:
        return 81.5;
    case NVML_GPM_METRIC_SM_OCCUPANCY:
        return 23.25;
    case NVML_GPM_METRIC_ANY_TENSOR_UTIL:
        return 40.125;
    case NVML_GPM_METRIC_DRAM_BW_UTIL:
        return 55.75;
    default:
        return -1;
    }
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *query)
{
    nvmlDevice_t device = query->sample2->device;
    ENTER(device);

    if (query->version != NVML_GPM_METRICS_GET_VERSION || query->sample1->device != device ||
        query->sample2->taken_us < query->sample1->taken_us + SHORTEST_INTERVAL_US)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (nvmlGpmMetric_t *metric = query->metrics; metric < query->metrics + query->numMetrics;
         metric++) {
        bool failed = metric->metricId == setting_number(device, "gpm_failed", -1);
        bool not_a_number = metric->metricId == setting_number(device, "gpm_nan", -1);
        metric->nvmlReturn = failed ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
        metric->value = not_a_number ? NAN : value_of(metric->metricId);
    }
    return NVML_SUCCESS;
}
