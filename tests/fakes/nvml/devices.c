/* devices.c: starting NVML, and finding and describing its GPUs and MIG slices. */
#include "steering.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define DEVICE_LIMIT 16

static struct nvmlDevice_st cards[DEVICE_LIMIT], slices[DEVICE_LIMIT];
static bool initialized;

static unsigned count_of(const char *key, unsigned fallback)
{
    unsigned count = setting_number(NULL, key, fallback);
    return MIN(count, DEVICE_LIMIT);
}

static void format_uuid(nvmlDevice_t device, char *uuid, size_t size)
{
    char hex[13];
    unsigned char byte = device->is_slice ? 0x80 + device->slice : 0x10 + device->card;
    for (size_t i = 0; i < 12; i += 2)
        snprintf(hex + i, 3, "%02x", byte);
    snprintf(uuid, size, "%s-%.8s-%.4s-%.4s-%.4s-%s", device->is_slice ? "MIG" : "GPU", hex, hex,
             hex, hex, hex);
}

nvmlReturn_t nvmlInit_v2(void)
{
    ENTER(NULL);
    for (unsigned i = 0; !initialized && i < DEVICE_LIMIT; i++) {
        cards[i] = (struct nvmlDevice_st){ .card = i };
        slices[i] = (struct nvmlDevice_st){ .is_slice = true, .slice = i };
    }
    initialized = true;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return result == NVML_ERROR_LIB_RM_VERSION_MISMATCH ? "Driver/library version mismatch"
                                                        : "Unknown Error";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    ENTER(NULL);
    if (!initialized)
        return NVML_ERROR_UNINITIALIZED;
    *count = count_of("gpus", 1);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    if (index >= count_of("gpus", 1))
        return NVML_ERROR_INVALID_ARGUMENT;
    ENTER(&cards[index]);
    *device = &cards[index];
    return NVML_SUCCESS;
}

static nvmlDevice_t find_by_uuid(struct nvmlDevice_st *devices, unsigned count, const char *uuid)
{
    for (unsigned i = 0; i < count; i++) {
        char own[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
        format_uuid(&devices[i], own, sizeof(own));
        if (strcmp(own, uuid) == 0)
            return &devices[i];
    }
    return NULL;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device)
{
    ENTER(NULL);
    if (!(*device = find_by_uuid(cards, count_of("gpus", 1), uuid)))
        *device = find_by_uuid(slices, count_of("slices", 0), uuid);
    return *device ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t slice, nvmlDevice_t *card)
{
    ENTER(slice);
    if (!slice->is_slice)
        return NVML_ERROR_INVALID_ARGUMENT;
    *card = &cards[slice->card];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size)
{
    ENTER(device);
    format_uuid(device, uuid, size);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    ENTER_CARD(device);
    *pci = (nvmlPciInfo_t){ .bus = 0x1a + device->card };
    snprintf(pci->busId, sizeof(pci->busId), "00000000:%02X:00.0", pci->bus);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
    char given[SETTING_SIZE];
    ENTER(device);
    setting_text(device, "name", given);
    snprintf(name, size, "%s%s", given[0] ? given : "Stand-in H100",
             device->is_slice ? " MIG 1g.10gb" : "");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetArchitecture(nvmlDevice_t device, nvmlDeviceArchitecture_t *architecture)
{
    ENTER_CARD(device);
    *architecture = setting_number(device, "architecture", NVML_DEVICE_ARCH_HOPPER);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    ENTER_CARD(device);
    *major = 9;
    *minor = 0;
    return NVML_SUCCESS;
}
