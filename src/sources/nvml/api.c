#include "sources/nvml/api.h"

#include "base/macros.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

struct nvml nvml;

static const char *advice_for(nvmlReturn_t result)
{
    switch (result) {
    case NVML_ERROR_DRIVER_NOT_LOADED:
        return " This machine has no NVIDIA GPU, or its driver is not loaded.";
    case NVML_ERROR_LIB_RM_VERSION_MISMATCH:
        return " The driver was upgraded; reboot, or reload its kernel modules.";
    case NVML_ERROR_NO_PERMISSION:
        return " Give this user or container access to /dev/nvidia*.";
    default:
        return "";
    }
}

bool nvml_start(char *problem, size_t size)
{
    static const struct symbol symbols[] = {
#define X(name, required) SYMBOL_ENTRY(struct nvml, name, required),
        NVML_FUNCTIONS(X)
#undef X
    };
    /* The name without a version may be the toolkit's stub, which is only for linking. */
    if (!nvml.library && !(nvml.library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL))) {
        snprintf(problem, size,
                 "NVIDIA's driver was not found (%s). Install it; in a container, pass the GPUs in "
                 "(docker run --gpus all) with the driver's `utility` capability.",
                 dlerror());
        return false;
    }
    const char *missing = symbols_resolve(nvml.library, symbols, COUNT_OF(symbols), &nvml);
    if (missing) {
        snprintf(problem, size, "NVML has no %s. Upgrade NVIDIA's driver.", missing);
        return false;
    }
    nvmlReturn_t result = nvml.nvmlInit();
    if (result != NVML_SUCCESS)
        snprintf(problem, size, "NVML did not start (%s).%s", nvml.nvmlErrorString(result),
                 advice_for(result));
    return result == NVML_SUCCESS;
}

bool nvml_will_never_work(nvmlReturn_t result)
{
    return result == NVML_ERROR_NOT_SUPPORTED || result == NVML_ERROR_FUNCTION_NOT_FOUND;
}

bool nvml_value_to_number(nvmlValueType_t type, nvmlValue_t value, long double *out)
{
    switch (type) {
    case NVML_VALUE_TYPE_DOUBLE:
        *out = value.dVal;
        return isfinite(value.dVal);
    case NVML_VALUE_TYPE_UNSIGNED_INT:
        *out = value.uiVal;
        return true;
    case NVML_VALUE_TYPE_UNSIGNED_LONG:
    case NVML_VALUE_TYPE_UNSIGNED_LONG_LONG:
        *out = value.ullVal;
        return true;
    case NVML_VALUE_TYPE_SIGNED_LONG_LONG:
        *out = value.sllVal;
        return true;
    case NVML_VALUE_TYPE_SIGNED_INT:
        *out = value.siVal;
        return true;
    default:
        return false;
    }
}
